"""What a model file says of itself. It holds no row of data, and nothing that a rerun changes."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

from nsvn_cli.errors import NSVNError
from nsvn_cli.metrics import METRICS
from nsvn_cli.models.network import Network
from nsvn_cli.predictor.profiles import Profile
from nsvn_cli.tables.encoder import Encoder


@dataclass(frozen=True)
class Scores:
    name: str
    rows: int
    scores: dict[str, float]  # by the runner's names
    intervals: dict[str, tuple[float, float]]  # 95%
    bytes: int | None = None


@dataclass(frozen=True)
class Assessment:
    """On rows that the measured fits did not see."""

    where: str
    models: list[Scores]  # ours, then the baselines
    also: dict[str, tuple[Scores, Scores]]  # on other rows: ours, and the constant's
    classes: list[tuple[str, int, float | None, float]]  # label, rows, precision, recall
    calibration: list[tuple[float, float, int]]  # mean predicted, mean observed, rows
    giveaways: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Card:
    fingerprint: str
    rows: int
    settings: dict[str, Any]
    versions: dict[str, str]
    curve: list[tuple[int, float, float]]  # bytes, with the held-out loss and error
    base: list[float]  # the classes' shares, or the mean
    profiles: list[Profile]
    assessment: Assessment | None = None
    agreement: dict[str, float] | None = None  # with the model that it was compressed from

    __pydantic_config__: ClassVar = {"allow_inf_nan": False}

    def text(self) -> str:
        return json.dumps(asdict(self), separators=(",", ":"))


def read_card(text: str, network: Network, encoder: Encoder) -> Card:
    from pydantic import TypeAdapter

    try:
        card = TypeAdapter(Card).validate_json(text)
        _require_fit(card, network, encoder)
    except ValueError as error:
        raise NSVNError("the model's description of itself is damaged") from error
    return card


def _require_fit(card: Card, network: Network, encoder: Encoder) -> None:
    found, outputs, classes = card.assessment, len(network.bias), network.decision.classes
    scored = (
        [*found.models, *(own for pair in found.also.values() for own in pair)] if found else []
    )
    first = "rmse" if classes is None else "error"
    if not (
        all(p.fits(c, outputs) for p, c in zip(card.profiles, encoder.columns, strict=True))
        and all(
            first in own.scores and own.scores.keys() == own.intervals.keys() <= METRICS.keys()
            for own in scored
        )
        and (found is None or found.models)
        and len(card.base) == (1 if classes is None else len(classes))
        and min([card.rows, *(size for size, _, _ in card.curve)]) > 0
    ):
        raise ValueError("it does not fit the model")
