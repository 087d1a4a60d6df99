"""Adam, back-propagation and the greedy choice, each against a naive reference."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from nsvn_cli import Kernel, NSVNClassifier, load_model, save_model
from nsvn_cli.models import tuning
from nsvn_cli.models.fitting.paper import Trainer
from nsvn_cli.models.fitting.recipe import Recipe
from nsvn_cli.models.losses import Logistic
from nsvn_cli.models.parameters import Parameter
from nsvn_cli.models.parts import EMBEDDINGS, KERNELS
from nsvn_cli.models.rows import TrainingSet
from nsvn_cli.models.solvers.adam import Adam
from nsvn_cli.models.solvers.descent import Objective, descend, gradient
from nsvn_cli.models.supports import Search, best_columns, greedy
from nsvn_cli.targets import code_classes

X = np.random.default_rng(0).uniform(0.1, 2, (40, 3))
Y = np.digitize(X[:, 0], [0.7, 1.4])
ROWS = TrainingSet(X, code_classes(Y, 3).astype(float), np.full(40, 1 / 40), np.arange(40), Y[:3])


def textbook_adam(slope, x, rate, steps, frozen):
    first = second = 0
    for t in range(1, steps + 1):
        g = slope(x)
        first, second = 0.9 * first + 0.1 * g, 0.99 * second + 0.01 * g**2
        step = first / (1 - 0.9**t) / (np.sqrt(second / (1 - 0.99**t)) + 1e-9)
        x = x - rate * (1 - (t - 1) / steps) * step * ~(frozen & (t - 1 < steps / 4))
    return x


def test_adam_is_the_textbooks_with_positive_parameters_in_log_space_and_frozen_at_first():
    declared = {
        "free": Parameter(np.array([1.0, -2]), 0.1, prior_strength=0.5, prior_mean=0),
        "scale": Parameter(2.0, 0.05, positive=True, prior_strength=3),
    }
    adam = Adam(declared, 40, float)
    for _ in range(40):
        adam.step({key: 2 * (value - 5) for key, value in adam.values.items()})

    def slope(x):
        scale = np.exp(x[2])
        return np.append(2.5 * x[:2] - 10, 2 * (scale - 5) * scale + 3 * (x[2] - np.log(2)))

    start, rate = np.array([1, -2, np.log(2)]), np.array([0.1, 0.1, 0.05])
    x = textbook_adam(slope, start, rate, 40, np.arange(3) == 2)
    np.testing.assert_allclose([*adam.values["free"], np.log(adam.values["scale"])], x, rtol=1e-6)


def network_of(kernel):
    rng = np.random.default_rng(1)
    start = Trainer.of(Recipe.of({"kernel": kernel}, "classification"), ROWS, rng).start
    supports, alpha = start.embedding(X[:4]), rng.normal(size=(4, 3))
    return replace(start, supports=supports, alpha=alpha, indices=np.arange(4))


def mean_loss(network, anchors):
    supports = network.supports if anchors is None else network.embedding(anchors)
    scores = network.kernel(network.embedding(X), supports) @ network.alpha + network.bias
    return Logistic().cost(scores, ROWS.targets).mean()


def read(network, key):
    return np.array(getattr(network if key[0] == "network" else getattr(network, key[0]), key[1]))


def changed(network, key, value):
    owner, name = key
    if owner == "network":
        return replace(network, **{name: value})
    return replace(network, **{owner: getattr(network, owner).with_params({name: value})})


def differences(function, at):
    steps = np.eye(at.size).reshape(-1, *at.shape) * 1e-6
    return np.reshape([function(at + h) - function(at - h) for h in steps], at.shape) / 2e-6


@pytest.mark.parametrize("anchors", [None, X[:4]], ids=["free", "on rows"])
@pytest.mark.parametrize("kernel", EMBEDDINGS | KERNELS)
def test_back_propagation_matches_finite_differences(kernel, anchors):
    network = network_of(kernel)
    found = gradient(network, X, ROWS.targets, Logistic(), anchors)
    assert any(owner == "embedding" for owner, _ in found) == (kernel in EMBEDDINGS)
    for key in found.keys() - {anchors is not None and ("network", "supports")}:
        measured = differences(
            lambda value, key=key: mean_loss(changed(network, key, value), anchors),
            read(network, key).astype(float),
        )
        np.testing.assert_allclose(found[key], measured, atol=1e-6, err_msg=str(key))


def test_the_descent_is_adam_on_the_penalised_loss():
    """The rows make one batch, so nothing is random."""
    network = network_of("rbf")

    def unpacked(x):
        moved = replace(network, alpha=x[:12].reshape(4, 3), bias=x[12:15])
        moved = replace(moved, supports=x[15:27].reshape(4, 3))
        return changed(moved, ("kernel", "gamma"), np.exp(x[27]))

    def packed(own):
        parts = own.alpha, own.bias, own.supports, np.log(own.kernel.gamma)
        return np.concatenate(parts, axis=None)

    def slope(x):
        return differences(lambda x: mean_loss(unpacked(x), None) + 0.01 * x[:12] @ x[:12], x)

    rates = [tuning.ALPHA_RATE * tuning.BIAS_RATE] * 12 + [tuning.BIAS_RATE] * 3
    rates += [*np.tile(tuning.RATE * X.std(axis=0), 4), tuning.RATE]
    expected = textbook_adam(slope, packed(network), np.array(rates), 20, np.arange(28) == 27)
    objective = Objective(Logistic(), 0.01, network, 1, jitter=0)
    ours = descend(network, ROWS, objective, True, 20, np.random.default_rng(0))
    np.testing.assert_allclose(packed(ours), expected, atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_the_greedy_choice_is_forward_selection_by_ridge_regression(seed):
    rng = np.random.default_rng(seed)
    K, targets, weights = rng.random((60, 15)), rng.normal(size=(60, 2)), rng.dirichlet([3] * 60)
    A, b = ((part - weights @ part) * np.sqrt(weights)[:, None] for part in (K, targets))
    ridge = 1e-3 * (A * A).sum(axis=0).mean()

    def left(columns):
        w = np.linalg.solve((B := A[:, columns]).T @ B + ridge * np.eye(len(columns)), B.T @ b)
        return ((B @ w - b) ** 2).sum() + ridge * (w**2).sum()

    chosen = []
    for _ in range(6):
        chosen.append(min(set(range(15)) - set(chosen), key=lambda j: left([*chosen, j])))
    assert best_columns(K, targets, weights, 6).tolist() == chosen


def test_a_greedy_support_goes_where_the_network_is_wrong():
    rng = np.random.default_rng(0)
    X = rng.uniform(-3, 3, (1000, 2))
    bump = np.exp(-4 * ((X - [1, -2]) ** 2).sum(axis=1, keepdims=True))
    rows = TrainingSet(X, bump, np.full(1000, 1e-3), np.arange(1000), None)
    recipe = Recipe.of({"kernel": {"name": "rbf", "gamma": 4}}, "regression")
    search = Search(rows, rows.indices, Trainer.of(recipe, rows, rng).start, recipe.loss, rng)
    assert np.linalg.norm(X[greedy(search, 1)] - [1, -2]) < 0.2


@dataclass(frozen=True)
class RationalQuadratic(Kernel):
    alpha: float = 0.05
    bias: float = 0.0
    positive = ("alpha",)

    def __call__(self, X, S):
        return (1 + cdist(X, S, "sqeuclidean")) ** -self.alpha + self.bias

    def gradient(self, X, S, K, G):
        slope = -np.log1p(cdist(X, S, "sqeuclidean")) * (K - self.bias)
        return {"alpha": (G * slope).sum(), "bias": G.sum()}


def test_a_kernel_may_call_its_parameters_alpha_and_bias():
    model = NSVNClassifier(8, kernel=RationalQuadratic, random_state=0).fit(X, Y)
    assert model.network_.kernel.alpha > 0.1 and model.score(X, Y) > 0.9
    save_model(model, "m.nsvn")
    assert (load_model("m.nsvn", RationalQuadratic).predict(X) == model.predict(X)).all()
