"""A network with curves, trained to imitate a teacher within a number of bytes."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from nsvn_cli.arrays import thinning
from nsvn_cli.models import tuning
from nsvn_cli.models.embeddings.base import COLUMN_BYTES
from nsvn_cli.models.embeddings.curves import Curves, Ramps
from nsvn_cli.models.embeddings.lookup import marks_size
from nsvn_cli.models.fitting.knots import thinned
from nsvn_cli.models.fitting.teacher import loss_of
from nsvn_cli.models.network import FEWEST_BITS, FIXED_BYTES, Network
from nsvn_cli.models.rows import TrainingSet
from nsvn_cli.models.solvers.descent import Objective, descend
from nsvn_cli.models.supports import shrunk

_BITS = FEWEST_BITS | {"alpha": 16}  # what the shape allows for


@dataclass(frozen=True)
class Shape:
    size: int  # bytes
    dimensions: int
    supports: int

    @classmethod
    def within(cls, size: int, constant: Network, curves: Curves, rank: int, most: int) -> "Shape":
        """The supports get a share of the bytes, and whatever the curves cannot use."""
        outputs, columns = len(constant.bias), len(curves.counts) + len(curves.levels)
        wanted = tuning.DIMENSIONS * size**tuning.DIMENSION_GROWTH
        dimensions = int(np.clip(round(wanted), 1, min(rank, tuning.DIMENSIONS_A_COLUMN * columns)))
        free = size - least_size(constant)  # a further dimension takes 3 of these, at the least
        dimensions = min(dimensions, 1 + free // 3)
        most = min(most, 1 + (free - 3 * (dimensions - 1)) // (dimensions + 2 * outputs))
        knots = np.minimum(curves.counts, tuning.USEFUL_KNOTS).sum()
        fullest = knots * (dimensions + 4) + curves.levels.sum() * dimensions
        share = (
            tuning.SUPPORT_SHARE[constant.decision.classes is None] * outputs**tuning.SHARE_GROWTH
        )
        spare = max(min(share, tuning.MOST_SUPPORT_SHARE) * size, 0.9 * (size - fullest))
        return cls(size, dimensions, int(np.clip(spare // (dimensions + 2 * outputs), 1, most)))


def least_size(constant: Network) -> int:
    """One support, in one dimension, on one straight curve."""
    levels = constant.embedding.levels
    curve = COLUMN_BYTES + max(2 * 5, 2 + marks_size(np.sort(levels)[-1:]))
    return constant.size + FIXED_BYTES + 2 * len(constant.bias) + 1 + curve


def distil(
    constant: Network,
    curves: Curves,
    lessons: TrainingSet,
    shape: Shape,
    strength: float,
    loss: float,
    rng: Generator,
) -> Network:
    """`strength` scales the penalties, and `loss` the harm that dropping supports may do.

    Short descents alternate with dropping what earns least, and a long descent comes last.
    """
    sample = lessons[: tuning.JUDGING_ROWS]  # made-up ones
    curves = _start(curves, shape.dimensions, sample, rng)
    supports = curves(sample.X[rng.choice(len(sample), shape.supports)])
    alpha = np.zeros((len(supports), len(constant.bias)), np.float32)
    network = replace(
        constant, embedding=curves, supports=supports, alpha=alpha, indices=None, bits=_BITS
    )
    steps = tuning.STUDENT_STEPS * shape.size**tuning.STUDENT_STEP_GROWTH

    def trained(network: Network, share: float) -> Network:
        curves: Curves = network.embedding  # type: ignore[assignment]
        rows = replace(lessons, X=curves.positions(lessons.X))
        ramps = Ramps.of(curves, rows.X[thinning(len(rows), 5000)])
        network = replace(network, embedding=ramps)
        objective = Objective(
            loss_of(rows), tuning.STUDENT_DECAY * strength, network, strength, 0, tuning.WARM_UP
        )
        network = descend(network, rows, objective, True, max(int(share * steps), 20), rng)
        return replace(network, embedding=network.embedding.trained())  # type: ignore[attr-defined]

    harm = loss * (tuning.REGRESSION_PRUNING_HARM if lessons.regression else tuning.PRUNING_HARM)
    for share in tuning.PRUNED_DESCENTS:
        network = _pruned(trained(network, share), lessons, harm)
    room = shape.size - (network.size - curves.size(8))
    rounds = int(np.clip(np.ceil(np.log(curves.size(8) / room) / tuning.THINNING), 1, 5))
    for left in range(rounds, 0, -1):
        network = network if left == rounds else trained(network, tuning.LATER_DESCENT)
        size = room * (network.embedding.size(8) / room) ** (1 - 1 / left)
        network = thinned(network, sample, size, tuning.BYTE_PRICE * strength, rng)
    return trained(network, tuning.LAST_DESCENT)


def _pruned(network: Network, lessons: TrainingSet, harm: float) -> Network:
    """With the fewest supports that add at most `harm` to the loss, which training wins back."""
    some = lessons[: max(tuning.JUDGING_ROWS, 6 * len(network.supports))]
    bend = loss_of(some).hessian(network.scores(some.X), some.targets).mean(axis=1) / 2
    bend += 0.05 * bend.mean() + 1e-12  # rows that are certain must stay so
    return shrunk(network, some.X, bend / bend.sum(), len(network.supports), harm / bend.mean())


def _start(curves: Curves, dimensions: int, sample: TrainingSet, rng: Generator) -> Curves:
    """Straight, in random directions, and longer where a column alone says more of the target."""
    positions, owner, knots = curves.positions(sample.X), curves.owner, len(curves.knots)
    hats, (shares, lines) = curves.hats(positions)[:, :-1], curves.shares_and_lines(positions)
    counts = shares * len(sample)
    effects = (hats.T @ (sample.targets - sample.targets.mean(axis=0))) / (counts[:, None] + 20)
    lengths = np.bincount(owner, np.vecdot(effects, effects) * counts) ** 0.25 + 1e-6
    table = rng.normal(size=(len(owner), dimensions)) * np.where(counts > 100, 0.5, 0.01)[:, None]
    directions = rng.normal(size=(len(lengths), table.shape[1]))
    table[:knots] = directions[owner[:knots]] * lines[:knots, None]
    table *= lengths[owner, None]
    variance = min(tuning.STUDENT_VARIANCE, table.shape[1] / 2)
    return curves.with_weights(table * (variance / ((hats @ table).var(axis=0).sum() or 1)) ** 0.5)
