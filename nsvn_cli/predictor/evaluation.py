"""`nsvn evaluate`: a saved model on labelled rows, a block at a time."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from nsvn_cli.errors import NSVNError, at, listing
from nsvn_cli.predictor.card import Card
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.predictor.stream import Reading
from nsvn_cli.predictor.tally import Tally, constant_name
from nsvn_cli.tables.raw import ReadOptions
from nsvn_cli.tables.roles import weights_in
from nsvn_cli.targets import Decision


def evaluation(predictor: Predictor, source: Path, options: ReadOptions) -> dict[str, Any]:
    """As the command's JSON has it."""
    predictor, card = _with_target(predictor, options.target), predictor.card
    decision, columns = predictor.network.decision, predictor.encoder.columns
    profiles = list(zip(card.profiles, columns)) if card else []
    reading, ours, constant = (
        Reading(predictor),
        Tally(decision),
        Tally(Decision(decision.classes, positive=decision.positive)),
    )
    counts = [np.zeros(len(profile.shares), int) for profile, _ in profiles]
    weight, weighted = card and card.settings.get("weight"), False

    for block, table, target in reading.blocks(source, options):
        if target is None:
            raise NSVNError(
                f"{source}: the target column {reading.target.name!r} "
                "is missing: name it with --target"
            )
        with at(source):
            y, weights = (
                reading.truth(target, block, table),
                weights_in(block, str(weight) if weight else None, reading.rows),
            )
        for seen, (profile, column), values in zip(counts, profiles, table.values.T):
            seen += profile.counts(column, values)
        if (known := ~np.isnan(y)).any():
            weights, weighted = None if weights is None else weights[known], weights is not None
            ours.add(y[known], predictor.scores(table)[known], weights)
            if card:
                constant.add(y[known], np.tile(_base_scores(card), (known.sum(), 1)), weights)
    if not ours.rows:
        raise NSVNError(f"{source} has no row with a target")
    if reading.labels and not ours.confusion[:-1].any():
        raise NSVNError(
            f"{source}: none of its labels occurs in training: "
            f"{listing(sorted(reading.new_labels))}"
        )

    drift = {
        column.name: index
        for own, (profile, column) in zip(counts, profiles)
        if column.kind != "date" and (index := profile.drift(own))  # later dates are no news
    }
    own = ours.scores("nsvn", predictor.n_bytes_)
    found = {
        "rows": ours.rows,
        "rows_without_target": reading.rows - ours.rows,
        "weight": weight if weighted else None,
        "scores": own.scores,
        "intervals": own.intervals,
        "baselines": [asdict(constant.scores(constant_name(not reading.labels)))] if card else [],
        "at_training": card.assessment.models[0].scores if card and card.assessment else None,
        "drift": dict(sorted(drift.items(), key=lambda pair: -pair[1])) if card else None,
        "notes": reading.notes(),
    }
    if not reading.labels:
        return found
    cells = ours.confusion[: None if reading.new_labels else -1]
    return found | {
        "labels": reading.labels,
        "confusion": (cells if weighted else cells.astype(int)).tolist(),
        **predictor.operating_point(),
        "thresholds": ours.thresholds(),
    }


def _with_target(predictor: Predictor, name: int | str | None) -> Predictor:
    """The target may have another name in the new file, or have had none."""
    schema = predictor.schema
    assert schema.target
    if name is None and schema.target.name:
        return predictor
    name = "target" if name is None else str(name)
    if any(column.name == name for column in predictor.encoder.columns):
        raise NSVNError(f"{name!r} is an input of the model: name the target with --target")
    names = [own for own in schema.names if own != name or own == schema.target.name]
    names = [name if own == schema.target.name else own for own in names] + [name] * (
        schema.target.name not in names
    )
    return replace(
        predictor, schema=replace(schema, names=names, target=replace(schema.target, name=name))
    )


def _base_scores(card: Card) -> Any:
    if len(card.base) == 1:
        return card.base
    logs = np.log(np.maximum(card.base, 1e-12))
    return np.diff(logs) if len(logs) == 2 else logs
