"""The interface of whatever `model:` names. A method sees training rows only."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

from nsvn_cli.arrays import Array
from nsvn_cli.models.kernels.objects import Numbered
from nsvn_cli.models.network import Network
from nsvn_cli.models.svm import Grams
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.runner.spec.objects import Objects
from nsvn_cli.runner.spec.problems import Problem
from nsvn_cli.targets import Task

Params = dict[str, Any]


@dataclass(frozen=True, eq=False)
class FitRequest:
    X: Array
    y: Array  # class codes from 0 with none skipped, or values
    classes: list[str] | None
    task: Task
    seed: int
    grams: Grams
    objects: Objects | None = None  # then each row of X is an object's number
    calibrate: bool = False  # whether probabilities are wanted
    kernels: dict[str, Numbered] = field(default_factory=dict)  # of objects, shared by a sweep

    @property
    def calls(self) -> int:
        """The similarities of objects that have been computed."""
        return sum(getattr(kernel, "calls", 0) for kernel in self.kernels.values())

    def forget(self) -> None:
        """So that a prediction is timed as it would be deployed."""
        self.grams.sharing = False
        for kernel in self.kernels.values():
            getattr(kernel, "columns", {}).clear()


@dataclass(frozen=True)
class Model:
    outputs: Mapping[str, Callable[[Array], Array]]  # "predict", "scores" and "proba"
    n_support: int | None
    resolved: Params = field(default_factory=dict)  # settings that the data filled in
    curve: dict[str, list[float]] | None = None
    n_bytes: int | None = None
    fitted: Network | Predictor | None = None  # of an NSVN


class Method(Protocol):
    defaults: ClassVar[Params]  # settings that a later method can inherit though they are not given

    @property
    def is_nsvn(self) -> bool: ...

    def imports(self, params: Params) -> list[str]:
        """The dotted names that these settings would import."""

    def check(self, params: Params, problem: Problem, X: Array) -> None:
        """Refuse settings that cannot work. X holds a few encoded rows."""

    def fit(self, params: Params, request: FitRequest) -> Model: ...
