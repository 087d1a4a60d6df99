"""An NSVN's settings, checked before any data is read."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

from nsvn_cli.errors import NSVNError, unknown
from nsvn_cli.models.corners import smooth
from nsvn_cli.models.embeddings.base import Embedding, Identity
from nsvn_cli.models.kernels.base import Kernel
from nsvn_cli.models.losses import Loss
from nsvn_cli.models.parts import make_loss, make_similarity
from nsvn_cli.models.supports import SUPPORTS, Choice
from nsvn_cli.settings import require_count, require_number, require_positive
from nsvn_cli.targets import Task

DEFAULTS: dict[str, Any] = {
    "m": "auto",
    "kernel": "metric",
    "loss": None,  # by the task
    "supports": "greedy",
    "draws": 1,
    "learn": "all",
    "weight_decay": "auto",
    "l1": None,
    "class_weight": None,
    "max_bytes": None,
}
LEARN = ("weights", "kernel", "all")
MAX_SUPPORTS = 10_000


@dataclass(frozen=True)
class Recipe:
    m: int | None  # None is "auto"
    embedding: Embedding
    kernel: Kernel
    loss: Loss
    choice: Choice
    draws: int
    learns_kernel: bool  # and its embedding
    moves_supports: bool
    weight_decay: float | None  # None is "auto"
    l1: float | None
    class_weight: Any
    max_bytes: int | None
    regression: bool

    @classmethod
    def of(cls, settings: Mapping[str, Any], task: Task) -> "Recipe":
        for name in settings.keys() - DEFAULTS.keys():
            raise unknown("NSVN setting", name, DEFAULTS)
        if task == "novelty":
            raise NSVNError("an NSVN needs labels to learn from: detect novelty with 'model: svm'")
        given = {**DEFAULTS, **settings}
        m, decay = (None if given[k] == "auto" else given[k] for k in ("m", "weight_decay"))
        if given["m"] != "auto":
            require_count("m, unless it is 'auto',", m, MAX_SUPPORTS)
        if given["weight_decay"] != "auto":
            require_number("weight_decay, unless it is 'auto',", decay, least=0)
        if given["max_bytes"] is not None:
            require_count("max_bytes", given["max_bytes"], 10**9)
        if given["l1"] is not None:
            require_positive("l1", given["l1"])
        require_count("draws", given["draws"], 1000)
        for name, valid in (("supports", list(SUPPORTS)), ("learn", LEARN)):
            if given[name] not in valid:
                raise unknown(f"value of {name}", given[name], valid)

        embedding, kernel = make_similarity(given["kernel"], DEFAULTS["kernel"])
        regression = task == "regression"
        has_theta = kernel.trainable and not (is_dataclass(kernel) and not fields(kernel))
        if given["learn"] == "kernel" and not has_theta and embedding == Identity():
            raise NSVNError("this kernel has no parameters with a gradient: use learn='weights'")
        recipe = cls(
            m=m,
            embedding=embedding,
            kernel=kernel,
            loss=smooth(make_loss(given["loss"] or ("squared" if regression else "logistic"))),
            choice=SUPPORTS[given["supports"]],
            draws=given["draws"],
            learns_kernel=given["learn"] != "weights" and kernel.trainable,
            moves_supports=given["learn"] == "all",
            weight_decay=decay,
            l1=given["l1"],
            class_weight=given["class_weight"],
            max_bytes=given["max_bytes"],
            regression=regression,
        )
        recipe._refuse_nonsense()
        return recipe

    @property
    def chooses_m(self) -> bool:
        return not self.l1 and (self.m is None or self.choice.grows)

    @property
    def is_default(self) -> bool:
        """Whether the fit is free to choose its own form."""
        own_loss = self.loss == make_loss("squared" if self.regression else "logistic")
        return (
            self.embedding != Identity() and self.moves_supports and self.choice.grows and own_loss
        )

    def _refuse_nonsense(self) -> None:
        if self.max_bytes and not self.is_default:
            raise NSVNError(
                "max_bytes needs the default kernel, loss, supports and learn: else limit m"
            )
        if self.l1 and (self.m or self.learns_kernel or self.choice != SUPPORTS["l1"]):
            raise NSVNError(
                "the penalty l1 chooses the supports and their number, for a fixed kernel: "
                "it needs supports='l1', learn='weights' and no m"
            )
        if self.draws > 1 and not (self.choice.random or self.learns_kernel):
            raise NSVNError("this support choice gives the same rows each time: use draws=1")
        if self.regression and not self.loss.regression:
            raise NSVNError("this loss is a function of a class margin: regression takes 'squared'")
        if self.regression and not self.choice.regression:
            raise NSVNError("this support choice needs classes, and regression has none")
        if self.regression and self.class_weight is not None:
            raise NSVNError("class_weight needs classes, and regression has none")
        if isinstance(self.class_weight, Mapping):
            for label, weight in self.class_weight.items():
                require_number(f"the weight of class {label!r}", weight, least=0)
        elif self.class_weight not in (None, "balanced"):
            raise NSVNError(
                f"class_weight is 'balanced' or a weight for each label, not {self.class_weight!r}"
            )
