"""Methods compared over several datasets (Demšar, 2006; Benavoli, Corani and Mangili, 2016)."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.report.statistics import LEVEL, holm, outcomes
from nsvn_cli.report.summary import Row, Summary

_IN_UNITS = ("rmse", "mae")  # these are compared by their ratios, since each dataset has its own


@dataclass(frozen=True)
class Pair:
    first: str  # the one with the lower mean rank
    second: str
    wins: int  # of the first, over the datasets
    ties: int
    losses: int
    p: float  # Wilcoxon's, with Holm's correction
    better: str | None


@dataclass(frozen=True)
class Ranks:
    groups: list[list[Row]]  # the datasets on which every ranked method is finished
    datasets: int  # those with the same data count as one
    mean_rank: dict[str, float]  # by method
    friedman_p: float | None  # it takes three methods
    pairs: list[Pair]

    @property
    def titles(self) -> dict[str, str]:
        return {row.method["name"]: row.method["title"] for row in self.groups[0]}

    @property
    def cliques(self) -> list[tuple[str, str]]:
        """The ends of each longest run of methods, by rank, in which no two differ clearly."""
        order = sorted(self.mean_rank, key=self.mean_rank.__getitem__)
        apart = {(pair.first, pair.second) for pair in self.pairs if pair.better}
        found, reached = [], 0
        for start in range(len(order)):
            end = start
            while end + 1 < len(order) and apart.isdisjoint(
                combinations(order[start : end + 2], 2)
            ):
                end += 1
            if end > max(start, reached):
                found.append((order[start], order[reached := end]))
        return found


def ranks(summary: Summary, fewest: int = 2) -> Ranks | None:
    """Of the methods that every dataset has. None with fewer than two, or than `fewest`
    datasets."""
    run = [group for group in summary.groups if any(row.done for row in group)]
    by_name = [{row.method["name"]: row for row in group} for group in run]
    names = [name for name in next(iter(by_name), ()) if all(name in own for own in by_name)]
    groups = [[own[name] for name in names] for own in by_name]
    groups = [group for group in groups if all(row.status == "ok" for row in group)]
    by_data: dict[str, list[list[float]]] = {}
    for group in groups if names[1:] else ():
        by_data.setdefault(group[0].dataset["fingerprint"], []).append(list(map(_loss, group)))
    if len(by_data) < fewest:
        return None
    from scipy import stats

    losses = np.array([np.mean(own, axis=0) for own in by_data.values()]).round(12)
    mean_rank = stats.rankdata(losses, axis=1).mean(axis=0)
    friedman = None
    if len(names) > 2:
        friedman = (
            float(stats.friedmanchisquare(*losses.T).pvalue) if np.ptp(losses, 1).any() else 1
        )
    order = list(combinations(mean_rank.argsort(kind="stable"), 2))
    differences = [(losses[:, i] - losses[:, j]).round(12) for i, j in order]
    pairs = []
    for (i, j), own, p in zip(order, differences, holm(list(map(_wilcoxon, differences)))):
        ahead = i if np.sign(own) @ stats.rankdata(np.abs(own)) < 0 else j
        better = names[ahead] if max(p, friedman or 0) < LEVEL else None
        pairs.append(Pair(names[i], names[j], *outcomes(own), p, better))
    return Ranks(groups, len(by_data), dict(zip(names, mean_rank.tolist())), friedman, pairs)


def _loss(row: Row) -> float:
    mean = float(np.mean([record["test"] for record in row.done.values()]))
    return (
        float(np.log(max(mean, 1e-300))) if row.metric_name in _IN_UNITS else row.metric.sign * mean
    )


def _wilcoxon(differences: Array) -> float:
    from scipy.stats import wilcoxon

    return float(wilcoxon(differences[differences != 0]).pvalue) if differences.any() else 1.0
