from dataclasses import dataclass

import numpy as np
import pytest

from nsvn_cli import Kernel, MarginLoss, NSVNClassifier, NSVNError, check_kernel, check_loss
from nsvn_cli.models.losses import LOSSES
from nsvn_cli.models.parts import EMBEDDINGS, KERNELS, make_loss, make_similarity
from nsvn_cli.models.supports import SUPPORTS

RNG = np.random.default_rng(0)
X = RNG.uniform(0, 2, (150, 3))
Y = X[:, 0] + 0.5 * X[:, 1] > 1.5


@pytest.mark.parametrize("name", EMBEDDINGS | KERNELS)
def test_gradient_matches_finite_differences(name):
    check_kernel(name, X)


@pytest.mark.parametrize("name", LOSSES)
def test_derivatives_match_finite_differences(name):
    check_loss(name)


def test_the_checks_catch_a_wrong_derivative():
    @dataclass(frozen=True)
    class Scaled(Kernel):
        scale: float = 2.0

        def __call__(self, X, S):
            return self.scale * X @ S.T

        def gradient(self, X, S, K, G):
            return {"scale": (G * K).sum()}

    class Cubic(MarginLoss):
        def value(self, margin):
            return margin**3

        def slope(self, margin):
            return 2 * margin**2

    with pytest.raises(NSVNError, match="'scale' is off"):
        check_kernel(Scaled)
    with pytest.raises(NSVNError, match="'slope' is off"):
        check_loss(Cubic)


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({"name": "rbf", "gamma": 0.5}, np.exp(-0.5 * (15**2 + 1))),
        ({"name": "histogram", "sigma": 4}, np.exp(-2 / 4)),
        ("linear", 16),
        ({"name": "polynomial", "gamma": 1, "degree": 3}, 17**3),
        ({"name": "perceptron", "gamma": 0.1, "offset": -1}, np.tanh(0.6)),
    ],
)
def test_kernel_formulas(spec, expected):
    value = make_similarity(spec)[1](np.array([[16.0, 0]]), np.array([[1.0, 1]]))
    np.testing.assert_allclose(value, [[expected]], rtol=1e-9)


def test_the_mlp_is_the_papers_and_is_not_symmetric():
    mlp = KERNELS["mlp"]().start(X, RNG)
    hidden = 1 / (1 + np.exp(-(mlp.b0 + np.hstack(mlp.w0) @ np.append(X[0], X[1]))))
    K = mlp(X[:2], X[:2])
    assert K[0, 1] == pytest.approx(np.tanh(mlp.b1 + mlp.w1 @ hidden))
    assert K[0, 1] != pytest.approx(K[1, 0])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tanh-squared", (0.65 - np.tanh(-0.5)) ** 2),
        ("squared", 2.25),
        ("exponential", np.exp(0.5)),
        ("logitboost", np.log2(1 + np.e)),
        ("doom2", 1 + np.tanh(0.5)),
        ("squared-hinge", 2.25),
    ],
)
def test_loss_formulas_at_a_margin_of_minus_a_half(name, expected):
    assert make_loss(name).cost(np.array([[0.5]]), np.array([[-1]])) == pytest.approx([expected])


@pytest.mark.parametrize("learn", ["weights", "all"])
@pytest.mark.parametrize(
    "part",
    [{"kernel": name} for name in EMBEDDINGS | KERNELS]
    + [{"loss": name} for name in LOSSES]
    + [{"supports": name} for name in SUPPORTS],
    ids=str,
)
def test_every_part_learns_and_stays_finite_on_separable_rows(part, learn):
    settings = {"m": 20, "kernel": "rbf", "supports": "random", "learn": learn} | part
    for y in (Y, np.digitize(X[:, 0], [0.7, 1.4])):
        model = NSVNClassifier(**settings, random_state=0).fit(X, y)
        assert model.score(X, y) > 0.7
        assert np.abs(model.dual_coef_).max() < 1e3
        assert len(model.support_vectors_) <= 20
        assert (model.predict_proba(X).argmax(axis=1) == model.predict(X)).all()


@pytest.mark.parametrize("supports", SUPPORTS)
def test_every_support_choice_can_choose_m(supports):
    model = NSVNClassifier(kernel="rbf", supports=supports, learn="weights", random_state=0)
    model.fit(X, Y)
    assert model.score(X, Y) > 0.9
    assert len(set(model.support_)) == len(model.support_)
    np.testing.assert_array_equal(model.support_vectors_, X[model.support_])


def test_boundary_supports_lie_at_the_boundary():
    model = NSVNClassifier(6, kernel="rbf", supports="boundary", learn="weights").fit(X, Y)
    assert np.abs(model.support_vectors_ @ [1, 0.5, 0] - 1.5).max() < 0.25


def test_learning_the_kernel_changes_it_and_leaves_the_supports():
    settings = {"kernel": {"name": "rbf", "gamma": 30}, "supports": "random", "random_state": 0}
    fixed = NSVNClassifier(5, learn="weights", **settings).fit(X, Y)
    learned = NSVNClassifier(5, learn="kernel", **settings).fit(X, Y)
    assert fixed.network_.kernel.gamma == 30 > 2 * learned.network_.kernel.gamma
    assert learned.score(X, Y) > fixed.score(X, Y)
    np.testing.assert_array_equal(learned.support_vectors_, X[learned.support_])


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"kernel": "linear", "learn": "kernel"}, "no parameters"),
        ({"kernel": lambda X, S: X @ S.T, "learn": "kernel"}, "no parameters"),
        ({"kernel": lambda X, S: X.sum()}, "one value for each row and support"),
        ({"supports": "boundary", "draws": 3, "learn": "weights"}, "same rows each time"),
        ({"kernel": "rfb"}, "Did you mean 'rbf'"),
        ({"kernel": {"name": "rbf", "widht": 1}}, "Did you mean 'width'"),
        ({"kernel": {"name": "rbf", "width": 1, "gamma": 1}}, "not both"),
        ({"m": 0}, "whole number"),
        ({"weight_decay": -1}, "at least 0"),
    ],
)
def test_nonsense_is_refused_with_the_reason(settings, reason):
    with pytest.raises(NSVNError, match=reason):
        NSVNClassifier(**settings).fit(X, Y)


def test_the_histogram_kernel_refuses_negative_inputs():
    with pytest.raises(NSVNError, match="negative"):
        NSVNClassifier(kernel="histogram").fit(X - 1, Y)
