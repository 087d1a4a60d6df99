"""`nsvn inspect`'s JSON: all that a model file knows of itself."""

from dataclasses import asdict
from typing import Any

from nsvn_cli.predictor.predictor import Predictor


def facts(predictor: Predictor) -> dict[str, Any]:
    """What a file of format 1 or a model fitted in Python does not know is None or empty."""
    card, target, network = predictor.card, predictor.schema.target, predictor.network
    assert target
    measured = card and card.assessment
    importance = (
        dict(
            zip(
                (own.name for own in predictor.encoder.columns),
                (p.importance for p in card.profiles),
            )
        )
        if card
        else {}
    )
    return {
        "data": {
            "name": predictor.source,
            "fingerprint": card and card.fingerprint,
            "rows": card and card.rows,
        },
        "target": target.name,
        "task": "regression" if predictor.classes is None else "classification",
        "labels": list(getattr(target, "values", ())),
        **predictor.operating_point(),
        "settings": card.settings if card else {},
        "versions": card.versions if card else {},
        "n_bytes": network.size,
        "n_support": len(network.supports),
        "scores": measured.models[0].scores if measured else {},
        "intervals": measured.models[0].intervals if measured else {},
        "measured_on": measured and f"{measured.models[0].rows} rows {measured.where}",
        "baselines": list(map(asdict, measured.models[1:])) if measured else [],
        "also": {name: asdict(own) for name, (own, _) in measured.also.items()} if measured else {},
        "giveaways": measured.giveaways if measured else [],
        "agreement": card and card.agreement,
        "columns": {own.name: own.kind for own in predictor.encoder.columns},
        "left_out": predictor.encoder.left_out,
        "importance": dict(sorted(importance.items(), key=lambda pair: -pair[1])),
        "curve": [dict(zip(("bytes", "loss", "error"), own)) for own in card.curve] if card else [],
    }
