"""The tables of docs/trees.md, from the results of benchmark-tables, -confirm, -sizes or -steps.

python benchmarks/tables.py results/benchmark-tables
"""

import sys
from pathlib import Path
from statistics import geometric_mean, mean, median

from tabulate import tabulate

from nsvn_cli.report.summary import View, summarize
from nsvn_cli.runner.results.folder import read_results


def excess(row):
    """Over the first method's loss on the same splits, in %."""
    ours, theirs = (mean(pair[side]["test"] for pair in row.pairs) for side in (0, 1))
    return 100 * (ours / theirs - 1)


def default(groups):
    table = []
    for trees, ours in groups:
        sizes = [row.median("n_bytes") for row in (trees, ours)]
        (their_fit, their_row), (our_fit, our_row) = (row.timing.values() for row in (trees, ours))
        table.append([
            ours.dataset["name"], trees.spread("test").mean, excess(ours), sizes[0] / 1000,
            sizes[1] / 1000, sizes[0] / sizes[1], ours.n_support, our_fit, our_fit / their_fit,
            their_row / our_row,
        ])  # fmt: skip
    _, _, excesses, _, _, smaller, _, _, slower, faster = zip(*table)
    overall = [mean(excesses), None, None, median(smaller), None, None]
    table.append(["**overall**", None, *overall, geometric_mean(slower), geometric_mean(faster)])
    headers = ["table", "LightGBM's loss", "excess, %", "its kB", "our kB", "× smaller", "supports"]
    headers += ["fit s", "× its fit", "× faster to predict"]
    formats = ["", ".4g", "+.1f", ".0f", ".1f", ".1f", ".0f", ".1f", ".1f", ".1f"]
    return tabulate(table, headers, "github", floatfmt=formats)


def budgets(groups):
    groups = [[row for row in group[1:] if row.pairs] for group in groups]
    table = [[group[0].dataset["name"], *map(excess, group)] for group in groups]
    table.append(["**mean**", *map(mean, list(zip(*table))[1:])])
    headers = ["table", *(row.method["name"] for row in groups[0])]
    return tabulate(table, headers, "github", floatfmt="+.1f")


def steps(groups):
    """Each variant against the default, as a mean of the loss and a geometric mean of the
    ratios."""
    table = []
    for rows in list(zip(*groups))[1:]:
        ratios = (
            geometric_mean(
                row.median(key) / group[0].median(key) for row, group in zip(rows, groups)
            )
            for key in ("n_bytes", "n_support")
        )
        table.append([rows[0].method["name"], mean(map(excess, rows)), *ratios])
    headers = ["with", "loss, %", "× bytes", "× supports"]
    return tabulate(table, headers, "github", floatfmt=["", "+.1f", ".2f", ".2f"])


if __name__ == "__main__":
    groups = summarize(read_results(Path(sys.argv[1])), View()).groups
    names = [row.method["name"] for row in groups[0]]
    print((default if len(names) == 2 else steps if names[0] == "default" else budgets)(groups))
