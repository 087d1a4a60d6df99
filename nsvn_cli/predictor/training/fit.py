"""One fit, for `nsvn train` and the estimators alike."""

import platform
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from nsvn_cli import __version__
from nsvn_cli.arrays import Array
from nsvn_cli.models.checks import check_own
from nsvn_cli.models.embeddings.base import Identity
from nsvn_cli.models.fitting.fit import Curve, fit_network
from nsvn_cli.models.fitting.growth import Progress
from nsvn_cli.models.fitting.recipe import DEFAULTS, Recipe
from nsvn_cli.predictor.card import Card
from nsvn_cli.predictor.explain import profiled
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.predictor.threshold import Goal, positive_class
from nsvn_cli.tables.cells import as_text, scalar
from nsvn_cli.tables.encoder import Encoder
from nsvn_cli.tables.table import Dataset
from nsvn_cli.targets import Decision

SETTINGS = DEFAULTS | {"threshold": None, "pos_label": None}


def learn_encoder(dataset: Dataset, recipe: Recipe, file_rows: int, **options: Any) -> Encoder:
    plain = recipe.embedding == Identity()  # any other scales its inputs, and looks categories up
    return Encoder.learn(dataset.table, plain, file_rows, lookup=not plain, **options)


@dataclass(frozen=True)
class Training:
    recipe: Recipe
    decision: Decision  # with any threshold that is given as a number
    goal: Goal | None
    seed: int
    encode: Callable[[Dataset, Recipe], Encoder]
    progress: Progress = field(default=lambda done, error: None)

    @classmethod
    def of(
        cls,
        settings: Mapping[str, Any],
        dataset: Dataset,
        random_state: Any,
        encode: Callable[[Dataset, Recipe], Encoder],
    ) -> Self:
        from sklearn.utils import check_random_state

        settings, labels = dict(settings), dataset.labels
        goal = Goal.of(settings.pop("threshold", None), len(dataset.classes or ()))
        decision = Decision(
            labels, positive=positive_class(dataset, settings.pop("pos_label", None))
        )
        if not isinstance(goal, Goal):
            decision, goal = replace(decision, threshold=goal), None
        recipe = Recipe.of(settings, "regression" if labels is None else "classification")
        if isinstance(recipe.class_weight, Mapping) and labels is not None:  # perhaps as typed
            typed = dict(zip(dataset.classes or (), labels.tolist()))
            weights = {typed.get(label, label): w for label, w in recipe.class_weight.items()}
            recipe = replace(recipe, class_weight=weights)
        return cls(
            recipe, decision, goal, check_random_state(random_state).randint(2**31 - 1), encode
        )

    def fit(self, dataset: Dataset, encoder: Encoder, **options: Any) -> tuple[Predictor, Curve]:
        """`options` are `fit_network`'s."""
        X, recipe = encoder(dataset.table), self.recipe
        check_own(recipe.kernel if recipe.learns_kernel else None, recipe.loss, X)
        network, curve = fit_network(
            recipe, X, dataset.y, dataset.labels, self.seed, levels=encoder.levels,
            weights=dataset.weights, ties=dataset.ties and dataset.ties.with_copies(X),
            progress=self.progress, **options,
        )  # fmt: skip
        predictor = Predictor(network, encoder, dataset.schema)
        return predictor.deciding(self.decision.positive, self.decision.threshold), curve


def described(
    predictor: Predictor, dataset: Dataset, curve: Curve, settings: Mapping[str, Any], **more: Any
) -> Predictor:
    """With its card. `more` are further fields of that."""
    import scipy
    import sklearn

    libraries = {"numpy": np, "scipy": scipy, "scikit-learn": sklearn}
    versions = {"nsvn": __version__, "python": platform.python_version()}
    versions |= {name: own.__version__ for name, own in libraries.items()}
    card = Card(
        fingerprint=dataset.fingerprint(),
        rows=len(dataset),
        settings=_plain({name: own for name, own in settings.items() if own is not None}),
        versions=versions,
        curve=[
            own
            for own in zip(*(curve[name].tolist() for name in ("bytes", "loss", "error")))
            if np.isfinite(own).all()
        ],
        base=_base(dataset).tolist(),
        profiles=profiled(predictor.network, predictor.encoder, dataset.table),
        **more,
    )
    return replace(predictor, card_text=card.text())


def _base(dataset: Dataset) -> Array:
    if dataset.classes is None:
        return np.average(dataset.y, weights=dataset.weights, keepdims=True)
    totals = np.bincount(dataset.y, dataset.weights, len(dataset.classes))
    return totals / totals.sum()


def _plain(value: Any) -> Any:
    """As JSON can hold it. A user's own object is named."""
    if isinstance(value, Mapping):
        return {as_text(scalar(key)): _plain(own) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if value is None or isinstance(value, str | int | float | np.generic):
        return value.item() if isinstance(value, np.generic) else value
    return getattr(value, "__name__", type(value).__name__)
