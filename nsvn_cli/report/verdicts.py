"""The grids that judge: method against method, ours against a paper's, and ranks over datasets."""

from nsvn_cli.report import cells
from nsvn_cli.report.cells import Aside, Grid, dataset_title, p_value, score, signed
from nsvn_cli.report.ranks import Ranks
from nsvn_cli.report.summary import Row, Summary

_OUTCOMES = "Won–tied–lost"


def comparisons(summary: Summary) -> Grid | None:
    compared = [
        (row, row.first, row.difference) for row in summary.rows if row.difference and row.first
    ]
    if not compared:
        return None
    names = [f"{row.method['title']} − {first.method['title']}" for row, first, _ in compared]
    one_pair = len(set(names)) == 1
    rows, last = [], None
    for (row, _, own), name in zip(compared, names):
        text, fewer = signed(row, own.mean), row.fewer_supports
        if own.half_width is not None:
            text += f" ± {score(row, own.half_width)}"
        rows.append([
            dataset_title(row) if row.dataset is not last else "",
            "" if one_pair else name,
            text if own.p is None else f"{text}, {p_value(own.p)}",
            "{}–{}–{}".format(*row.outcomes) if row.pairs[1:] else "",
            row.better.method["title"] if row.better else "unclear",
            f"{fewer['ratio']:.1f}×, in {fewer['splits']}/{len(row.pairs)} splits" if fewer else "",
        ])  # fmt: skip
        last = row.dataset
    headers = ["Dataset", "Methods", names[0] if one_pair else "Difference", _OUTCOMES]

    tests = []
    if any(own.half_width is not None for *_, own in compared):
        tests.append("± the 95% interval, corrected for overlapping splits (Nadeau and Bengio)")
    if any(own.p is not None for *_, own in compared):
        tests.append("with the exact McNemar test on the first split")
    caption = " ".join(["Paired difference on the test rows", "; or ".join(tests)]).strip() + "."
    if (most := max(len(group) for group in summary.groups) - 1) > 1:
        caption += f" Bonferroni-adjusted for the comparisons on each dataset (up to {most})."
    caption += (
        ' "Better" speaks of new data from the same source, and "unclear" does not mean equal.'
    )
    if any(row.pairs[1:] for row, *_ in compared):
        who = compared[0][0].method["title"] if one_pair else "the first named"
        caption += f" The splits that {who} won, tied and lost speak of this dataset."
    return Grid(caption, [*headers, "Better", "Fewer supports"], rows).without_empty_columns()


def against_paper(summary: Summary) -> Grid | None:
    rows, last = [], None
    for row in summary.rows:
        if own := row.against_paper:
            rows.append([
                dataset_title(row) if row.dataset is not last else "",
                row.method["title"],
                score(row, own.figure),
                f"{score(row, own.low)}–{score(row, own.high)}",
                score(row, own.figure + own.gap),
                signed(row, own.gap),
                f"{own.rank} of {len(row.done) + 1}",
                "yes" if row.reproduces_paper else "no",
            ])  # fmt: skip
            last = row.dataset
    caption = (
        "The paper's test error is reproduced if our mean lies "
        "in the 95% interval that the size of "
        "its test set allows (Wilson). Rank is its place among our splits, from the lowest error."
    )
    headers = ["Dataset", "Method", "Paper", "Interval", "Ours", "Gap", "Rank", "Reproduced"]
    return Grid(caption, headers, rows, frozenset([2, 4, 5, 6])) if rows else None


def mean_ranks(ranks: Ranks) -> Grid:
    def cell(row: Row) -> str:
        return cells.spread(row, row.spread("test"))

    rows = [[dataset_title(group[0]), *map(cell, group)] for group in ranks.groups]
    rows.append([Aside("mean rank"), *(f"{rank:.2f}" for rank in ranks.mean_rank.values())])
    caption = f"Test {cells.measure([group[0] for group in ranks.groups])}"
    caption += f", and the mean rank over {ranks.datasets} datasets, where 1 is best."
    if ranks.datasets < len(ranks.groups):
        caption += " Rows with the same data count as one."
    if ranks.friedman_p is not None:
        caption += f" Friedman's test: {p_value(ranks.friedman_p)}."
    return Grid(caption, ["Dataset", *ranks.titles.values()], rows)


def pairs(ranks: Ranks) -> Grid:
    titles = ranks.titles
    rows = [
        [
            f"{titles[own.first]} against {titles[own.second]}",
            f"{own.wins}–{own.ties}–{own.losses}",
            p_value(own.p),
            titles[own.better] if own.better else "unclear",
        ]
        for own in ranks.pairs
    ]
    caption = "Each pair over the datasets, by Wilcoxon's signed-rank test with Holm's correction."
    if 2 ** (1 - ranks.datasets) * len(rows) >= 0.05:
        caption += f" {ranks.datasets} datasets are too few for any pair to differ clearly."
    return Grid(caption, ["Methods", _OUTCOMES, "Wilcoxon", "Better"], rows)
