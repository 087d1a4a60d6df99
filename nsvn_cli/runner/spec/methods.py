"""What `model:` can name: our NSVN, our SVM, or an estimator."""

import inspect
import sys
from typing import Any, ClassVar

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError, unknown
from nsvn_cli.metrics import METRICS
from nsvn_cli.models.checks import check_own
from nsvn_cli.models.fitting.fit import fit_network
from nsvn_cli.models.fitting.recipe import Recipe
from nsvn_cli.models.kernels.objects import PRECOMPUTED, Numbered
from nsvn_cli.models.parts import kernel_name, make_similarity, scalar_options
from nsvn_cli.models.svm import SVM
from nsvn_cli.runner.spec.estimator import EstimatorMethod
from nsvn_cli.runner.spec.method import FitRequest, Method, Model, Params
from nsvn_cli.runner.spec.objects import Objects
from nsvn_cli.runner.spec.plugins import find
from nsvn_cli.runner.spec.problems import Problem

_PARTS = ("kernel", "loss")


class _OwnMethod:
    def imports(self, params: Params) -> list[str]:
        return [name for part in _PARTS if (name := _dotted(params.get(part)))]

    def _found(self, params: Params, objects: Objects | None, known: dict[str, Numbered]) -> Params:
        """With a user's kernel or loss in place of its name. Kernels of objects become `known`."""
        params, key = dict(params), repr(params.get("kernel"))
        for part in _PARTS:
            if name := _dotted(spec := params.get(part)):
                found = find(name)
                if not isinstance(found, type) and not _takes_two_blocks(found):
                    raise NSVNError(f"{name} is neither a {part} class nor a function of (X, S)")
                params[part] = spec | {"name": found} if isinstance(spec, dict) else found
        if objects:
            kernel = objects.kernel(make_similarity(params.get("kernel", "rbf"))[1])
            params["kernel"] = known.setdefault(key, kernel)
        elif _name(params.get("kernel")) == PRECOMPUTED:
            raise NSVNError("'kernel: precomputed' needs a dataset with a 'matrix'")
        return params


class NSVNMethod(_OwnMethod):
    is_nsvn = True
    defaults: ClassVar[Params] = {}

    def check(self, params: Params, problem: Problem, X: Array) -> None:
        recipe = Recipe.of(self._found(params, problem.objects, {}), problem.task)
        check_own(recipe.kernel if recipe.learns_kernel else None, recipe.loss, X)

    def fit(self, params: Params, request: FitRequest) -> Model:
        classes = None if request.classes is None else np.array(request.classes)
        recipe = Recipe.of(self._found(params, request.objects, request.kernels), request.task)
        network, found = fit_network(
            recipe, request.X, request.y, classes, request.seed, calibrate=request.calibrate
        )
        outputs = {
            "predict": lambda X: network.decision(network.scores(X)),
            "scores": network.scores if len(network.bias) == 1 else network.proba,
            "proba": network.proba,
        }
        curve = {name: values.tolist() for name, values in found.items() if len(values)}
        size = None if request.objects else network.size
        return Model(outputs, len(network.supports), {}, curve or None, size, network)


class SVMMethod(_OwnMethod):
    is_nsvn = False
    defaults: ClassVar[Params] = {"kernel": SVM.kernel}

    def check(self, params: Params, problem: Problem, X: Array) -> None:
        SVM.of(self._found(params, problem.objects, {}), problem.task)
        if METRICS[problem.metric].reads == "proba":
            raise NSVNError("an SVM gives no probabilities, and this metric needs them")

    def fit(self, params: Params, request: FitRequest) -> Model:
        settings = self._found(params, request.objects, request.kernels)
        svm = SVM(**settings).fit(request.X, request.y, request.task, request.grams)
        resolved = {}
        if name := kernel_name(svm.kernel):
            resolved["kernel"] = {"name": name, **scalar_options(svm.kernel)}
        outputs = {"predict": svm.predict, "scores": svm.scores}
        return Model(outputs, len(svm.machine.support_), resolved)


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


def _name(spec: Any) -> Any:
    return spec.get("name") if isinstance(spec, dict) else spec


def _dotted(spec: Any) -> str | None:
    return name if isinstance(name := _name(spec), str) and "." in name else None


def _takes_two_blocks(function: Any) -> bool:
    """Whether this can be a kernel. Nothing in the standard library is, and much there harms."""
    try:
        inspect.signature(function).bind(None, None)
    except (TypeError, ValueError):
        return False
    return (
        str(getattr(function, "__module__", "os")).partition(".")[0] not in sys.stdlib_module_names
    )
