"""One dataset's share of an experiment, at one point of any sweep that it has."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from nsvn_cli.runner.spec.jobs import Series
from nsvn_cli.runner.spec.method import Params
from nsvn_cli.runner.spec.problems import Problem
from nsvn_cli.runner.spec.schema import DatasetSpec, Experiment, MethodSpec


@dataclass
class Part:
    dataset: str
    spec: DatasetSpec
    settings: Experiment  # after the dataset's own `set`
    point: Params = field(default_factory=dict)  # of the dataset's sweep
    problem: Problem | None = None
    series: list[Series] = field(default_factory=list)
    skipped: str | None = None  # why it is not run
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.named(self.dataset)

    def named(self, name: str) -> str:
        point = ", ".join(f"{key}={str(value).lower()}" for key, value in self.point.items())
        return f"{name} ({point})" if point else name

    def among(self, names: Collection[str]) -> bool:
        """No names mean all."""
        return not names or self.dataset in names

    @property
    def splits(self) -> int:
        return self.settings.repeats * (self.spec.folds or 1)

    @property
    def methods(self) -> dict[str, MethodSpec]:
        """With `refit` settled. A fit on so many `train_rows` takes no more."""
        return {
            name: replace(
                own,
                refit=not self.spec.train_rows
                and bool(self.spec.folds if own.refit is None else own.refit),
            )
            for name, own in self.settings.methods.items()
            if own and self.among(own.datasets or ())
        }
