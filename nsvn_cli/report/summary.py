"""The one table of results that every format is drawn from: a row per dataset and method."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median_low
from typing import Any

import numpy as np

from nsvn_cli.metrics import METRICS, Metric, wilson
from nsvn_cli.report.statistics import Difference, mcnemar, over_splits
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
        return None if self.dataset["stand_in"] else self.method["paper"]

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

    @property
    def reproduces_paper(self) -> bool | None:
        """Whether its one split could be one of ours: within two deviations of our mean."""
        figure, test = (self.paper or {}).get(f"test_{self.metric_name}"), self.spread("test")
        if figure is None or test is None:
            return None
        if test.sd is not None:
            return abs(figure - test.mean) <= 2 * test.sd
        return self.interval and self.interval[0] <= figure <= self.interval[1]

    @property
    def pairs(self) -> list[tuple[Record, Record]]:
        theirs = self.first.done if self.first else {}
        return [(ours, theirs[repeat]) for repeat, ours in self.done.items() if repeat in theirs]

    @cached_property
    def difference(self) -> Difference | None:
        """This method's test score minus the first's."""
        if not (pairs := self.pairs):
            return None
        differences = np.array([ours["test"] - theirs["test"] for ours, theirs in pairs])
        comparisons, (ours, theirs) = len(self.dataset["methods"]) - 1, pairs[0]
        # Repeats on one test set say nothing of how other test rows would go.
        if len(pairs) > 1 and not self.dataset["same_test_rows"]:
            ratio = ours["n_test"] / min(ours["n_train"], theirs["n_train"])
            return over_splits(differences, ratio, comparisons)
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
class Summary:
    title: str | None
    versions: dict[str, str]
    groups: list[list[Row]]  # one for each dataset
    times: bool  # whether tables show the timings, which differ from run to run

    @property
    def rows(self) -> list[Row]:
        return [row for group in self.groups for row in group]


def summarize(results: Results, times: bool = False) -> Summary:
    by_series: dict[str, list[Record]] = {}
    for key, record in results.records.items():
        by_series.setdefault(key.rpartition("-")[0], []).append(record)
    groups = []
    for dataset in results.manifest["datasets"]:
        group: list[Row] = []
        for method in dataset["methods"]:
            asked = [
                r for r in by_series.get(method["key"], []) if r["repeat"] < dataset["repeats"]
            ]
            asked.sort(key=lambda record: record["repeat"])
            done = {record["repeat"]: record for record in asked if record["status"] == "ok"}
            failed = [record for record in asked if record["status"] == "failed"]
            group.append(Row(dataset, method, done, failed, group[0] if group else None))
        groups += [group] * bool(group)
    return Summary(results.manifest["title"], results.manifest["versions"], groups, times)


def numeric(values: list[Any]) -> bool:
    return all(type(value) in (int, float) and abs(value) < 1e150 for value in values)
