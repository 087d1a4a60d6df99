"""The stored form of a results folder. Whatever is read back is checked against it."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field, TypeAdapter
from typing_extensions import TypedDict  # pydantic refuses the standard one before Python 3.12

from nsvn_cli.metrics import METRICS

VERSION = 2  # 1 lacks the fields that are not required

Score = Annotated[float, Field(ge=-1e150, le=1e150)]
Count = Annotated[int, Field(ge=0, le=10**12)]
Rows = Annotated[int, Field(ge=1, le=10**12)]


class Point(TypedDict):
    params: dict[str, Any]
    n_support: Count | None
    train: Score | None
    valid: NotRequired[Score | None]
    test: Score | None


class Finished(TypedDict):
    key: str
    dataset: str
    repeat: Count
    status: Literal["ok"]
    chosen: dict[str, Any]
    resolved: dict[str, Any]
    n_support: Count | None
    n_bytes: NotRequired[Count | None]
    test: Score
    valid_test: Score | None
    n_train: Rows
    n_test: Rows
    fit_seconds: Score
    predict_seconds: Score
    points: list[Point]
    warnings: list[str]
    n_calls: NotRequired[Count]
    versions: NotRequired[dict[str, str]]
    wrong: NotRequired[Annotated[str, Field(pattern="^([0-9a-f]{2})*$")]]


class Failed(TypedDict):
    key: str
    dataset: str
    repeat: Count
    status: Literal["failed"]
    error: str


class MethodEntry(TypedDict):
    name: str
    title: str
    key: str | None
    model: Any
    params: dict[str, Any]
    sweep: dict[str, list[Any]]
    inherit: dict[str, str]
    refit: bool
    note: str | None
    paper: dict[str, Score] | None
    kept: NotRequired[str | None]


class DatasetSweep(TypedDict):
    name: str
    title: str
    point: Annotated[dict[str, Any], Field(min_length=1)]


class DatasetEntry(TypedDict):
    name: str
    title: str
    settings: dict[str, Any]
    seed: int
    repeats: Annotated[int, Field(ge=1, le=10**6)]
    folds: NotRequired[Rows | None]
    sweep: NotRequired[DatasetSweep | None]
    skipped: str | None
    stand_in: str | None
    fingerprint: str | None
    metric: Literal[*METRICS] | None  # type: ignore[valid-type]
    split: list[Count] | None
    same_test_rows: bool
    methods: list[MethodEntry]


class Manifest(TypedDict):
    title: str | None
    versions: dict[str, str]
    inputs: NotRequired[
        list[Annotated[str, Field(pattern=r"^[^\x00]*$")]]
    ]  # relative to the folder
    datasets: Annotated[list[DatasetEntry], Field(min_length=1)]


MANIFEST: TypeAdapter[Any] = TypeAdapter(Manifest)
RECORD: TypeAdapter[Any] = TypeAdapter(Annotated[Finished | Failed, Field(discriminator="status")])
