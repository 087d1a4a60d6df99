"""A predictor, preprocessing included, as a sum of terms behind one Gaussian layer:

z = Σ terms(row),  scores = exp(−‖z − centres‖²) @ alpha + bias,  then the decision.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.models.embeddings.base import Identity
from nsvn_cli.models.embeddings.curves import Curves
from nsvn_cli.models.kernels.gaussian import RBF, Gaussian
from nsvn_cli.models.network import Network
from nsvn_cli.models.parts import kernel_name
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.tables.columns import Column, Date
from nsvn_cli.tables.encoder import Encoder
from nsvn_cli.targets import Decision

_FAR = 1e15  # spreads from the centre: every kernel value is 0 here, and no square overflows


@dataclass(frozen=True)
class Feature:
    """One number from a column: its value with any gap filled, whether it is a gap, whether it is
    one level of a category, or the sine or cosine of a date's phase in a cycle."""

    column: int
    kind: Literal["value", "gap", "level", "sin", "cos"]
    level: int = 0
    cycle: str = ""


@dataclass(frozen=True, eq=False)
class Line:
    """u = (clip(x) − centre) × factor, then asinh(u) × height if it has one, then − shift."""

    feature: Feature
    low: float
    high: float
    centre: float
    factor: float
    height: float
    shift: float
    weights: Array | None  # z += u × these. With none, u is a dimension of z


@dataclass(frozen=True, eq=False)
class Curve:
    """z += the weights, linear between the knots and flat beyond them."""

    feature: Feature
    knots: Array
    weights: Array


@dataclass(frozen=True, eq=False)
class Lookup:
    """z += the row of a category's level, or nothing for one that is unseen."""

    column: int
    weights: Array


@dataclass(frozen=True, eq=False)
class Program:
    columns: Sequence[Column]
    lines: list[Line]
    curves: list[Curve]
    lookups: list[Lookup]
    centres: Array
    alpha: Array
    bias: Array
    decision: Decision
    labels: tuple[str, ...]  # as typed
    bits: dict[str, int]

    @property
    def single_error(self) -> float:
        """What float32 costs at the centres, in log-odds or in spreads of a regression."""
        some, scores = self.centres[:1000], []
        for dtype in (np.float32, np.float64):
            K = Gaussian()(some.astype(dtype), self.centres.astype(dtype))
            scores.append(
                K @ (self.alpha / (largest := np.abs(self.alpha).max(initial=1e-300))).astype(dtype)
            )
        if not len(some):
            return 0
        regression = self.decision.classes is None
        unit = (
            1 / (np.abs(scores[1]).max() or 1)
            if regression
            else self.decision.logit_scale * largest
        )
        return float(np.abs(scores[0] - scores[1]).max() * unit)


def lowered(predictor: Predictor) -> Program:
    network, encoder = predictor.network, predictor.encoder
    if not isinstance(network.kernel, Gaussian | RBF):
        name = kernel_name(network.kernel) or type(network.kernel).__name__
        raise NSVNError(f"the {name} kernel cannot be exported: only metric and rbf can")
    labels, centres = getattr(predictor.schema.target, "values", ()), network.supports.astype(float)
    rest = network.alpha, network.bias, network.decision, labels, network.bits
    if not len(centres):
        return Program(encoder.columns, [], [], [], centres, *rest)

    features, embedding = _features(encoder), network.embedding
    low, high, centre, factor, height, shift = _scales(encoder, network, features)
    weights = None if isinstance(embedding, Identity) else embedding.weights.astype(float)
    if isinstance(network.kernel, RBF):  # from the first support, so that nothing cancels
        root = float(network.kernel.gamma) ** 0.5
        centre += np.divide(centres[0], factor, out=np.zeros(len(factor)), where=factor != 0)
        factor, centres = factor * root, (centres - centres[0]) * root
    reach = np.divide(_FAR, factor, out=np.zeros(len(factor)), where=factor > 1e-290)
    low, high = np.fmax(low, centre - reach), np.fmin(high, centre + reach)

    lines, curves, lookups = [], [], []
    if weights is None:
        rows: list = [None] * len(features)
    else:
        sizes = np.bincount(embedding.owner, minlength=encoder.width)
        rows = np.split(weights, np.cumsum(sizes)[:-1])
        coded = zip(encoder.layout.categories.tolist(), rows[len(features) :])
        lookups = [Lookup(column, own) for column, own in coded if own.any()]
    for j, (feature, own) in enumerate(zip(features, rows)):
        if not isinstance(embedding, Curves):
            scales = (float(part[j]) for part in (low, high, centre, factor, height, shift))
            lines.append(Line(feature, *scales, None if own is None else own[0]))  # type: ignore[call-arg, arg-type]
        elif len(own):
            knots = embedding.knots[embedding.owner[: len(embedding.knots)] == j].astype(float)
            curves.append(Curve(feature, centre[j] + knots / factor[j], own))
    return Program(encoder.columns, lines, curves, lookups, centres, *rest)


def _features(encoder: Encoder) -> list[Feature]:
    """In the order of the encoder's matrix, without the codes that end it."""
    own, columns = encoder.layout, encoder.columns
    values = own.quantities.tolist()
    levels = () if encoder.lookup else zip(own.owner.tolist(), own.level.astype(int).tolist())
    cycles = [(j, name) for j in values for name in getattr(columns[j], "cycles", ())]
    return [
        *(Feature(j, "value") for j in values),
        *(Feature(values[j], "gap") for j in own.flagged),
        *(Feature(j, "level", level) for j, level in levels),
        *(Feature(j, "sin", cycle=name) for j, name in cycles),
        *(Feature(j, "cos", cycle=name) for j, name in cycles),
    ]


def _scales(encoder: Encoder, network: Network, features: list[Feature]) -> Array:
    """A `Line`'s six numbers for each feature. A model has a scaling or is standardised, not
    both."""
    found = np.tile([[-np.inf], [np.inf], [0], [1], [0], [0]], encoder.width)
    if (own := network.scaling) is not None:
        found[[0, 1, 2, 3, 5]] = own.low, own.high, own.centre, own.factor, own.shift
        found[4, own.heavy_tailed] = own.height
    elif encoder.centre is not None:
        found[2], found[3] = encoder.centre, encoder.factor
    for j, feature in enumerate(features):
        if feature.kind == "value" and isinstance(column := encoder.columns[feature.column], Date):
            found[:2, j] = found[:2, j].clip(column.low, column.high)
    return found[:, : len(features)]
