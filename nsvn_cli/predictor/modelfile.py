"""The model file: a zip of one JSON document and raw arrays. No pickle, and no name is imported."""

import io
import json
import zipfile
import zlib
from collections.abc import Callable
from copy import copy
from math import isfinite
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nsvn_cli import __version__
from nsvn_cli.errors import NSVNError, at
from nsvn_cli.files import replacing
from nsvn_cli.models.embeddings.base import Embedding, Identity
from nsvn_cli.models.embeddings.curves import Curves
from nsvn_cli.models.embeddings.scaling import Scaling
from nsvn_cli.models.kernels.base import Kernel
from nsvn_cli.models.kernels.gaussian import Gaussian
from nsvn_cli.models.kernels.objects import PRECOMPUTED, Precomputed
from nsvn_cli.models.network import Network
from nsvn_cli.models.parts import EMBEDDINGS, KERNELS, make_similarity
from nsvn_cli.predictor.migration import from_format_1
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.tables.columns import KINDS, Category, Column
from nsvn_cli.tables.encoder import Encoder
from nsvn_cli.tables.table import Schema, Table
from nsvn_cli.targets import Decision

FORMAT = 2
MAX_BYTES = 2**30  # unpacked
_MAX_DOCUMENT = 2**25
_DOCUMENT, _CARD = "model.json", "card.json"
_DTYPES, _NARROW = ("<f4", "<f8", "<i8"), ("<f2", "<f4")
_PARTS = (
    {"identity": Identity, "curves": Curves, "gaussian": Gaussian, "scaling": Scaling}
    | {PRECOMPUTED: Precomputed}
    | EMBEDDINGS
    | KERNELS
)
_FIELDS: dict[str, Callable[[Any], bool]] = {
    "name": lambda value: isinstance(value, str),
    "decimal": lambda value: value in (".", ","),
    **dict.fromkeys(("flagged", "dayfirst"), lambda value: isinstance(value, bool)),
    **dict.fromkeys(("fill", "low", "high"), isfinite),
}


def save_model(model: Any, path: str | PathLike[str]) -> None:
    """Save a fitted NSVNClassifier or NSVNRegressor, or a predictor from `load_model`."""
    if not isinstance(predictor := getattr(model, "predictor_", model), Predictor):
        raise NSVNError(
            f"save_model takes a fitted NSVN, and this {type(model).__name__} is not one"
        )
    content = model_file(predictor)
    with replacing(Path(path)) as stream:
        stream.write(content)


def model_file(predictor: Predictor) -> bytes:
    network, encoder, schema = predictor.network, predictor.encoder, predictor.schema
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
        with np.errstate(all="ignore"):  # rounded weights lose nothing in a narrower type
            held = next(
                own
                for own in (*_NARROW, dtype)
                if own == dtype or (value.astype(own) == value).all()
            )
        arrays[name] = value.astype(held).tobytes()
        return {"$array": name, "dtype": dtype, "held_as": held, "shape": value.shape}

    document = {
        "nsvn_model_format": FORMAT,
        "nsvn_version": __version__,
        **{part: _stored(getattr(network, part)) for part in ("scaling", "embedding", "kernel")},
        "weights": {"supports": network.supports, "alpha": network.alpha, "bias": network.bias},
        "classes": None if predictor.classes is None else predictor.classes.tolist(),
        "logit_scale": network.decision.logit_scale,
        "limits": network.decision.limits,
        "positive": network.decision.positive,
        "threshold": network.decision.threshold,
        "bits": network.bits,
        "lookup": encoder.lookup,
        "source": predictor.source,
        "names": schema.names,
        "named": schema.named,
        "target": schema.target and _described(schema.target),
        "columns": list(map(_described, encoder.columns)),
        "centre": encoder.centre,
        "factor": encoder.factor,
        "left_out": list(encoder.left_out.items()),  # as pairs, since a name could be "$array"
    }
    text = json.dumps(document, default=store).encode()
    arrays |= {_CARD: predictor.card_text.encode()} if predictor.card_text else {}
    if len(text) > _MAX_DOCUMENT or len(text) + sum(map(len, arrays.values())) > MAX_BYTES:
        raise NSVNError(f"the model is larger than {MAX_BYTES:,} bytes, which is the limit")
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, data in {_DOCUMENT: text, **arrays}.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)  # undated
    return stream.getvalue()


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
        dtype, held = item["dtype"], item.get("held_as", item["dtype"])
        if dtype not in _DTYPES or held not in (*_NARROW, dtype):
            raise ValueError("not a type of ours")
        return np.frombuffer(read(item["$array"]), held).reshape(item["shape"]).astype(dtype)

    text = read(_DOCUMENT)
    if (version := json.loads(text)["nsvn_model_format"]) > FORMAT:
        raise NSVNError("this model is from a newer nsvn: upgrade nsvn to open it")
    document = json.loads(text, object_hook=array)
    document["card"] = read(_CARD).decode() if _CARD in unread else None
    return from_format_1(document) if version == 1 else document


def _stored(part: Any) -> dict[str, Any] | None:
    """A part's name, which is None for a user's own, and the fields that it names as stored."""
    if part is None:
        return None
    name = next((name for name, kind in _PARTS.items() if type(part) is kind), None)
    fields = vars(part) if part.stored_fields is None else part.stored_fields
    return {"name": name, "state": {field: getattr(part, field) for field in fields}}


def _part(stored: dict[str, Any], base: type, own: Any = None) -> Any:
    if stored["name"] is not None:
        kind: Any = _PARTS[stored["name"]]
        if not issubclass(kind, base) or stored["state"].keys() != set(kind.stored_fields):
            raise ValueError("not this part's fields")
        part = object.__new__(kind)
    elif own is None:
        raise NSVNError(
            "this model has a kernel of your own: pass it, load_model(path, kernel=...)"
        )
    else:
        part = object.__new__(own) if isinstance(own, type) else copy(make_similarity(own)[1])
    vars(part).update(stored["state"])
    return part


def _restore(document: dict[str, Any], own: Any) -> Predictor:
    classes, limits = document["classes"], document["limits"]
    limits = None if limits is None else (float(limits[0]), float(limits[1]))
    network = Network(
        _part(document["embedding"], Embedding),
        _part(document["kernel"], Kernel, own),
        **document["weights"],
        decision=Decision(
            None if classes is None else np.array(classes),
            document["logit_scale"],
            limits,
            [0, 1].index(document["positive"]),
            document["threshold"],
        ),
        bits={name: int(bits) for name, bits in document["bits"].items()},
        scaling=None if document["scaling"] is None else _part(document["scaling"], Scaling),
    )
    columns = list(map(_column, document["columns"]))
    encoder = Encoder(
        columns,
        document["centre"],
        document["factor"],
        dict(document["left_out"]),
        bool(document["lookup"]),
    )
    schema = Schema(document["names"], document["named"], _column(document["target"]))
    return Predictor(network, encoder, schema, document["source"], document["card"])


def _described(column: Column) -> dict[str, Any]:
    """Without the fields that are at their defaults, which JSON may have no word for."""
    own = {name: getattr(column, name) for name in column.stored_fields}
    given = {k: v for k, v in own.items() if k == "name" or v is not getattr(type(column), k)}
    return {"kind": column.kind} | given


def _column(stored: dict[str, Any]) -> Column:
    kind = KINDS[stored.pop("kind")]
    for name, value in stored.items():
        if name in ("missing", "values", "cycles"):
            _require_texts(value)
            stored[name] = tuple(value)
        elif name not in kind.stored_fields or not _FIELDS[name](value):
            raise ValueError("not a column's description")
    return kind(**stored)


def _require_texts(texts: Any) -> None:
    if not isinstance(texts, list):
        raise ValueError("not a list")
    "".join(texts).encode()  # only valid text passes


def _checked(predictor: Predictor) -> Predictor:
    """Raise ValueError unless the parts fit each other and predict one row."""
    encoder, network, classes = predictor.encoder, predictor.network, predictor.classes
    names, target = [column.name for column in encoder.columns], predictor.schema.target
    assert target
    for texts in (predictor.schema.names, [*names, target.name, predictor.source or ""]):
        _require_texts(texts)

    outputs = 1 if classes is None or len(classes) == 2 else len(classes)
    shapes = [(network.alpha, (len(network.supports), outputs)), (network.bias, (outputs,))]
    per_column = (
        [] if encoder.centre is encoder.factor is None else [encoder.centre, encoder.factor]
    )
    if (scaling := network.scaling) is not None:
        per_column += [scaling.low, scaling.high, scaling.centre, scaling.factor, scaling.shift]
        shapes += [(scaling.height, scaling.heavy_tailed.shape)]
    shapes += [(part, (encoder.width,)) for part in per_column]  # type: ignore[misc]
    if not (
        all(part.shape == shape and part.dtype == float for part, shape in shapes)
        and len(set(names) & set(predictor.schema.names)) == len(names) > 0
        and network.embedding.levels.tolist()
        == ([] if encoder.levels is None else encoder.levels.tolist())
        and all(column.values for column in encoder.of_kind(Category))
        and len(getattr(target, "values", ())) == (0 if classes is None else len(classes))
        and (
            classes is None or (classes.ndim == 1 < len(classes) and classes.dtype.kind in "biufU")
        )
        and 0 < network.decision.logit_scale < np.inf
        and (network.decision.threshold is None or 0 < network.decision.threshold < 1)
    ):
        raise ValueError("the parts do not fit")

    row = encoder(Table(encoder.columns, np.zeros((1, len(names)))))
    try:
        network.scores(row)
    except NSVNError as error:
        raise ValueError("it predicts no number") from error
    return predictor
