"""Any scikit-learn-compatible estimator, or a pipeline of them, as a method."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError, unknown
from nsvn_cli.metrics import METRICS
from nsvn_cli.runner.spec.method import FitRequest, Model, Params
from nsvn_cli.runner.spec.plugins import find
from nsvn_cli.runner.spec.problems import Problem
from nsvn_cli.targets import Task


@dataclass(frozen=True)
class EstimatorMethod:
    names: list[str]
    defaults: ClassVar[Params] = {}

    @property
    def is_nsvn(self) -> bool:
        return self.names in (["nsvn_cli.NSVNClassifier"], ["nsvn_cli.NSVNRegressor"])

    def imports(self, params: Params) -> list[str]:
        return self.names

    def check(self, params: Params, problem: Problem, X: Array) -> None:
        from sklearn.base import is_classifier, is_regressor

        task, reads = problem.task, METRICS[problem.metric].reads
        estimator = self._build(params, seed=0)
        if hasattr(estimator, "__sklearn_tags__"):
            own = "regression" if is_regressor(estimator) else task
            own = "classification" if is_classifier(estimator) else own
            if own != task:
                raise NSVNError(f"{self.names[-1]} is for {own}, but this dataset is for {task}")
        if reads not in self._outputs(estimator, task):
            needs = {"predict": "predict", "proba": "predict_proba", "scores": "decision_function"}
            raise NSVNError(f"{self.names[-1]} has no {needs[reads]}, and this metric needs it")

    def fit(self, params: Params, request: FitRequest) -> Model:
        estimator = self._build(params, request.seed, request.classes)
        objects, train = request.objects, request.X
        inputs = objects.inputs(train, train) if objects else train.copy()
        estimator.fit(inputs, None if request.task == "novelty" else request.y)
        outputs = self._outputs(estimator, request.task)
        if objects:
            outputs = {
                name: lambda X, own=own: own(objects.inputs(X, train))  # type: ignore[misc]
                for name, own in outputs.items()
            }
        last = estimator[-1] if len(self.names) > 1 else estimator
        kept = ("relevance_vectors_", "support_vectors_", "support_")
        found = [own for name in kept if (own := getattr(last, name, None)) is not None]
        counts = [own.shape[0] if hasattr(own, "shape") else len(own) for own in found]
        count = max(counts, default=getattr(last, "n_samples_fit_", None))
        fitted, size = getattr(estimator, "predictor_", None), getattr(last, "n_bytes_", None)
        fitted = fitted.network if fitted and not fitted.schema.named else fitted
        return Model(outputs, count, n_bytes=size and int(size), fitted=fitted)

    def _outputs(self, estimator: Any, task: Task) -> dict[str, Callable[[Array], Array]]:
        outputs = {}
        sign = -1 if task == "novelty" else 1  # scikit-learn scores normal rows higher
        if hasattr(estimator, "predict"):
            outputs["predict"] = lambda X: np.ravel(estimator.predict(X))
            if task == "novelty":
                outputs["predict"] = lambda X: estimator.predict(X) < 0
        if hasattr(estimator, "predict_proba"):
            outputs["proba"] = outputs["scores"] = estimator.predict_proba
        if hasattr(estimator, "decision_function"):
            outputs["scores"] = lambda X: sign * estimator.decision_function(X).reshape(len(X), -1)
        return outputs

    def _build(self, params: Params, seed: int, classes: list[str] | None = None) -> Any:
        from sklearn.pipeline import make_pipeline

        kinds = [find(name) for name in self.names]
        for name, kind in zip(self.names, kinds):
            methods = ("fit", "get_params", "set_params")
            if not (isinstance(kind, type) and all(hasattr(kind, m) for m in methods)):
                raise NSVNError(f"{name} is not an estimator class, with {', '.join(methods)}")
        try:
            estimator = make_pipeline(*(kind() for kind in kinds)) if kinds[1:] else kinds[0]()
        except TypeError as error:
            raise NSVNError(
                f"an estimator must have a default for every setting: {error}"
            ) from None
        valid = estimator.get_params()
        for name in params.keys() - valid.keys():
            raise unknown("setting", name, valid)
        seeds = {k: seed for k, v in valid.items() if k.endswith("random_state") and v is None}
        for name, weights in params.items():
            if name.endswith("class_weight") and isinstance(weights, dict) and classes:
                coded = {
                    classes.index(label) if label in classes else label: w
                    for label, w in weights.items()
                }
                params = params | {name: coded}
        return estimator.set_params(**seeds | params)
