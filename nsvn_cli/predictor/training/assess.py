"""The score that new rows will give: measuring fits, judged on rows that they have not seen."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from math import ceil

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.predictor.card import Assessment
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.predictor.training.baselines import baselines
from nsvn_cli.predictor.training.fit import Training
from nsvn_cli.predictor.training.giveaways import giveaways
from nsvn_cli.predictor.training.holdout import FOLDS, MAIN, Fold, folds
from nsvn_cli.predictor.training.outputs import HeldOut, assessment, ours, unflattered
from nsvn_cli.tables.encoder import Encoder
from nsvn_cli.tables.roles import Roles, likely_ties
from nsvn_cli.tables.table import Dataset
from nsvn_cli.ties import Ties

CROSS_VALIDATED_ROWS = 1000  # fewer than these are all held out in turn
THRESHOLD_ROWS = 300  # of the rarer class: more fifths are held out until a threshold has so many

Announce = Callable[[int, str], None]  # the rows of a fit, and its purpose


def chosen_threshold(
    training: Training, dataset: Dataset, encoder: Encoder, announce: Announce
) -> float | None:
    if training.goal is None:
        return training.decision.threshold
    ties = dataset.ties.with_copies(dataset.table.described_by(encoder.columns))
    plan = folds(
        dataset, ties, _fifths(training, dataset), {}, np.random.default_rng(training.seed)
    )
    return _measured(training, dataset, {MAIN: ties}, plan, False, announce)[MAIN].threshold(
        training
    )


def assess(
    training: Training, dataset: Dataset, encoder: Encoder, roles: Roles, announce: Announce
) -> tuple[Assessment, float | None]:
    """On held-out rows of the training data, which also choose any threshold."""
    X = dataset.table.described_by(encoder.columns)
    ties, sides = dataset.ties.with_copies(X), {}
    for name, own in (
        likely_ties(dataset.table).items() if len(dataset) >= 50 and not dataset.ties else ()
    ):
        title = f"the latest by {name}" if own.groups is None else f"unseen values of {name}"
        sides[title] = own.with_copies(X)
    count = FOLDS if len(dataset) < CROSS_VALIDATED_ROWS else _fifths(training, dataset)
    plan = folds(dataset, ties, count, sides, np.random.default_rng(training.seed))
    held = _measured(training, dataset, {MAIN: ties} | sides, plan, True, announce)

    main = held.pop(MAIN)
    decision = replace(training.decision, threshold=main.threshold(training))
    where = "by cross-validation" if sum(MAIN in own for _, own in plan) > 1 else "set aside"
    where += f", in whole groups of {roles.group}" if roles.group else ""
    where += f", the latest by {roles.time}" if roles.time else ""
    also = {}
    for title, side in held.items():
        first, *_, last = side.scores
        also[title] = (
            side.tallied(first, decision)[1],
            side.tallied(last, replace(decision, threshold=None))[1],
        )
    found = assessment(main, training, decision, where, unflattered(main, training, decision))
    return replace(
        found, also=also, giveaways=giveaways(dataset, encoder, Ties().with_copies(X))
    ), decision.threshold


def assess_on(
    test: Dataset, name: str, predictor: Predictor, training: Training, dataset: Dataset
) -> Assessment:
    """The saved model itself, on another file, which may have labels that are new."""
    encoder, own = predictor.encoder, predictor.network.decision
    test = replace(test, ties=Ties().with_copies(test.table.values))
    held = HeldOut.of(test, ours(predictor) | baselines(dataset, encoder))
    found = assessment(
        held, training, replace(own, logit_scale=1.0, limits=None), f"of {name}", None
    )
    copies = Ties().with_copies(dataset.table.described_by(encoder.columns))
    return replace(found, giveaways=giveaways(dataset, encoder, copies))


def _fifths(training: Training, dataset: Dataset) -> int:
    if training.goal is None:
        return 1
    return min(FOLDS, ceil(FOLDS * THRESHOLD_ROWS / max(np.bincount(dataset.y).min(), 1)))


def _measured(
    training: Training,
    dataset: Dataset,
    ties: dict[str, Ties],
    plan: list[Fold],
    compare: bool,
    announce: Announce,
) -> dict[str, HeldOut]:
    found = defaultdict(list)
    for number, (kept, held) in enumerate(plan, 1):
        announce(len(kept), f"to measure ({number} of {len(plan)})" if plan[1:] else "to measure")
        seen = dataset[kept]
        encoder = training.encode(seen, training.recipe)
        models = ours(training.fit(seen, encoder)[0]) | (
            baselines(seen, encoder) if compare else {}
        )
        for name, rows in held.items():
            found[name].append((rows, HeldOut.of(dataset[rows], models)))

    def pooled(ties: Ties, parts: list[tuple[Array, HeldOut]]) -> HeldOut:
        rows, each = zip(*parts)
        names = [name for name in each[0].scores if all(name in own.scores for own in each)]
        scores = {name: np.vstack([own.scores[name] for own in each]) for name in names}
        if compare:  # the constant must rank no rows
            scores[names[-1]][:] = scores[names[-1]].mean(axis=0)
        return HeldOut(
            replace(dataset, ties=ties)[np.concatenate(rows)],
            scores,
            {name: int(np.median([own.sizes[name] for own in each])) for name in names},
        )

    return {name: pooled(ties[name], parts) for name, parts in found.items()}
