"""What a run's plots share. Methods differ by marker as well as by colour."""

from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from nsvn_cli.errors import NSVNError
from nsvn_cli.report.figures import COLOURS
from nsvn_cli.report.summary import Row, Summary

_MOST_PANELS, _PANEL_WIDTH = 48, 3.4


class NothingToPlot(NSVNError):
    pass


def panels(summary: Summary, count: int, otherwise: str) -> tuple[Figure, list[Axes]]:
    if not count:
        raise NothingToPlot(f"there is nothing to plot: {otherwise}")
    shown = min(count, _MOST_PANELS)
    width = summary.view.width
    columns = min(shown, 3 if width is None else max(1, int(width / 2.2)))
    columns = 2 if (shown, columns) == (4, 3) else columns
    width, rows = width or max(_PANEL_WIDTH * columns, 5), -(-shown // columns)
    height = min(2.6, 0.77 * width / columns)
    figure = Figure((width, height * rows + 0.5), layout="constrained")
    if shown < count:
        figure.suptitle(f"The first {shown} of {count} panels")
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(shown)]


def styles(summary: Summary) -> dict[str, tuple[str, str]]:
    names = dict.fromkeys(row.method["title"] for row in summary.rows)
    return dict(zip(names, zip(cycle(COLOURS), cycle("osD^vP"))))


def with_legend(figure: Figure, entries: dict[str, Line2D]) -> Figure:
    labels = [f" {name}" for name in entries]  # a label that starts with _ would be hidden
    count = min(
        len(entries), 6, max(1, int(figure.get_figwidth() / (0.7 + 0.065 * max(map(len, labels)))))
    )
    figure.legend(entries.values(), labels, loc="outside lower center", ncols=count, frameon=False)
    return figure


def unit(row: Row) -> int:
    return 100 if row.metric.percent else 1


def label(row: Row) -> str:
    return row.metric.title + " (%)" * row.metric.percent
