"""The report as grids of plain text and notes. Each format escapes and draws them its own way."""

import json
import math
from dataclasses import dataclass
from typing import Any

from nsvn_cli.report.summary import Row, Spread, Summary

PAPER = "paper"


class Aside(str):
    """A cell that is ours rather than a name, and is set in italics."""


@dataclass(frozen=True)
class Grid:
    caption: str
    headers: list[str]
    rows: list[list[str]]
    right: frozenset[int] = frozenset()  # the columns that are aligned right


def grids(summary: Summary) -> list[Grid]:
    """The results, and then the comparisons if there are any."""
    if not summary.groups:
        return []
    names = {tuple((row.method["name"], *row.method["sweep"]) for row in g) for g in summary.groups}
    metrics = {row.metric_name for row in summary.rows if row.done}
    side_by_side = len(names) == 1 and len(summary.groups[0]) <= 2 and len(metrics) <= 1
    first = _wide(summary) if side_by_side and not summary.times else _long(summary)
    return [first, _comparisons(summary)] if any(r.difference for r in summary.rows) else [first]


def setting(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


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
        theirs: list[str] = [Aside(PAPER)]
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
    headers = ["Dataset", "Method", "Chosen", "SVs", "Bytes", "Test", "val+test", "Fit s", "µs/row"]
    rows = []
    for row in summary.rows:
        chosen = ", ".join(f"{name}={setting(value)}" for name, value in row.chosen.items())
        fit, per_row = row.timing.values() if summary.times else (None, None)
        times = [_digits(fit), _digits(per_row * 1e6)] if fit and per_row else ["", ""]
        sizes = [_blank_or(row.median(key)) for key in ("n_support", "n_bytes")]
        name = "" if row.first else dataset_title(row)
        rows.append([name, row.method["title"], chosen, *sizes, *_scores(row), *times])
        if row.paper:
            count = _blank_or(row.paper.get("n_support"))
            rows.append(["", Aside(PAPER), "", count, "", *_paper_scores(row), "", ""])
    return _without_empty_columns(
        Grid(_caption(summary), headers, rows), right={"SVs", "Bytes", "Fit s", "µs/row"}
    )


def _comparisons(summary: Summary) -> Grid:
    compared = [row for row in summary.rows if row.difference and row.first]
    names = [
        f"{row.method['title']} − {row.first.method['title']}" for row in compared if row.first
    ]
    one_pair = len(set(names)) == 1
    rows, last = [], None
    for row, name in zip(compared, names):
        fewer = row.fewer_supports
        rows.append([
            dataset_title(row) if row.dataset is not last else "",
            "" if one_pair else name,
            _difference(row),
            row.better.method["title"] if row.better else "unclear",
            f"{fewer['ratio']:.1f}×, in {fewer['splits']}/{len(row.pairs)} splits" if fewer else "",
            _against_paper(row),
        ])  # fmt: skip
        last = row.dataset
    headers = ["Dataset", "Methods", names[0] if one_pair else "Difference", "Better"]
    headers += ["Fewer supports", "Paper's test errors"]

    tests = []
    if any(row.difference and row.difference.half_width is not None for row in compared):
        tests.append("± the 95% interval, corrected for overlapping splits (Nadeau and Bengio)")
    if any(row.difference and row.difference.p is not None for row in compared):
        tests.append("with the exact McNemar test on the first split")
    caption = " ".join(["Paired difference on the test rows", "; or ".join(tests)]).strip() + "."
    if (most := max(len(group) for group in summary.groups) - 1) > 1:
        caption += f" Bonferroni-adjusted for the comparisons on each dataset (up to {most})."
    else:
        caption += " Each dataset is one comparison, so nothing is adjusted."
    caption += ' "Unclear" does not mean equal.'
    return _without_empty_columns(Grid(caption, headers, rows), right=set())


def dataset_title(row: Row) -> str:
    return row.dataset["title"] + (
        " (stand-in)" if row.dataset["stand_in"] and not row.dataset["skipped"] else ""
    )


def _caption(summary: Summary) -> str:
    measured = [group[0] for group in summary.groups if any(row.done for row in group)]
    units: dict[str, list[str]] = {}
    for row in measured:
        unit = row.metric.title + " in %" * row.metric.percent
        units.setdefault(unit, []).append(row.dataset["title"])
    what = next(iter(units), "error in %")
    if len(units) > 1:
        what = " or ".join(f"{unit} ({', '.join(names)})" for unit, names in units.items())
    repeats = sorted({row.dataset["repeats"] for row in summary.rows})
    if repeats == [1]:
        how = "on one split" + ", with Wilson's 95% interval" * any(
            r.interval for r in summary.rows
        )
    else:
        splits = " or ".join(map(str, repeats))
        how = f"as mean ± deviation over {splits} splits, with median settings and counts"
    optimistic = " val+test includes the rows that made the choice, so it is optimistic."
    return f"Test {what}, {how}." + optimistic * any(
        row.spread("valid_test") for row in summary.rows
    )


def _scores(row: Row) -> list[str]:
    test = _spread(row, row.spread("test")) or row.status
    if row.interval:
        test += " ({}–{})".format(*(_score(row, end) for end in row.interval))
    if row.done and row.status != "ok":
        test += " (partial)"
    return [test, _spread(row, row.spread("valid_test"))]


def _paper_scores(row: Row) -> list[str]:
    figures = [
        (row.paper or {}).get(f"{part}_{row.metric_name}") for part in ("test", "valid_test")
    ]
    return ["" if figure is None else _score(row, figure) for figure in figures]


def _spread(row: Row, spread: Spread | None) -> str:
    if spread is None:
        return ""
    return _score(row, spread.mean) + ("" if spread.sd is None else f" ± {_score(row, spread.sd)}")


def _difference(row: Row) -> str:
    assert row.difference
    mean, half_width, p = row.difference.mean, row.difference.half_width, row.difference.p
    size = _score(row, abs(mean))
    text = ("−" if mean < 0 and float(size) else "+") + size
    if half_width is not None:
        return f"{text} ± {_score(row, half_width)}"
    return text if p is None else f"{text}, p {'< 0.001' if p < 0.001 else f'= {p:.2g}'}"


def _against_paper(row: Row) -> str:
    checked = {r.method["title"]: r.reproduces_paper for r in (row.first, row) if r}
    if outside := [name for name, within in checked.items() if within is False]:
        return f"{'both' if outside[1:] else outside[0]} outside our spread"
    return "within our spread" if any(checked.values()) else ""


def _score(row: Row, value: float) -> str:
    """To as many decimals as the dataset's scores need, the same for every method."""
    scale = (row.first or row).spread("test") or row.spread("test")
    size = abs(scale.mean) if scale else 0
    if row.metric.percent:
        return f"{100 * value:.{2 if scale and size < 0.02 else 1}f}"
    return f"{value:.{max(0, 2 - math.floor(math.log10(size))) if size > 1e-12 else 3}f}"


def _digits(value: float) -> str:
    return f"{value:.0f}" if value >= 10 else f"{value:.2g}"


def _blank_or(value: Any) -> str:
    return "" if value is None else setting(value)


def _without_empty_columns(grid: Grid, right: set[str]) -> Grid:
    kept = [j for j in range(len(grid.headers)) if any(row[j] for row in grid.rows)]
    headers = [grid.headers[j] for j in kept]
    aligned = frozenset(j for j, header in enumerate(headers) if header in right)
    return Grid(grid.caption, headers, [[row[j] for j in kept] for row in grid.rows], aligned)
