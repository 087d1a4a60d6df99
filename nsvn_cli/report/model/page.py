"""`nsvn inspect` as one self-contained page."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from nsvn_cli.predictor.card import Assessment, Card
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.predictor.profiles import Profile
from nsvn_cli.report.figures import COLOURS, inline, log_x, templates
from nsvn_cli.report.model.sections import inspected
from nsvn_cli.tables.columns import Category, Column

_MOST_LEVELS = 10


def page(predictor: Predictor, title: str) -> str:
    card, plots = predictor.card, []
    if card and any(own.effects for own in card.profiles):
        caption = (
            "How far a column moves the prediction from its usual value, on average "
            "over the training rows. All are on one scale, and the least important are left out."
        )
        plots.append(("Each column's effect", caption, inline(partial(_effects, predictor, card))))
    if card and card.assessment and card.assessment.calibration:
        caption = (
            "The measured rows, in runs by their prediction. On the dashed line, "
            "predictions come true as often as they say."
        )
        caption = (
            caption
            if predictor.classes is not None
            else "The measured rows, in runs by their prediction."
        )
        plots.append(
            ("Calibration", caption, inline(partial(_calibration, predictor, card.assessment)))
        )
    if card and card.curve:
        caption = (
            "The sizes that the fit tried, on its own held-out rows. "
            "A taught model's figure is an estimate."
        )
        plots.append(("Loss against size", caption, inline(partial(_sizes, predictor, card))))
    return (
        templates()
        .get_template("model/page.jinja")
        .render(title=title, sections=inspected(predictor), plots=plots)
    )


def _effects(predictor: Predictor, card: Card) -> Figure:
    drawn = [pair for pair in zip(predictor.encoder.columns, card.profiles) if pair[1].effects]
    drawn.sort(key=lambda pair: -pair[1].importance)
    across, labels = min(len(drawn), 3), getattr(predictor.schema.target, "values", ())
    figure = Figure(
        (3.2 * across + 0.4, 2.3 * -(-len(drawn) // across) + 0.4), layout="constrained"
    )
    panels = figure.subplots(-(-len(drawn) // across), across, sharey=True, squeeze=False)
    point = predictor.operating_point()
    sign = 1 if not point or predictor.network.decision.positive else -1
    for axes, (column, profile) in zip(panels.flat, drawn):
        _effect(axes, column, profile, sign)
    for axes in panels.flat[len(drawn) :]:
        axes.set_visible(False)
    for axes in panels[:, 0]:
        axes.set_ylabel(
            f"log-odds of {_short(point['positive'])}"
            if point
            else "log-odds"
            if labels
            else "effect"
        )
    if len(labels) > 2:
        lines = panels[0, 0].lines[:-1]
        figure.legend(
            lines,
            [f" {_short(own)}" for own in labels[: len(lines)]],
            loc="outside upper center",
            ncols=5,
            frameon=False,
        )
    return figure


def _effect(axes: Axes, column: Column, profile: Profile, sign: int) -> None:
    x, effects, style = np.array(profile.at), sign * np.array(profile.effects), "-"
    if isinstance(column, Category):
        names = [_short(column.values[int(code)] or "(empty)") for code in x[:_MOST_LEVELS]]
        x, effects, style = np.arange(len(names)), effects[:, :_MOST_LEVELS], ""
        axes.set_xticks(x, names, rotation=35, ha="right", rotation_mode="anchor")
        axes.margins(x=0.1)
    elif column.kind == "date":
        x = x.clip(-6e10, 2e11).astype("M8[s]")
        axes.xaxis.set_major_locator(ticks := AutoDateLocator(minticks=2, maxticks=6))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(ticks))
    else:
        axes.locator_params(axis="x", nbins=5)
    for k, own in enumerate(effects):
        colour = COLOURS[(k + 1) % len(COLOURS)]
        axes.plot(
            x,
            own,
            marker="os"[k >= len(COLOURS)],
            linestyle=style,
            markersize=3 if style else 6,
            color=colour,
        )
    axes.axhline(0, color="0.75", linewidth=0.8, zorder=0)
    axes.set_title(f"{_short(column.name, 26)} ({profile.importance:.0%})")


def _calibration(predictor: Predictor, found: Assessment) -> Figure:
    figure = Figure((4.6, 3.6), layout="constrained")
    axes, (said, seen, _) = figure.add_subplot(), np.array(found.calibration).T
    ends = [min(*said, *seen), max(*said, *seen)]
    axes.plot(ends, ends, "--", color="0.6", linewidth=1)
    axes.plot(said, seen, "o-", color=COLOURS[1])
    what = (
        _short(point["positive"])
        if (point := predictor.operating_point())
        else "the likeliest class"
    )
    if predictor.classes is None:
        axes.set(xlabel="mean prediction", ylabel="mean target")
    else:
        axes.set(xlabel=f"predicted probability of {what}", ylabel="observed share")
    return figure


def _sizes(predictor: Predictor, card: Card) -> Figure:
    figure = Figure((4.6, 3.2), layout="constrained")
    axes, (size, loss, error) = figure.add_subplot(), np.array(sorted(card.curve)).T
    regression = predictor.classes is None
    axes.plot(size, error if regression else loss, "o-", color=COLOURS[1])
    axes.axvline(
        predictor.n_bytes_, color=COLOURS[0], linestyle="--", linewidth=1, label="this model"
    )
    log_x(axes)
    axes.set(xlabel="bytes", ylabel=f"held-out {'RMSE' if regression else 'Brier score'}")
    axes.legend(frameon=False)
    return figure


def _short(text: str, most: int = 16) -> str:
    text = "".join(c if c.isprintable() else " " for c in text)
    return text if len(text) <= most else text[: most - 1] + "…"
