"""The SVM family, on scikit-learn's LIBSVM, with any fixed kernel."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from nsvn_cli.arrays import Array, blocks
from nsvn_cli.errors import NSVNError, NSVNWarning, unknown
from nsvn_cli.models.embeddings.base import Identity
from nsvn_cli.models.kernels.base import Kernel
from nsvn_cli.models.kernels.classic import Linear, Perceptron, Polynomial
from nsvn_cli.models.kernels.gaussian import RBF
from nsvn_cli.models.parts import kernel_name, make_similarity
from nsvn_cli.settings import require_number, require_positive
from nsvn_cli.targets import Decision, Task

_SHARED_ROWS = 3000  # up to here, one Gram matrix serves a whole sweep
_MOST_GRAM_ROWS = 20_000  # 3.2 GB
_HARD_C = 1e9

_NATIVE: dict[type, Callable[[Any], dict[str, Any]]] = {
    RBF: lambda k: {"kernel": "rbf", "gamma": k.gamma},
    Linear: lambda k: {"kernel": "linear"},
    Perceptron: lambda k: {"kernel": "sigmoid", "gamma": k.gamma, "coef0": k.offset},
    Polynomial: lambda k: _NATIVE[Perceptron](k) | {"kernel": "poly", "degree": k.degree},
}

# For each task, the settings that each of its machines takes. The first that fits is used.
# LIBSVM applies class weights to C alone, so under ν they would do nothing.
_MACHINES: dict[Task, dict[str, set[str]]] = {
    "classification": {"SVC": {"C", "class_weight", "margin"}, "NuSVC": {"nu"}},
    "regression": {"SVR": {"C", "epsilon"}, "NuSVR": {"C", "nu"}},
    "novelty": {"OneClassSVM": {"nu"}},
}


def _given(K: Array, _: Array) -> Array:
    """As kernel="precomputed", but scikit-learn does not check the matrix again at every fit."""
    return K


class Grams:
    """What the points of a sweep over one training set share: kernel matrices, and solutions."""

    def __init__(self, X: Array) -> None:
        self.X = X
        self.sharing = True
        self.unbounded: dict[int, FittedSVM] = {}  # by kernel: a C-SVC with no α at its bound
        self._kernels: list[tuple[Any, Kernel]] = []
        self._kept: dict[tuple[int, int], tuple[Array, Array]] = {}

    def kernel(self, spec: Any) -> Kernel:
        for known, kernel in self._kernels:
            if known == spec:
                return kernel
        kernel = make_similarity(spec)[1].start(self.X, np.random.default_rng(0))
        self._kernels.append((spec, kernel))
        self._kept.clear()
        return kernel

    def of(self, kernel: Kernel, rows: Array) -> Array:
        key = id(kernel), id(rows)  # the entry holds on to the rows, so that their id stays theirs
        if key not in self._kept:
            K, similarity = np.empty((len(rows), len(self.X))), kernel.bind(self.X)
            for block in blocks(*K.shape):
                K[block] = similarity(rows[block])
            if not np.isfinite(K).all():
                raise NSVNError("the kernel's values are not finite: scale the inputs")
            self._kept[key] = rows, K
        return self._kept[key][1]


@dataclass(frozen=True)
class SVM:
    """C-SVC, or by its task and settings: hard margin, ν-SVC, ε-SVR, ν-SVR or one-class.

    Regression targets are standardised for the fit, so `epsilon` counts their deviations.
    """

    kernel: Any = "rbf"
    C: float | None = None
    nu: float | None = None
    epsilon: float | None = None
    margin: str | None = None  # "hard"
    class_weight: Any = None

    @classmethod
    def of(cls, settings: Mapping[str, Any], task: Task) -> "SVM":
        valid = [field.name for field in fields(cls)]
        for name in settings.keys() - valid:
            raise unknown("SVM setting", name, valid)
        svm = cls(**settings)
        svm._machine(task)
        return svm

    def __post_init__(self) -> None:
        embedding, kernel = make_similarity(self.kernel)
        if embedding != Identity() or not kernel.symmetric:
            raise NSVNError("an SVM needs a fixed, symmetric kernel, and this one must be learned")
        if self.C is not None:
            require_positive("C", self.C)
        if self.epsilon is not None:
            require_number("epsilon", self.epsilon, least=0)
        if self.nu is not None:
            require_positive("nu", self.nu)
            if self.nu > 1:
                raise NSVNError(f"nu is a share of the rows, so it cannot be {self.nu}")
        if self.margin not in (None, "hard"):
            raise unknown("margin", self.margin, ["hard"])
        if self.margin and self.C is not None:
            raise NSVNError("a hard margin allows no errors, so it has no C")
        if self.class_weight not in (None, "balanced"):
            raise NSVNError("an SVM's class_weight can only be 'balanced'")

    def fit(
        self, X: Array, y: Array, task: Task = "classification", grams: Grams | None = None
    ) -> "FittedSVM":
        from sklearn import config_context, svm
        from sklearn.exceptions import ConvergenceWarning

        X = np.asarray(X, float)
        if grams is None and not np.isfinite(X).all():
            raise NSVNError(f"X is not finite at row {np.argwhere(~np.isfinite(X))[0, 0]}")
        shared = grams or Grams(X)
        kernel = shared.kernel(self.kernel)
        name, settings = self._machine(task)
        if settings.pop("margin", None):
            settings["C"] = _HARD_C
        # If no α reached C, then the same solution is optimal for every larger C.
        plain = name == "SVC" and list(settings) == ["C"]
        known = shared.unbounded.get(id(kernel))
        if plain and known and settings["C"] >= known.machine.C:
            return known
        offset = None
        if len(X) > _SHARED_ROWS and type(kernel) in _NATIVE:
            offset = X[0] * isinstance(kernel, RBF)  # far from 0, LIBSVM's distances would cancel
            inputs, settings = X - offset, settings | _NATIVE[type(kernel)](kernel)
        elif len(X) <= _MOST_GRAM_ROWS:
            inputs, settings = shared.of(kernel, X), settings | {"kernel": _given}
            corner = inputs[:300, :300]
            if not kernel_name(kernel) and np.ptp(corner - corner.T) > 1e-4 * np.ptp(corner):
                raise NSVNError(
                    "an SVM needs a symmetric kernel, and this one is not. An NSVN does not"
                )
        else:
            raise NSVNError(
                f"with this kernel an SVM takes at most {_MOST_GRAM_ROWS:,} training rows, "
                "because it needs the whole Gram matrix"
            )
        mean, spread = (y.mean(), y.std() or 1) if task == "regression" else (0, 1)

        machine = getattr(svm, name)(max_iter=max(10**6, 100 * len(X)), **settings)
        # Everything is checked already, and on small data the checks cost as much as the fit.
        fast = config_context(assume_finite=True, skip_parameter_validation=True)
        with fast, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            try:
                machine.fit(inputs, (y - mean) / spread if task == "regression" else y)
            except ValueError as error:
                raise NSVNError(f"LIBSVM: {error}") from error
        fitted = FittedSVM(machine, kernel, X, task, offset, mean, spread, grams)
        bounded = np.abs(machine.dual_coef_).max(initial=0) >= machine.C
        if machine.fit_status_ or (self.margin and bounded):
            why = "no hard margin separates the classes" if self.margin else "a lower C helps"
            warnings.warn(f"the SVM did not converge: {why}", NSVNWarning, stacklevel=2)
        elif plain and not bounded:
            shared.unbounded[id(kernel)] = fitted
        return fitted

    def _machine(self, task: Task) -> tuple[str, dict[str, Any]]:
        given = {k: v for k, v in vars(self).items() if v is not None and k != "kernel"}
        for name, takes in _MACHINES[task].items():
            if given.keys() <= takes:
                return name, given
        forms = "; or ".join(", ".join(sorted(takes)) for takes in _MACHINES[task].values())
        raise NSVNError(f"no SVM for {task} takes {' with '.join(given)}. They take: {forms}")


@dataclass(frozen=True, eq=False)
class FittedSVM:
    machine: Any  # scikit-learn's, with its `support_`, `dual_coef_` and `intercept_`
    kernel: Kernel
    X: Array
    task: Task
    offset: Array | None  # set when LIBSVM computes the kernel itself
    mean: float
    spread: float
    grams: Grams | None

    def scores(self, X: Array) -> Array:
        """f(x), (rows, outputs). For novelty, higher is more novel."""
        if self._pairwise:
            return self._by_libsvm(self.machine.decision_function, X)
        support, alpha = self.machine.support_, self.machine.dual_coef_.T
        if not len(support):
            f = np.zeros((len(X), 1))
        elif (gram := self._shared_gram(X)) is not None:
            weights = np.zeros((len(self.X), 1))
            weights[support] = alpha
            f = gram @ weights
        else:
            similarity = self.kernel.bind(self.X[support])
            f = np.vstack([similarity(X[block]) @ alpha for block in blocks(len(X), len(support))])
        f = (f + self.machine.intercept_) * self.spread + self.mean
        return -f if self.task == "novelty" else f

    def predict(self, X: Array) -> Array:
        if self._pairwise:
            return self._by_libsvm(self.machine.predict, X)
        if self.task == "novelty":
            return self.scores(X)[:, 0] > 0
        return Decision(getattr(self.machine, "classes_", None)).labels(self.scores(X))

    @property
    def _pairwise(self) -> bool:
        return self.task == "classification" and len(self.machine.classes_) > 2

    def _shared_gram(self, X: Array) -> Array | None:
        small = self.offset is None and len(X) <= _SHARED_ROWS
        return (
            self.grams.of(self.kernel, X) if small and self.grams and self.grams.sharing else None
        )

    def _by_libsvm(self, method: Callable[[Array], Array], X: Array) -> Array:
        if self.offset is not None:
            return method(X - self.offset)
        if (gram := self._shared_gram(X)) is not None:
            return method(gram)
        support = self.machine.support_
        similarity, found = self.kernel.bind(self.X[support]), []
        for block in blocks(len(X), len(self.X)):
            K = np.zeros((len(X[block]), len(self.X)))
            K[:, support] = similarity(X[block])
            found.append(method(K))
        return np.concatenate(found)
