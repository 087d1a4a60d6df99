"""What `model:` can name, behind one interface. A method sees training rows only."""

import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError, unknown
from nsvn_cli.models.fitting.fit import fit_network
from nsvn_cli.models.fitting.recipe import Recipe
from nsvn_cli.models.parts import kernel_name, scalar_options
from nsvn_cli.models.svm import SVM, Grams
from nsvn_cli.runner.spec.plugins import find
from nsvn_cli.targets import Task

Params = dict[str, Any]
_PARTS = ("kernel", "loss")


@dataclass(frozen=True, eq=False)
class FitRequest:
    X: Array
    y: Array  # class codes from 0 with none skipped, or values
    classes: list[str] | None
    task: Task
    seed: int
    reads: str  # the output that the metric needs
    grams: Grams


@dataclass(frozen=True)
class Model:
    outputs: Mapping[str, Callable[[Array], Array]]  # "predict", "scores" and "proba"
    n_support: int | None
    resolved: Params = field(default_factory=dict)  # settings that the data filled in
    curve: dict[str, list[float]] | None = None
    n_bytes: int | None = None


class Method(Protocol):
    defaults: ClassVar[Params]  # settings that a later method can inherit though they are not given

    def imports(self, params: Params) -> list[str]:
        """The dotted names that these settings would import."""

    def check(self, params: Params, task: Task, reads: str) -> None:
        """Refuse settings that cannot work, without any data."""

    def fit(self, params: Params, request: FitRequest) -> Model: ...


class _OwnMethod:
    def imports(self, params: Params) -> list[str]:
        return [name for part in _PARTS if (name := _dotted(params.get(part)))]

    def _found(self, params: Params) -> Params:
        """With a user's kernel or loss in place of its name."""
        params = dict(params)
        for part in _PARTS:
            if name := _dotted(spec := params.get(part)):
                found = find(name)
                if not isinstance(found, type) and not _takes_two_blocks(found):
                    raise NSVNError(f"{name} is neither a {part} class nor a function of (X, S)")
                params[part] = spec | {"name": found} if isinstance(spec, dict) else found
        return params


class NSVNMethod(_OwnMethod):
    defaults: ClassVar[Params] = {}

    def check(self, params: Params, task: Task, reads: str) -> None:
        Recipe.of(self._found(params), task)

    def fit(self, params: Params, request: FitRequest) -> Model:
        classes = None if request.classes is None else np.array(request.classes)
        recipe = Recipe.of(self._found(params), request.task)
        network, found = fit_network(
            recipe,
            request.X,
            request.y,
            classes,
            request.seed,
            calibrate=request.reads != "predict",
        )
        outputs = {
            "predict": lambda X: network.decision(network.scores(X)),
            "scores": network.scores if len(network.bias) == 1 else network.proba,
            "proba": network.proba,
        }
        curve = {name: values.tolist() for name, values in found.items() if len(values)}
        return Model(outputs, len(network.supports), curve=curve or None, n_bytes=network.size)


class SVMMethod(_OwnMethod):
    defaults: ClassVar[Params] = {"kernel": SVM.kernel}

    def check(self, params: Params, task: Task, reads: str) -> None:
        SVM.of(self._found(params), task)
        if reads == "proba":
            raise NSVNError("an SVM gives no probabilities, and this metric needs them")

    def fit(self, params: Params, request: FitRequest) -> Model:
        svm = SVM(**self._found(params)).fit(request.X, request.y, request.task, request.grams)
        resolved = {}
        if name := kernel_name(svm.kernel):
            resolved["kernel"] = {"name": name, **scalar_options(svm.kernel)}
        outputs = {"predict": svm.predict, "scores": svm.scores}
        return Model(outputs, len(svm.machine.support_), resolved)


@dataclass(frozen=True)
class EstimatorMethod:
    """Any scikit-learn-compatible estimator, or a pipeline of them."""

    names: list[str]
    defaults: ClassVar[Params] = {}

    def imports(self, params: Params) -> list[str]:
        return self.names

    def check(self, params: Params, task: Task, reads: str) -> None:
        from sklearn.base import is_classifier, is_regressor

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
        estimator.fit(request.X.copy(), None if request.task == "novelty" else request.y)
        last = estimator[-1] if len(self.names) > 1 else estimator
        vectors = getattr(last, "support_vectors_", getattr(last, "relevance_vectors_", None))
        outputs, size = self._outputs(estimator, request.task), getattr(last, "n_bytes_", None)
        return Model(outputs, None if vectors is None else len(vectors), n_bytes=size and int(size))

    def _outputs(self, estimator: Any, task: Task) -> dict[str, Callable[[Array], Array]]:
        outputs = {}
        sign = -1 if task == "novelty" else 1  # scikit-learn scores normal rows higher
        if hasattr(estimator, "predict"):
            outputs["predict"] = lambda X: np.ravel(estimator.predict(X))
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


METHODS: dict[str, Method] = {"svm": SVMMethod(), "nsvn": NSVNMethod()}


def method_for(model: str | list[str]) -> Method:
    if isinstance(model, str) and model in METHODS:
        return METHODS[model]
    names = [model] if isinstance(model, str) else model
    for name in names:
        if "." not in name:
            raise NSVNError(
                f"{unknown('model', name, METHODS)} An estimator takes its dotted name."
            )
    return EstimatorMethod(names)


def _dotted(spec: Any) -> str | None:
    name = spec.get("name") if isinstance(spec, dict) else spec
    return name if isinstance(name, str) and "." in name else None


def _takes_two_blocks(function: Any) -> bool:
    """Whether this can be a kernel. Nothing in the standard library is, and much there harms."""
    try:
        inspect.signature(function).bind(None, None)
    except (TypeError, ValueError):
        return False
    return (
        str(getattr(function, "__module__", "os")).partition(".")[0] not in sys.stdlib_module_names
    )
