"""The L1 penalty and losses with corners, each against a solver that is not ours."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy.optimize import linprog, minimize
from scipy.spatial.distance import cdist
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LassoLars
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from nsvn_cli import MarginLoss, NSVNClassifier, NSVNError, NSVNRegressor, check_loss
from nsvn_cli.models import tuning
from nsvn_cli.models.corners import smooth
from nsvn_cli.models.fitting.recipe import Recipe
from nsvn_cli.models.losses import LOSSES, Hinge
from nsvn_cli.models.parts import make_loss
from nsvn_cli.targets import code_classes

X, Y = load_breast_cancer(return_X_y=True)
X, Y = scale(X)[::4], Y[::4]
SIGNS, N = 2 * Y - 1, len(Y)
K = np.exp(-0.02 * cdist(X, X, "sqeuclidean"))
FIXED = {"kernel": {"name": "rbf", "gamma": 0.02}, "learn": "weights", "random_state": 0}


def weights(model):
    alpha = np.zeros((N, len(model.dual_coef_)))
    alpha[model.support_] = model.dual_coef_.T
    return alpha, model.intercept_


@pytest.mark.parametrize("l1", [1e-2, 1e-3])
def test_under_the_squared_loss_it_is_the_lasso(l1):
    y = scale(X[:, 0] * X[:, 1])
    model = NSVNRegressor(supports="l1", l1=l1, **FIXED).fit(X, y)
    reference = LassoLars(alpha=l1 / 2).fit(K, y)
    assert set(model.support_) == set(np.flatnonzero(reference.coef_))
    np.testing.assert_allclose(weights(model)[0][:, 0], reference.coef_, atol=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", ["logistic", "tanh-squared", "exponential", "squared-hinge"])
def test_the_penalty_is_added_to_the_chosen_loss(name, classes):
    y = Y + (classes - 2) * Y * (X[:, 1] > 0)
    loss, targets, l1 = make_loss(name), code_classes(y, classes), 3e-3
    outputs = targets.shape[1]

    def objective(w):  # α is the difference of two parts that are not negative
        up, down, bias = np.split(w.reshape(-1, outputs), [N, 2 * N])
        scores = K @ (up - down) + bias
        slope = loss.gradient(scores, targets) / N
        gradient = np.vstack([l1 + K.T @ slope, l1 - K.T @ slope, slope.sum(axis=0)])
        return loss.cost(scores, targets).mean() + l1 * (up + down).sum(), gradient.ravel()

    bounds = [(0, None)] * (2 * N * outputs) + [(None, None)] * outputs
    reference = minimize(objective, np.zeros(len(bounds)), jac=True, bounds=bounds, tol=1e-12)
    model = NSVNClassifier(loss=name, supports="l1", l1=l1, **FIXED).fit(X, y)
    alpha, bias = weights(model)
    ours = objective(np.vstack([alpha.clip(0), -alpha.clip(None, 0), bias]).ravel())[0]
    assert reference.fun - 1e-3 < ours < reference.fun + 1e-6
    assert 1 < len(model.support_) < N / 3


def test_with_the_hinge_it_is_the_linear_programme():
    signed, l1 = SIGNS[:, None] * K, 3e-3
    cost = np.concatenate([np.full(2 * N, l1), np.full(N, 1 / N), [0, 0]])
    margins = np.column_stack([signed, -signed, np.eye(N), SIGNS, -SIGNS])
    alpha, bias = weights(NSVNClassifier(loss="hinge", supports="l1", l1=l1, **FIXED).fit(X, Y))
    ours = Hinge().value(SIGNS * (K @ alpha[:, 0] + bias)).mean() + l1 * np.abs(alpha).sum()
    assert ours == pytest.approx(linprog(cost, -margins, -np.ones(N)).fun, rel=0.005)


def test_the_hinge_with_weight_decay_is_a_linear_svm_on_the_similarities():
    model = NSVNClassifier(20, loss="hinge", supports="random", weight_decay=1e-4, **FIXED)
    psi = K[:, model.fit(X, Y).support_]
    reference = SVC(kernel="linear", C=1 / (2e-4 * N), tol=1e-8).fit(psi, Y)

    def objective(alpha, bias):
        return Hinge().value(SIGNS * (psi @ alpha + bias)).mean() + 1e-4 * alpha @ alpha

    ours = objective(model.dual_coef_[0], model.intercept_)
    assert ours == pytest.approx(objective(reference.coef_[0], reference.intercept_), rel=0.005)


@dataclass(frozen=True)
class Ramp(MarginLoss):
    def value(self, margin):
        return np.clip(0.7 - margin, 0, 2)

    def slope(self, margin):
        return -1.0 * ((margin < 0.7) & (margin > -1.3))


def test_corners_are_found_and_rounded_and_a_smooth_loss_is_left_alone():
    rounded = smooth(Ramp())
    np.testing.assert_allclose([rounded.corners, rounded.jumps], [[-1.3, 0.7], [-1, 1]])
    check_loss(rounded)
    assert NSVNClassifier(20, loss=Ramp, supports="random", **FIXED).fit(X, Y).score(X, Y) > 0.95
    assert [name for name, own in LOSSES.items() if smooth(own()) != own()] == ["hinge"]


class Uphill(Hinge):
    def slope(self, margin):
        return np.ones_like(margin)


@pytest.mark.parametrize(
    "settings",
    [
        {"m": 5, "supports": "random", "learn": "weights"},
        {"m": 5, "supports": "random", "learn": "all"},
        {"supports": "l1", "l1": 1e-3, "learn": "weights"},
    ],
)
def test_no_solver_ends_worse_than_it_began(settings):
    from nsvn_cli.models.fitting.fit import fit_network

    recipe = Recipe.of({"kernel": "rbf", "loss": Uphill} | settings, "classification")
    network = fit_network(recipe, X, Y, np.arange(2), 0)[0]
    assert np.abs(network.alpha).sum() < 1e-9 and abs(network.bias[0]) < 1


def test_a_descent_that_ends_worse_keeps_its_start(monkeypatch):
    monkeypatch.setattr(tuning, "BIAS_RATE", -0.1)  # uphill
    model = NSVNClassifier(5, kernel="rbf", supports="random", random_state=0).fit(X, Y)
    assert model.support_ is not None and model.score(X, Y) > 0.85


@pytest.mark.parametrize("outputs", [1, 3])
def test_the_logistic_loss_has_its_slope_on_a_teachers_probabilities_too(outputs):
    rng, loss = np.random.default_rng(0), LOSSES["logistic"]()
    scores, step = rng.normal(size=(2, 9, outputs))
    targets = 2 * rng.dirichlet(np.ones(max(outputs, 2)), 9)[:, :outputs] - 1
    rise = loss.cost(scores + 1e-6 * step, targets) - loss.cost(scores - 1e-6 * step, targets)
    np.testing.assert_allclose(rise / 2e-6, np.vecdot(loss.gradient(scores, targets), step), 1e-5)


def test_a_wrong_derivative_and_a_penalty_with_m_are_refused():
    with pytest.raises(NSVNError, match="Uphill: the derivative 'slope' is off"):
        NSVNClassifier(5, loss=Uphill).fit(X, Y)
    with pytest.raises(NSVNError, match="no m"):
        NSVNClassifier(5, supports="l1", l1=0.1, **FIXED).fit(X, Y)
