"""The model file: a zip of one JSON document and raw arrays. No pickle, and no name is imported."""

import json
import zipfile
import zlib
from dataclasses import fields, is_dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nsvn_cli import __version__
from nsvn_cli.datasets.encoder import Encoder
from nsvn_cli.datasets.table import Labels, Table
from nsvn_cli.errors import NSVNError, at
from nsvn_cli.files import replacing
from nsvn_cli.models.kernel import Fixed, Kernel
from nsvn_cli.models.network import Network
from nsvn_cli.models.parts import KERNELS, kernel_name, make_kernel
from nsvn_cli.models.scaling import Scaling
from nsvn_cli.predictor.predictor import Predictor

FORMAT = 1
MAX_BYTES = 2**30  # unpacked
_MAX_DOCUMENT = 2**25
_DOCUMENT = "model.json"
_DTYPES = ("<f4", "<f8", "<i8")


def save_model(model: Any, path: str | PathLike[str]) -> None:
    """Save a fitted NSVNClassifier or NSVNRegressor, or a predictor from `load_model`."""
    predictor = model if isinstance(model, Predictor) else _predictor_of(model)
    network = predictor.network
    arrays: dict[str, bytes] = {}

    def store(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.kind not in "fiu":
            raise NSVNError(
                f"a model file holds numbers, text and arrays, not {type(value).__name__}"
            )
        dtype = "<i8" if value.dtype.kind != "f" else "<f4" if value.itemsize == 4 else "<f8"
        name = f"arrays/{len(arrays)}"
        arrays[name] = value.astype(dtype).tobytes()
        return {"$array": name, "dtype": dtype, "shape": value.shape}

    kernel = network.kernel
    document = {
        "nsvn_model_format": FORMAT,
        "nsvn_version": __version__,
        "kernel": {
            "name": kernel_name(kernel),
            "state": {} if isinstance(kernel, Fixed) else vars(kernel),
        },
        "scaling": network.scaling and _state(network.scaling),
        "network": {name: getattr(network, name) for name in ("supports", "alpha", "bias", "odds")},
        "classes": None if network.classes is None else network.classes.tolist(),
        # As pairs, so that no column's name can be taken for a key of ours.
        "encoder": _state(predictor.encoder)
        | {
            "categories": list(predictor.encoder.categories.items()),
            "left_out": list(predictor.encoder.left_out.items()),
        },
        "inputs": {
            name: getattr(predictor, name) for name in ("columns", "target", "named", "missing")
        },
    }
    text = json.dumps(document, default=store).encode()
    if len(text) > _MAX_DOCUMENT or len(text) + sum(map(len, arrays.values())) > MAX_BYTES:
        raise NSVNError(f"the model is larger than {MAX_BYTES:,} bytes, which is the limit")
    with replacing(Path(path)) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, data in {_DOCUMENT: text, **arrays}.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)  # undated


def load_model(path: str | PathLike[str], kernel: Any = None) -> Predictor:
    """Open a model file. A model with a kernel of your own needs its class or function passed."""
    with at(path), open(path, "rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive, np.errstate(all="ignore"):
                return _checked(_restore(_document(archive), kernel))
        except NSVNError:
            raise
        except _DAMAGE as error:
            raise NSVNError("this is not an nsvn model, or it is damaged or cut short") from error


_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError,  # in the archive
    ValueError, LookupError, TypeError, AttributeError, ArithmeticError,  # in what it holds
)  # fmt: skip


def _document(archive: zipfile.ZipFile) -> dict[str, Any]:
    size = sum(member.file_size for member in archive.infolist())
    if size > MAX_BYTES or archive.getinfo(_DOCUMENT).file_size > _MAX_DOCUMENT:
        raise NSVNError("it unpacks to more than any model does, so it is not opened")
    unread = set(archive.namelist())

    def read(name: str) -> bytes:
        unread.remove(name)  # once each, so that the sizes above bound the memory
        with archive.open(name) as member:
            return member.read(archive.getinfo(name).file_size)

    def array(item: dict[str, Any]) -> Any:
        if "$array" not in item:
            return item
        values = np.frombuffer(read(item["$array"]), _DTYPES[_DTYPES.index(item["dtype"])])
        return values.reshape(item["shape"]).copy()

    text = read(_DOCUMENT)
    if json.loads(text)["nsvn_model_format"] > FORMAT:
        raise NSVNError("this model is from a newer nsvn: upgrade nsvn to open it")
    return json.loads(text, object_hook=array)


def _restore(document: dict[str, Any], own: Any) -> Predictor:
    name, state = document["kernel"]["name"], document["kernel"]["state"]
    if name is not None:
        kernel = KERNELS[name]().holding(state)
        if not state.keys() <= _state(kernel).keys():
            raise ValueError("not this kernel's parameters")
    elif own is None:
        raise NSVNError(
            "this model has a kernel of your own: pass it, load_model(path, kernel=...)"
        )
    elif isinstance(own, type) and issubclass(own, Kernel):
        kernel = object.__new__(own).holding(state)
    else:
        kernel = make_kernel(own).holding(state)
    classes, encoder = document["classes"], document["encoder"]
    network = Network(
        kernel,
        **document["network"],
        scaling=None if document["scaling"] is None else Scaling(**document["scaling"]),
        classes=None if classes is None else np.array(classes),
    )
    encoder |= {"categories": dict(encoder["categories"]), "left_out": dict(encoder["left_out"])}
    return Predictor(network, Encoder(**encoder), **document["inputs"])


def _checked(predictor: Predictor) -> Predictor:
    """Raise ValueError unless the parts fit each other and predict one row."""
    encoder, network, classes = predictor.encoder, predictor.network, predictor.classes
    lists = [predictor.columns, predictor.missing, encoder.numbers, list(encoder.categories)]
    lists += [[] if predictor.target is None else [predictor.target], *encoder.categories.values()]
    for texts in lists:
        if not isinstance(texts, list):
            raise ValueError("not a list")
        "".join(texts).encode()  # only valid text passes

    outputs = 1 if classes is None or len(classes) == 2 else len(classes)
    shapes = [
        (network.alpha, (len(network.supports), outputs)),
        (network.bias, (outputs,)),
        (encoder.fill, (len(encoder.numbers),)),
        (encoder.fill[encoder.flagged], encoder.flagged.shape),
    ]
    per_column = (
        [] if encoder.centre is encoder.factor is None else [encoder.centre, encoder.factor]
    )
    if (scaling := network.scaling) is not None:
        per_column += [scaling.centre, scaling.factor, scaling.shift]
        shapes += [(scaling.height, scaling.tamed.shape)]
    shapes += [(part, (encoder.width,)) for part in per_column]  # type: ignore[misc]
    if not (
        all(part.shape == shape and part.dtype == float for part, shape in shapes)
        and len(predictor.schema.kinds) == len(encoder.numbers) + len(encoder.categories) > 0
        and all(encoder.categories.values())
        and (
            classes is None or (classes.ndim == 1 < len(classes) and classes.dtype.kind in "biufU")
        )
        and 0 < network.odds < np.inf
    ):
        raise ValueError("the parts do not fit")

    categories = {name: Labels(np.zeros(1, int), [""]) for name in encoder.categories}
    row = encoder(Table(encoder.numbers, np.nan_to_num(encoder.fill)[None], categories))
    try:
        network.scores(row)
    except NSVNError as error:
        raise ValueError("it predicts no number") from error
    return predictor


def _predictor_of(estimator: Any) -> Predictor:
    if not isinstance(network := getattr(estimator, "network_", None), Network):
        raise NSVNError(
            f"save_model takes a fitted NSVN, and this {type(estimator).__name__} is not one"
        )
    named = hasattr(estimator, "feature_names_in_")
    count = estimator.n_features_in_
    names = list(estimator.feature_names_in_) if named else [str(j + 1) for j in range(count)]
    encoder = Encoder(names, np.full(count, np.nan), np.zeros(0, int), {})
    return Predictor(network, encoder, names, None, named, [])


def _state(part: Any) -> dict[str, Any]:
    assert is_dataclass(part)
    return {field.name: getattr(part, field.name) for field in fields(part)}
