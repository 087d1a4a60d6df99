"""The plots across datasets: along a dataset's own sweep, and the methods' ranks."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from nsvn_cli.report.cells import p_value, setting
from nsvn_cli.report.figures import log_x
from nsvn_cli.report.panels import NothingToPlot, label, panels, styles, unit, with_legend
from nsvn_cli.report.ranks import ranks
from nsvn_cli.report.summary import Row, Summary, numeric


def curves(summary: Summary) -> Figure:
    """Test score along a dataset's last swept setting: over `train_rows`, the learning curve."""
    drawn: dict[tuple[str, str], dict[str, list[Row]]] = {}
    for row in summary.rows:
        if (sweep := row.dataset.get("sweep")) and row.done:
            *others, (name, _) = sweep["point"].items()
            title = ", ".join([sweep["title"], *(f"{k}={setting(v)}" for k, v in others)])
            drawn.setdefault((title, name), {}).setdefault(row.method["title"], []).append(row)
    figure, every = panels(summary, len(drawn), "no finished dataset has a sweep")
    style = styles(summary)
    for axes, ((title, name), methods) in zip(every, drawn.items()):
        for method, rows in methods.items():
            values = [row.dataset["sweep"]["point"][name] for row in rows]
            x = np.array(values if numeric(values) else list(map(setting, values)))
            order = x.argsort() if numeric(values) else np.arange(len(x))
            spreads = [(own.mean, own.sd or 0) for row in rows if (own := row.spread("test"))]
            mean, sd = unit(rows[0]) * np.array(spreads)[order].T
            colour, marker = style[method]
            axes.plot(x[order], mean, color=colour, marker=marker, markersize=4)
            axes.fill_between(x[order], mean - sd, mean + sd, color=colour, alpha=0.13, linewidth=0)
        if numeric(values) and 0 < 8 * min(values) <= max(values):
            log_x(axes)
        axes.set(title=title, xlabel=name, ylabel=f"test {label(rows[0])}")
    legend = {
        k: Line2D([], [], color=colour, marker=marker) for k, (colour, marker) in style.items()
    }
    return with_legend(figure, legend)


def critical_difference(summary: Summary) -> Figure:
    """Mean ranks on one axis. A bar joins the methods that the tests do not tell apart."""
    if not (own := ranks(summary)):
        raise NothingToPlot("there is nothing to plot: ranks need two methods on two datasets")
    count, cliques, rank = len(own.mean_rank), own.cliques, own.mean_rank
    half, first = (count + 1) // 2, 0.5 * len(cliques) + 1
    figure = Figure((summary.view.width or 6, 0.95 + 0.2 * (first + half)), layout="constrained")
    axes = figure.add_subplot()
    for place, name in enumerate(sorted(rank, key=rank.__getitem__)):
        left = place < half
        x, y = (0.85, first + place) if left else (count + 0.15, first + count - 1 - place)
        axes.plot(
            [rank[name], rank[name], x], [0, y, y], color="0.25", linewidth=0.8, clip_on=False
        )
        text = f" {own.titles[name]} ({rank[name]:.2f}) "
        axes.text(x, y, text, ha="right" if left else "left", va="center")
    for line, ends in enumerate(cliques, 1):
        axes.plot([rank[ends[0]] - 0.02, rank[ends[1]] + 0.02], [0.5 * line] * 2, "k", linewidth=3)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines.top.set(visible=True, bounds=(1, count))
    axes.xaxis.set(ticks_position="top", label_position="top")
    test = "" if own.friedman_p is None else f"\nFriedman's {p_value(own.friedman_p)}"
    axes.set(
        xlim=(0.85, count + 0.15), ylim=(first + half - 0.5, 0), xticks=range(1, count + 1),
        yticks=[], xlabel=f"mean rank on {own.datasets} datasets{test}",
    )  # fmt: skip
    return figure
