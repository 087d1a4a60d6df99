"""The report's grids, and the first of them: the results."""

from dataclasses import replace
from typing import Any

from nsvn_cli.errors import NSVNError
from nsvn_cli.report import verdicts
from nsvn_cli.report.cells import Aside, Grid, dataset_title, measure, score, setting, spread
from nsvn_cli.report.ranks import ranks
from nsvn_cli.report.summary import Row, Summary

_RANKED_DATASETS = 3  # from here on, ranks are shown unasked


def grids(summary: Summary) -> list[Grid]:
    """The one that was asked for, or all that have something to show."""
    if not summary.groups:
        return []
    view = summary.view
    names = {tuple((row.method["name"], *row.method["sweep"]) for row in g) for g in summary.groups}
    metrics = {row.metric_name for row in summary.rows if row.done}
    side_by_side = len(names) == 1 and len(summary.groups[0]) <= 2 and len(metrics) <= 1
    ranked = None
    if view.table or not any(row.paper for row in summary.rows):
        ranked = ranks(summary, 2 if view.table else _RANKED_DATASETS)
    found = {
        "results": _wide(summary) if side_by_side and not view.times else _long(summary),
        "comparisons": verdicts.comparisons(summary),
        "paper": verdicts.against_paper(summary),
        "ranks": verdicts.mean_ranks(ranked) if ranked else None,
        "pairs": verdicts.pairs(ranked) if ranked else None,
    }
    if not view.table:
        return list(filter(None, found.values()))
    if not (grid := found[view.table]):
        others = ", ".join(name for name in found if found[name])
        raise NSVNError(f"this run has no {view.table} table. It has: {others}")
    return [replace(grid, caption=view.caption or grid.caption)]


def _wide(summary: Summary) -> Grid:
    """The paper's layout: the methods side by side, with its figures under each row."""
    headers, right = ["Dataset"], set()
    rows: list[list[str]] = []
    counted = [
        any(g[i].n_support is not None for g in summary.groups)
        for i in range(len(summary.groups[0]))
    ]
    joined = any(row.spread("valid_test") for row in summary.rows)

    def leading(row: Row, position: int) -> list[str]:
        """The last swept setting and the count of supports, which for m are one and the same."""
        swept = list(row.method["sweep"])[-1:]
        return swept + ["SVs"] * (counted[position] and swept != ["m"])

    for position, row in enumerate(summary.groups[0]):
        right |= set(range(len(headers), len(headers) + len(leading(row, position))))
        headers += [*leading(row, position), f"{row.method['title']} test", *["val+test"] * joined]
    for group in summary.groups:
        ours = [dataset_title(group[0])]
        theirs: list[str] = [_paper(group[0])]
        for position, row in enumerate(group):
            for name in leading(row, position):
                count = name in ("m", "SVs")
                ours.append(_blank_or(row.n_support if count else row.chosen.get(name)))
                theirs.append(_blank_or((row.paper or {}).get("n_support" if count else name)))
            ours += _scores(row)[: 1 + joined]
            theirs += _paper_scores(row)[: 1 + joined]
        rows += [ours, theirs] if any(theirs[1:]) else [ours]
    return Grid(_caption(summary), headers, rows, frozenset(right))


def _long(summary: Summary) -> Grid:
    headers = [
        "Dataset",
        "Method",
        "Chosen",
        "SVs",
        "Bytes",
        "Fit calls",
        "Test",
        "val+test",
        "Fit s",
        "µs/row",
    ]
    rows = []
    for row in summary.rows:
        chosen = ", ".join(f"{name}={setting(value)}" for name, value in row.chosen.items())
        fit, per_row = row.timing.values() if summary.view.times else (None, None)
        times = [_digits(fit), _digits(per_row * 1e6)] if fit and per_row else ["", ""]
        sizes = [_blank_or(row.median(key)) for key in ("n_support", "n_bytes", "n_calls")]
        name = "" if row.first else dataset_title(row)
        rows.append([name, row.method["title"], chosen, *sizes, *_scores(row), *times])
        if row.paper:
            count = _blank_or(row.paper.get("n_support"))
            rows.append(["", _paper(row), "", count, "", "", *_paper_scores(row), "", ""])
    right = {"SVs", "Bytes", "Fit calls", "Fit s", "µs/row"}
    return Grid(_caption(summary), headers, rows).without_empty_columns(right)


def _paper(row: Row) -> Aside:
    return Aside("paper, other data" if row.dataset["stand_in"] else "paper")


def _caption(summary: Summary) -> str:
    rows, caption = summary.rows, f"Test {measure(summary.rows)}"
    if any(row.dataset["repeats"] > 1 for row in rows):
        caption += ", with median settings and counts"
    elif any(row.interval for row in rows):
        caption += ", with Wilson's 95% interval"
    optimistic = " val+test includes the rows that made the choice, so it is optimistic."
    return f"{caption}." + optimistic * any(row.spread("valid_test") for row in rows)


def _scores(row: Row) -> list[str]:
    test = spread(row, row.spread("test")) or row.status
    if row.interval:
        wide = row.interval[1] >= max(0.1, row.interval[0] + 0.04)  # whole points are enough
        ends = (f"{100 * end:.0f}" if wide else score(row, end) for end in row.interval)
        test += " ({}–{})".format(*ends)
    if row.done and row.status != "ok":
        test += " (partial)"
    return [test, spread(row, row.spread("valid_test"))]


def _paper_scores(row: Row) -> list[str]:
    figures = [
        (row.paper or {}).get(f"{part}_{row.metric_name}") for part in ("test", "valid_test")
    ]
    return ["" if figure is None else score(row, figure) for figure in figures]


def _digits(value: float) -> str:
    return f"{value:.0f}" if value >= 10 else f"{value:.2g}"


def _blank_or(value: Any) -> str:
    return "" if value is None else setting(value)
