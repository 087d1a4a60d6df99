"""Neural Support Vector Networks (Vincent & Bengio, 2000).

Names load on first use, because importing scikit-learn takes a second.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_HOMES = {
    "NSVNClassifier": "estimators",
    "NSVNRegressor": "estimators",
    "compress": "estimators.compress",
    "Network": "models.network",
    "SVM": "models.svm",
    "Kernel": "models.kernels.base",
    "MarginLoss": "models.losses",
    "check_kernel": "models.checks",
    "check_loss": "models.checks",
    "save_model": "predictor.modelfile",
    "load_model": "predictor.modelfile",
    "NSVNError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
