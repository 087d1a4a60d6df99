"""The factor from a network's scores to log-odds. One positive factor changes no decision."""

from dataclasses import replace

import numpy as np

from nsvn_cli.arrays import thinning
from nsvn_cli.models.losses import Logistic, Loss
from nsvn_cli.models.network import Network
from nsvn_cli.models.rows import TrainingSet


def calibrated(network: Network, loss: Loss, rows: TrainingSet) -> Network:
    if rows.regression or not len(network.supports):
        return network
    scale = loss.logit_scale or _fitted_scale(network, rows[thinning(len(rows), 10_000)])
    return replace(network, decision=replace(network.decision, logit_scale=scale))


def _fitted_scale(network: Network, rows: TrainingSet) -> float:
    from scipy.optimize import minimize_scalar

    scores = network.scores(rows.X)

    def cost(log_scale: float) -> float:  # the penalty keeps separable rows from giving certainty
        scale = np.exp(log_scale)
        return Logistic().cost(scale * scores, rows.targets) @ rows.weights + 0.1 * scale / len(
            rows
        )

    return float(np.exp(minimize_scalar(cost, bounds=(-7, 5)).x))
