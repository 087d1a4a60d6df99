"""How far each column moves a score from that of a typical row.

For a Gaussian kernel these are integrated gradients (Sundararajan, Taly and Yan, 2017), on the
straight path between the two embedded rows. They add up to the difference of the scores.
"""

from dataclasses import replace

import numpy as np

from nsvn_cli.arrays import Array, blocks, thinning
from nsvn_cli.models.kernels.gaussian import RBF, Gaussian
from nsvn_cli.models.network import Network
from nsvn_cli.predictor.profiles import SAMPLE, Profile
from nsvn_cli.tables.encoder import Encoder
from nsvn_cli.tables.table import Table

_POINTS = 6  # of the quadrature along the path
_DRAWN, _DRAWN_OUTPUTS = 24, 10  # the most columns, and classes, whose effects are kept


def contributions(
    network: Network, encoder: Encoder, values: Array, typical: Array, toward: Array
) -> Array:
    """(rows, columns), of the scores weighed by each row of `toward`."""
    if not len(network.supports):
        return np.zeros(values.shape)

    def encoded(values: Array) -> Array:
        return encoder(Table(encoder.columns, values))

    toward = toward * network.decision.logit_scale
    if not isinstance(network.kernel, Gaussian | RBF):  # put the typical value in, column by column
        scores, columns = network.scores(encoded(values)), np.arange(len(typical))
        without = (
            network.scores(encoded(np.where(columns == j, typical, values))) for j in columns
        )
        return np.column_stack([np.vecdot(scores - own, toward) for own in without])

    scale = network.scaling or (lambda X: X)
    embed, origin = network.embedding.bind(network.supports.dtype), scale(encoded(typical[None]))
    factor, start = float(getattr(network.kernel, "gamma", 1)) ** 0.5, embed(origin)
    centres, found = (network.supports - start) * factor, np.empty((len(values), encoder.width))
    for rows in blocks(len(values), len(centres) + encoder.width, cells=2**17):
        X = scale(encoded(values[rows]))
        slope = _mean_slope((embed(X) - start) * factor, centres, toward[rows] @ network.alpha.T)
        found[rows] = network.embedding.attribute(X, origin, slope * factor)
    order = encoder.sources.argsort(kind="stable")
    return np.add.reduceat(found[:, order], np.unique(encoder.sources[order], True)[1], axis=1)


def _mean_slope(Z: Array, centres: Array, alpha: Array) -> Array:
    """Of Σⱼ αⱼ exp(−‖z − cⱼ‖²) on the way from 0 to each row of Z, which has its own α."""
    along, length, far = (
        own.astype(np.float32)
        for own in (
            2 * Z @ centres.T,
            np.vecdot(Z, Z).clip(0, 1e30)[:, None],
            np.vecdot(centres, centres),
        )
    )
    mean, late = np.zeros((2, *along.shape), np.float32)
    points, weights = np.polynomial.legendre.leggauss(_POINTS)
    for t, weight in zip(((points + 1) / 2).tolist(), np.log(weights / 2).tolist()):
        K = t * along
        K -= far
        K -= t * t * length - weight
        mean += np.exp(K.clip(-60, 0, out=K), out=K)
        K *= t
        late += K
    return 2 * ((mean * alpha) @ centres - np.vecdot(late, alpha)[:, None] * Z)


def toward_prediction(network: Network, scores: Array) -> Array:
    """The weights of the value, or of the predicted class's log-odds against the runner-up."""
    if network.decision.classes is None:
        return np.ones_like(scores)
    if scores.shape[1] == 1:
        return 2.0 * network.decision(scores)[:, None] - 1
    order, classes = (-scores).argsort(axis=1, kind="stable"), np.eye(scores.shape[1])
    return classes[order[:, 0]] - classes[order[:, 1]]


def profiled(network: Network, encoder: Encoder, table: Table) -> list[Profile]:
    """Of the training rows, with each column's importance and its mean effect in each bin."""
    columns, outputs = encoder.columns, len(network.bias)
    most = int(np.clip(2**20 // len(columns), 200, SAMPLE))
    values = table[
        np.random.default_rng(0).choice(len(table), min(most, len(table)), False)
    ].described_by(columns)
    profiles = [
        Profile.of(c, own, 20 if len(columns) <= 200 else 4) for c, own in zip(columns, values.T)
    ]
    typical = np.array([own.typical for own in profiles])

    quick = isinstance(network.kernel, Gaussian | RBF)
    values = values[
        thinning(len(values), max(20, (2**17 if quick else 2**13) // max(len(columns), 50)))
    ]
    sides = (np.eye(outputs) - (outputs > 1) / outputs)[:_DRAWN_OUTPUTS]
    moved = np.array(
        [
            contributions(network, encoder, values, typical, np.tile(own, (len(values), 1)))
            for own in sides
        ]
    )
    moved -= moved.mean(axis=1, keepdims=True)
    importance = np.abs(moved).mean(axis=(0, 1))
    importance /= importance.sum() or 1
    for rank, j in enumerate(np.argsort(-importance, kind="stable")):
        profiles[j] = own = replace(profiles[j], importance=round(float(importance[j]), 4))
        if rank < _DRAWN and own.importance > 0.1 / max(len(columns), 20):
            member = own.bins(columns[j], values[:, j])[:, None] == np.arange(len(own.edges)) + 1
            means = moved[:, :, j] @ member / np.maximum(member.sum(axis=0), 1)
            profiles[j] = replace(own, effects=[[float(f"{x:.3g}") for x in row] for row in means])
    return profiles
