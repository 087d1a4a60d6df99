"""The kernels and losses by name, and the forms in which a caller may give one."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from inspect import signature
from typing import Any

from nsvn_cli.errors import NSVNError, unknown
from nsvn_cli.models.embeddings.base import Embedding, Identity
from nsvn_cli.models.embeddings.projection import Projection
from nsvn_cli.models.kernels.base import Fixed, Kernel
from nsvn_cli.models.kernels.classic import Histogram, Linear, Perceptron, Polynomial
from nsvn_cli.models.kernels.gaussian import RBF, Gaussian
from nsvn_cli.models.kernels.mlp import MLP
from nsvn_cli.models.kernels.objects import PRECOMPUTED, Precomputed
from nsvn_cli.models.losses import LOSSES, Loss

# As the setting `kernel`, the name of an embedding means the Gaussian kernel behind it.
EMBEDDINGS: dict[str, type[Embedding]] = {"metric": Projection}
KERNELS: dict[str, type[Kernel]] = {
    "rbf": RBF,
    "histogram": Histogram,
    "linear": Linear,
    "polynomial": Polynomial,
    "perceptron": Perceptron,
    "mlp": MLP,
}


def make_similarity(spec: Any, default: str = "rbf") -> tuple[Embedding, Kernel]:
    """From a name, a class, a function, {"name": any of these, option: value} or an instance."""
    options = {"name": default, **spec} if isinstance(spec, Mapping) else {"name": spec}
    name = options.pop("name")
    if callable(name) and not isinstance(name, type | Kernel):
        return Identity(), Fixed(_with_options(name, options))
    spec = {"name": name, **options} if options else name
    part = _make("kernel", spec, EMBEDDINGS | KERNELS | {PRECOMPUTED: Precomputed}, Kernel)
    return (part, Gaussian()) if isinstance(part, Embedding) else (Identity(), part)


def make_loss(spec: Any) -> Loss:
    return _make("loss", spec, LOSSES, Loss)


def kernel_name(kernel: Kernel) -> str | None:
    """None for a kernel that is not built in."""
    return next((name for name, kind in KERNELS.items() if type(kernel) is kind), None)


def scalar_options(kernel: Kernel) -> dict[str, Any]:
    """The options that rebuild a started kernel without a look at the data."""
    options: list[str] = [f.name for f in fields(kernel) if f.init] if is_dataclass(kernel) else []
    values = {name: getattr(kernel, name) for name in options}
    return {name: value for name, value in values.items() if isinstance(value, int | float)}


def _with_options(function: Any, options: dict[str, Any]) -> Any:
    if not options:
        return function
    try:
        signature(function).bind(None, None, **options)
    except TypeError as error:
        raise NSVNError(f"the kernel function does not take these options: {error}") from None
    return partial(function, **options)


def _make(what: str, spec: Any, table: Mapping[str, type], base: type) -> Any:
    if isinstance(spec, base):
        return spec
    options = dict(spec) if isinstance(spec, Mapping) else {"name": spec}
    kind = options.pop("name", None)
    if isinstance(kind, str):
        if kind not in table:
            raise unknown(what, kind, table)
        kind = table[kind]
    elif not (isinstance(kind, type) and issubclass(kind, base)):
        raise NSVNError(
            f"{kind!r} is not a {what}: name one of {', '.join(table)}, "
            f"or a subclass of {base.__name__}"
        )
    try:
        return kind(**options)
    except TypeError as error:
        valid = signature(kind).parameters
        for name in options.keys() - valid.keys():
            raise unknown(f"{kind.__name__} option", name, valid) from None
        raise NSVNError(f"{kind.__name__}: {error}") from error
