"""A job: one dataset, one repeat and one method with its whole sweep."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from nsvn_cli.runner.results import Record
from nsvn_cli.runner.spec import plugins
from nsvn_cli.runner.spec.document import assigned
from nsvn_cli.runner.spec.method import Params
from nsvn_cli.runner.spec.versions import Versions


@dataclass(frozen=True)
class Series:
    """A method on a dataset: the jobs that differ in their repeat alone."""

    dataset: str
    method: str
    key: str
    model: str | list[str]
    params: Params
    sweep: dict[str, list[Any]]
    inherit: dict[str, tuple[str, str]]  # by setting: the series' key, and what to take from it
    refit: bool
    raw: bool
    time_limit: float | None
    threads: int
    sources: plugins.Sources
    versions: Versions
    keep: frozenset[str]  # the suffixes of the files that each job leaves


@dataclass(frozen=True)
class Job:
    series: Series
    repeat: int
    inherited: Params = field(default_factory=dict)

    @property
    def key(self) -> str:
        return f"{self.series.key}-{self.repeat}"

    def record(self, status: str, **details: Any) -> Record:
        names = {"dataset": self.series.dataset, "method": self.series.method}
        return {"key": self.key, **names, "repeat": self.repeat, "status": status, **details} | {
            "versions": self.series.versions
        }


def grid(params: Params, sweep: dict[str, list[Any]]) -> Iterator[tuple[Params, Params]]:
    """Each point of the sweep, and the whole settings there."""
    for values in product(*sweep.values()):
        point = dict(zip(sweep, values))
        yield point, with_changes(params, point)


def with_changes(params: Params, changes: Params) -> Params:
    for key, value in changes.items():
        params = assigned(params, key, value)[0]
    return params
