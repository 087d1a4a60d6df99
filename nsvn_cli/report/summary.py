"""The one table of results that every format is drawn from: a row per dataset and method."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median_low
from typing import Any

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import unknown
from nsvn_cli.metrics import METRICS, Metric, wilson
from nsvn_cli.report.statistics import Difference, mcnemar, outcomes, over_splits
from nsvn_cli.runner.results import Record
from nsvn_cli.runner.results.folder import Results


@dataclass(frozen=True)
class Spread:
    mean: float
    sd: float | None

    @classmethod
    def of(cls, values: list[float | None]) -> "Spread | None":
        if not (known := [value for value in values if value is not None]):
            return None
        return cls(float(np.mean(known)), float(np.std(known, ddof=1)) if known[1:] else None)


@dataclass(frozen=True)
class PaperCheck:
    figure: float  # the paper's test error
    low: float  # of the interval that its test set allows
    high: float
    gap: float  # our mean minus its figure
    rank: int  # of its figure among our splits', from the lowest


@dataclass(frozen=True, eq=False)
class Row:
    dataset: dict[str, Any]
    method: dict[str, Any]
    done: dict[int, Record]  # by repeat
    failed: list[Record]
    first: "Row | None"  # the method that this one is paired against

    @property
    def status(self) -> str:
        if self.failed:
            return "failed"
        if len(self.done) == self.dataset["repeats"]:
            return "ok"
        return "partial" if self.done else "not run"

    @property
    def metric_name(self) -> str:
        return self.dataset["metric"] or "error"

    @property
    def metric(self) -> Metric:
        return METRICS[self.metric_name]

    @property
    def paper(self) -> dict[str, float] | None:
        return self.method["paper"]

    def spread(self, key: str) -> Spread | None:
        return Spread.of([record[key] for record in self.done.values()])

    @cached_property
    def n_support(self) -> int | None:
        return self.median("n_support")

    def median(self, key: str) -> int | None:
        counts = [record[key] for record in self.done.values() if record.get(key) is not None]
        return median_low(counts) if counts else None

    @cached_property
    def chosen(self) -> dict[str, Any]:
        """For each swept setting a value on its grid: the lower median, or else the commonest."""
        typical = {}
        for name in self.method["sweep"] if self.done else ():
            values = [record["chosen"].get(name) for record in self.done.values()]
            if numeric(values):
                typical[name] = median_low(values)
            else:
                typical[name] = json.loads(Counter(map(json.dumps, values)).most_common(1)[0][0])
        return typical

    @property
    def edges(self) -> dict[str, Any]:
        """The settings for which most splits chose one end of the grid, with that end."""
        found = {}
        for name, grid in self.method["sweep"].items():
            if len(grid) > 2 and numeric(grid) and len(self.done) > 1:
                chosen = [record["chosen"].get(name) for record in self.done.values()]
                for end in (min(grid), max(grid)):
                    if 2 * chosen.count(end) > len(chosen):
                        found[name] = end
        return found

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's, for the error of a single split."""
        if len(self.done) != 1 or self.metric_name != "error":
            return None
        (record,) = self.done.values()
        return wilson(min(max(record["test"], 0), 1), record["n_test"])

    @cached_property
    def against_paper(self) -> PaperCheck | None:
        """The interval is the paper's own sampling error, which a poor method cannot widen."""
        figure = (paper := self.paper or {}).get("test_error", -1)
        errors = np.array([record["test"] for record in self.done.values()])
        if (
            self.dataset["stand_in"]
            or self.metric_name != "error"
            or not (self.done and 0 <= figure <= 1)
        ):
            return None
        rows = max(paper.get("n_test") or next(iter(self.done.values()))["n_test"], 1)
        rank = 1 + int((errors < figure).sum())
        return PaperCheck(figure, *wilson(figure, rows), float(errors.mean()) - figure, rank)

    @property
    def reproduces_paper(self) -> bool | None:
        own = self.against_paper
        return own.low <= own.figure + own.gap <= own.high if own else None

    @property
    def pairs(self) -> list[tuple[Record, Record]]:
        theirs = self.first.done if self.first else {}
        return [(ours, theirs[repeat]) for repeat, ours in self.done.items() if repeat in theirs]

    @property
    def outcomes(self) -> tuple[int, int, int]:
        """The splits that this method won, tied and lost against the first."""
        return outcomes(self.metric.sign * self._differences)

    @property
    def _differences(self) -> Array:
        return np.array([ours["test"] - theirs["test"] for ours, theirs in self.pairs])

    @cached_property
    def difference(self) -> Difference | None:
        """This method's test score minus the first's."""
        if not (pairs := self.pairs):
            return None
        differences = self._differences
        comparisons, (ours, theirs) = len(self.dataset["methods"]) - 1, pairs[0]
        # Repeats on one test set say nothing of how other test rows would go.
        if len(pairs) > 1 and not self.dataset["same_test_rows"]:
            sizes = [(a["n_test"], min(a["n_train"], b["n_train"])) for a, b in pairs]
            return over_splits(differences, np.divide(*np.sum(sizes, axis=0)), comparisons)
        mean = float(differences.mean())
        if 0 < len(ours.get("wrong", "")) == len(theirs.get("wrong", "")):
            wrong = [
                np.unpackbits(np.frombuffer(bytes.fromhex(r["wrong"]), np.uint8)) for r in pairs[0]
            ]
            test = mcnemar(wrong[0], wrong[1], ours["n_test"], comparisons)
            return replace(test, mean=mean, significant=test.significant and test.mean * mean > 0)
        return Difference(mean)

    @property
    def better(self) -> "Row | None":
        if not (self.difference and self.difference.significant):
            return None
        return self if self.difference.mean * self.metric.sign < 0 else self.first

    @property
    def fewer_supports(self) -> dict[str, Any] | None:
        """The median of the first method's count over this one's, and how often ours is lower."""
        counts = [(ours["n_support"], theirs["n_support"]) for ours, theirs in self.pairs]
        if any(None in pair for pair in counts) or all(ours == theirs for ours, theirs in counts):
            return None
        ratio = float(np.median([theirs / max(ours, 1) for ours, theirs in counts]))
        return {"ratio": ratio, "splits": sum(ours < theirs for ours, theirs in counts)}

    @property
    def timing(self) -> dict[str, float | None]:
        fit = self.spread("fit_seconds")
        per_row = Spread.of([r["predict_seconds"] / r["n_test"] for r in self.done.values()])
        return {
            "fit_seconds": fit.mean if fit else None,
            "predict_seconds_per_row": per_row.mean if per_row else None,
        }


@dataclass(frozen=True)
class View:
    """What the reader asked to see."""

    times: bool = False  # which differ from run to run
    baseline: str | None = None  # the method that the others are paired against
    only: tuple[str, ...] = ()  # datasets
    table: str | None = None  # one alone
    caption: str | None = None
    label: str | None = None
    plot: str = "supports"
    width: float | None = None  # of a plot, in inches


@dataclass(frozen=True)
class Summary:
    title: str | None
    versions: dict[str, str]
    groups: list[list[Row]]  # one for each dataset
    view: View

    @property
    def rows(self) -> list[Row]:
        return [row for group in self.groups for row in group]


def summarize(results: Results, view: View) -> Summary:
    by_series: dict[str, list[Record]] = {}
    for key, record in results.records.items():
        by_series.setdefault(key.rpartition("-")[0], []).append(record)
    groups = []
    for dataset in _chosen(results.manifest["datasets"], view):
        group: list[Row] = []
        for method in sorted(dataset["methods"], key=lambda own: own["name"] != view.baseline):
            asked = [
                r for r in by_series.get(method["key"], []) if r["repeat"] < dataset["repeats"]
            ]
            asked.sort(key=lambda record: record["repeat"])
            done = {record["repeat"]: record for record in asked if record["status"] == "ok"}
            failed = [record for record in asked if record["status"] == "failed"]
            group.append(Row(dataset, method, done, failed, group[0] if group else None))
        groups += [group] * bool(group)
    return Summary(results.manifest["title"], results.manifest["versions"], groups, view)


def _chosen(datasets: list[dict[str, Any]], view: View) -> list[dict[str, Any]]:
    names = [(own.get("sweep") or own)["name"] for own in datasets]
    for name in set(view.only) - set(names):
        raise unknown("dataset", name, dict.fromkeys(names))
    datasets = [own for own, name in zip(datasets, names) if name in (view.only or names)]
    methods = dict.fromkeys(method["name"] for own in datasets for method in own["methods"])
    if view.baseline is not None and view.baseline not in methods:
        raise unknown("method", view.baseline, methods)
    return datasets


def numeric(values: list[Any]) -> bool:
    return all(type(value) in (int, float) and abs(value) < 1e150 for value in values)
