"""What an experiment file may say. docs/experiments.md describes each key."""

import dataclasses
import types
import typing
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, TypeAdapter, ValidationError

from nsvn_cli.errors import NSVNError, unknown
from nsvn_cli.runner.spec.document import Document, Place
from nsvn_cli.tables.raw import ReadOptions

Spec = TypeVar("Spec")
Finite = Annotated[float, Field(allow_inf_nan=False)]
Sweep = dict[str, Annotated[list[Any], Field(min_length=1)]]


@dataclass(frozen=True, kw_only=True)
class DatasetSpec(ReadOptions):
    title: str | None = None
    source: str | None = None
    path: str | None = None
    test: str | None = None
    split: Annotated[list[Finite], Field(min_length=2, max_length=3)] | None = None
    folds: Annotated[int, Field(ge=2, le=10**5)] | None = None
    train_rows: Annotated[int, Field(ge=2)] | None = None
    sweep: Sweep = field(default_factory=dict)
    objects: int | str | None = None
    matrix: str | None = None
    shuffle: bool = True
    group: int | str | None = None
    standardize: bool | Literal["range"] = True
    label_noise: Annotated[float, Field(ge=0, le=1)] = 0.0
    normal: str | None = None
    metric: str | None = None
    stand_in: str | None = None
    otherwise: "DatasetSpec | None" = None
    set: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class MethodSpec:
    model: str | Annotated[list[str], Field(min_length=1)]
    title: str | None = None
    params: dict[str, Any] = field(default_factory=dict)
    sweep: Sweep = field(default_factory=dict)
    inherit: dict[str, str] = field(default_factory=dict)
    refit: bool | None = None  # by default, under cross-validation
    raw: bool = False
    time_limit: Annotated[float, Field(gt=0, le=1e8)] | None = None
    datasets: list[str] | None = None
    note: str | None = None

    __pydantic_config__ = ReadOptions.__pydantic_config__


@dataclass(frozen=True, kw_only=True)
class Experiment:
    title: str | None = None
    seed: int = 0
    repeats: Annotated[int, Field(ge=1)] = 1
    metric: str | None = None
    copies: Literal["together", "anywhere"] = "together"
    threads: Annotated[int, Field(ge=1, le=1024)] = 1
    keep: list[Literal["predictions", "models"]] = field(default_factory=list)
    datasets: Annotated[dict[str, DatasetSpec | None], Field(min_length=1)]
    methods: Annotated[dict[str, MethodSpec | None], Field(min_length=1)]
    paper: dict[str, dict[str, dict[str, Finite]]] = field(default_factory=dict)

    __pydantic_config__ = ReadOptions.__pydantic_config__


_ADAPTERS: dict[type, TypeAdapter] = {}


def validate(kind: type[Spec], document: Document) -> Spec:
    """Every mistake is reported at once, each with its place."""
    if not isinstance(document.data, dict):
        raise NSVNError(f"{document.name} must hold keys and values, as in 'datasets: ...'")
    if kind not in _ADAPTERS:
        _ADAPTERS[kind] = TypeAdapter(kind)
    try:
        return _ADAPTERS[kind].validate_python(document.data)
    except ValidationError as error:
        problems: dict[Place, str] = {}
        for problem in error.errors():
            place, owner = _follow(kind, problem["loc"])
            message = problem["msg"].replace("Input", "this").replace("Field", "this key is")
            if problem["type"] == "unexpected_keyword_argument":
                valid = [field.name for field in dataclasses.fields(owner)]
                message = str(unknown("key", place[-1], valid))
            elif problem["type"] == "dataclass_type":
                message = "this should hold keys and values"
            problems.setdefault(place, message)
        lines = [f"{document.where(place)}: {message}" for place, message in problems.items()]
        raise NSVNError("\n".join(lines[:10])) from None


def _follow(kind: Any, location: Place) -> tuple[Place, Any]:
    """The keys in pydantic's location, less its names for a union's members, and their class."""
    owner = kind
    for depth, key in enumerate(location):
        while typing.get_origin(kind) in (typing.Union, types.UnionType):
            kind = typing.get_args(kind)[0]
        if dataclasses.is_dataclass(kind):
            owner, kind = kind, typing.get_type_hints(kind).get(str(key))
        elif typing.get_origin(kind) in (dict, list):
            kind = typing.get_args(kind)[-1]
        else:
            return location[:depth], owner
    return location, owner
