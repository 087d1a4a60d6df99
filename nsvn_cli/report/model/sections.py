"""What `nsvn train` and `nsvn inspect` say."""

import json

import numpy as np

from nsvn_cli.errors import listing
from nsvn_cli.predictor.card import Assessment, Card
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.report.model.scores import Grid, Sections, headline, number, score_grid, title_of


def trained(
    predictor: Predictor, notes: tuple[str, ...], left_out: dict[str, str], file: str
) -> Sections:
    card = predictor.card
    assert card
    return {
        "Data": [f"{card.rows:,} rows", *notes],
        "Target": [_target(predictor)],
        "Columns": [*predictor.encoder.describe(left_out, 4)],
        **_measured(predictor, card.assessment),
        "Sizes": _sizes(card, predictor.classes is None),
        "Model": [f"{_model(predictor)}, in {file}"],
    }


def inspected(predictor: Predictor) -> Sections:
    about: Sections = {"Target": [_target(predictor)], "Columns": [*predictor.encoder.describe({})]}
    if (card := predictor.card) is None:
        old = "this file is of format 1, which records no data, settings or scores"
        return about | {"Model": [_model(predictor), old]}
    columns = zip(predictor.encoder.columns, card.profiles)
    ranked = sorted(
        ((own.importance, column.name) for column, own in columns), key=lambda pair: -pair[0]
    )
    shown = [
        [name, f"{share:.1%}", "█" * round(40 * min(share, 1))]
        for share, name in ranked[:20]
        if share > 0
    ]
    unused = [name for share, name in ranked if not share]
    importance: list[str | Grid] = [Grid([["column", "share", ""], *shown])] if shown else []
    if more := len(ranked) - len(shown) - len(unused):
        importance.append(f"and {more:,} more")
    importance += [f"no effect: {listing(unused)}"] * bool(unused)
    agreement = (
        [", ".join(f"{k.replace('_', ' ')} {v:.4g}" for k, v in card.agreement.items())]
        if card.agreement
        else []
    )
    return {
        "Data": [
            f"{predictor.source or 'given in Python'}, {card.rows:,} rows",
            f"fingerprint {card.fingerprint}",
        ],
        **about,
        "Settings": [
            ", ".join(
                f"{k}={v if isinstance(v, str) else json.dumps(v, ensure_ascii=False)}"
                for k, v in card.settings.items()
            )
        ],
        "Versions": [", ".join(f"{name} {version}" for name, version in card.versions.items())],
        **_measured(predictor, card.assessment),
        "Agreement": [*agreement],
        "Sizes": _sizes(card, predictor.classes is None),
        "Model": [_model(predictor)],
        "Importance": importance,
    }


def _target(predictor: Predictor) -> str:
    name, classes = predictor.schema.target and predictor.schema.target.name, predictor.classes
    task = "regression" if classes is None else f"classification, {len(classes)} classes"
    if point := predictor.operating_point():
        task += (
            f"; {point['positive']} is predicted above a probability of {point['threshold']:.3g}"
        )
    return f"{name}: {task}" if name else task


def _model(predictor: Predictor) -> str:
    return f"{predictor.n_bytes_:,} bytes, {len(predictor.network.supports):,} support vectors"


def _measured(predictor: Predictor, found: Assessment | None) -> Sections:
    warnings: list[str | Grid] = []
    if not len(predictor.network.supports):
        warnings.append(
            "the model ignores its inputs: it found no signal, and gives every row the same answer"
        )
    if found is None:
        return {"Scores": ["not measured: use nsvn evaluate"], "Warning": warnings}
    ours = found.models[0]
    metric, lines = next(iter(ours.scores)), list[str | Grid]([f"{headline(ours)} {found.where}"])
    if not warnings and (
        ours.scores.get("r2", 1) <= 0 or ours.intervals.get("roc_auc", [1])[0] <= 0.5
    ):
        warnings.append(f"it shows no clear gain over the {found.models[-1].name}")
    for title, (own, constant) in found.also.items():
        lines.append(
            f"{headline(own)}, {title}; the {constant.name} has "
            f"{number(metric, constant.scores[metric])}"
        )
        if own.intervals[metric][0] > ours.intervals[metric][1]:
            option = "--time" if title.startswith("the latest") else "--group"
            warnings.append(
                f"it does worse on {title}. If new rows will be such, train with {option}"
            )
    if found.giveaways:
        verb = "each give" if found.giveaways[1:] else "alone gives"
        warnings.append(
            f"{listing(found.giveaways)} {verb} the target away. If that is not known "
            "at prediction, use --set columns.NAME=ignore"
        )
    classes = [
        f"{label}: {recall:.1%} of {rows:,}"
        + (
            f", at a precision of {precision:.1%}"
            if precision is not None and len(found.classes) == 2
            else ""
        )
        for label, rows, precision, recall in (
            found.classes
            if len(found.classes) <= 10
            else sorted(found.classes, key=lambda own: own[3])[:10]
        )
    ]
    recall = ["the lowest are " * (len(found.classes) > 10) + "; ".join(classes)] if classes else []
    return {
        title_of(metric): lines,
        "Scores": [score_grid(found.models)],
        "Recall": [*recall],
        "Warning": warnings,
    }


def _sizes(card: Card, regression: bool) -> list[str | Grid]:
    """The last few that were tried and did better than every smaller one."""
    best, found = np.inf, []
    for size, loss, error in sorted(card.curve):
        if loss < best:
            best = loss
            found.append(f"{number('rmse', error) if regression else f'{loss:.3g}'} at {size:,}")
    return (
        [f"held-out {'RMSE' if regression else 'Brier score'} by bytes: {', '.join(found[-4:])}"]
        if found
        else []
    )
