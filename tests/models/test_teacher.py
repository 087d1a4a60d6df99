"""The taught default: what it gains, what it may weigh, and what it never does."""

import re
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_moons
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, roc_auc_score

from nsvn_cli import NSVNClassifier, NSVNError, NSVNRegressor, load_model, save_model
from nsvn_cli.errors import NSVNWarning
from nsvn_cli.models import tuning
from nsvn_cli.models.embeddings.base import Identity
from nsvn_cli.models.embeddings.curves import Curves, Ramps
from nsvn_cli.models.fitting.knots import first_knots
from nsvn_cli.models.fitting.made_up import made_up, neighbours
from nsvn_cli.models.fitting.ridge import KernelRidge, Linear
from nsvn_cli.models.rows import TrainingSet

pytestmark = pytest.mark.filterwarnings("ignore::nsvn_cli.errors.NSVNWarning")


def rules(n, seed):
    """Sharp thresholds, a category and columns of noise, as in a business's table."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((n, 8))).add_prefix("x").assign(shop=rng.choice([*"abcde"], n))
    f = 2.0 * (np.sin(25 * X.x0) > 0) + 2.0 * ((X.x1 > 0.7) == (X.shop < "c")) + (X.x2 > 0.4)
    return X, f + rng.normal(0, 0.2, n)


(X, VALUES), (NEW, NEW_VALUES) = rules(1500, 0), rules(3000, 1)
Y, NEW_Y = VALUES > 2.5, NEW_VALUES > 2.5


@pytest.fixture(scope="module")
def taught():
    return NSVNClassifier(random_state=0).fit(X, Y)


def loss(model):
    return log_loss(NEW_Y, model.predict_proba(NEW))


@pytest.mark.parametrize(
    "switch", [("FEWEST_TAUGHT_ROWS", np.inf), ("KNOTS", 2), ("REAL_SHARE", 1)], ids=str
)
def test_it_takes_both_the_curves_and_the_teacher(taught, monkeypatch, switch):
    monkeypatch.setattr(tuning, *switch)
    assert loss(NSVNClassifier(random_state=0).fit(X, Y)) > 1.2 * loss(taught)


def test_the_knots_go_to_the_columns_that_earn_them():
    model = NSVNClassifier(max_bytes=300, random_state=0).fit(X, Y)
    counts = model.network_.embedding.counts
    assert (
        counts[0] > 2 * counts[3:].max() and counts[3:].min() == 0 and model.score(NEW, NEW_Y) > 0.9
    )


def test_a_smooth_problem_needs_no_teacher():
    model = NSVNClassifier(random_state=0).fit(*make_moons(3000, noise=0.3, random_state=0))
    assert not isinstance(model.network_.embedding, Curves) and model.n_bytes_ < 300


def test_the_same_seed_gives_the_same_model_and_the_file_holds_it(taught):
    save_model(NSVNClassifier(random_state=0).fit(X, Y), "m.nsvn")
    loaded = load_model("m.nsvn")
    np.testing.assert_array_equal(loaded.predict_proba(NEW), taught.predict_proba(NEW))
    assert loaded.n_bytes_ == taught.n_bytes_ == taught.curve_["bytes"][-1]
    assert taught.support_vectors_.shape == (taught.dual_coef_.shape[1], 9)
    assert taught.curve_["error"][-1] == pytest.approx(1 - taught.score(NEW, NEW_Y), abs=0.04)
    alone = [taught.decision_function(row)[0] for row in NEW[:20].to_dict("records")]
    np.testing.assert_allclose(alone, taught.decision_function(NEW)[:20], atol=1e-7)


def counted(network):
    """The size, from the arrays themselves: each must be integers of its bits × a power of two."""

    def held(values, name):
        for bits in (8, 16):
            step = 2.0 ** np.ceil(np.log2(np.abs(values).max() / (2 ** (bits - 1) - 1) + 1e-300))
            if (values / step % 1 == 0).all():
                return values.size * bits // 8
        raise AssertionError(f"{name} is not rounded")

    curves = network.embedding
    tables = [curves.table[curves.owner == j] for j in np.unique(curves.owner)]
    weights = sum(held(own[own.any(axis=1)], "a curve") for own in tables if own.any())
    return weights + held(network.supports, "c") + 4 * len(curves.knots) + network.alpha.size


@pytest.mark.parametrize("kind", [NSVNClassifier, NSVNRegressor])
def test_a_budget_is_hard_and_the_least_one_named_can_be_met(kind):
    y = Y if kind is NSVNClassifier else VALUES
    with pytest.raises(NSVNError, match=r"the least that can is \d+") as refusal:
        kind(max_bytes=10).fit(X, y)
    least = int(re.search(r"\d+$", str(refusal.value))[0])
    for budget in (least, 300):
        model = kind(max_bytes=budget, random_state=0).fit(X, y)
        assert budget / 2 < model.n_bytes_ <= budget and counted(model.network_) < model.n_bytes_
    assert model.score(NEW, NEW_Y if kind is NSVNClassifier else NEW_VALUES) > 0.6


def test_a_network_that_is_too_large_teaches_a_smaller_one():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1150, 60))
    y = X[:, 0] + X[:, 1] > 0
    free, small = (
        NSVNClassifier(max_bytes=b, random_state=0).fit(X[:150], y[:150]) for b in (None, 400)
    )
    assert small.n_bytes_ <= 400 < free.n_bytes_
    assert small.score(X[150:], y[150:]) > free.score(X[150:], y[150:]) - 0.05
    with pytest.raises(NSVNError, match="max_bytes needs the default"):
        NSVNClassifier(kernel="rbf", max_bytes=400).fit(X, y)


def test_a_weak_signal_in_a_rare_class_is_found_as_by_a_linear_model():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(26_000, 12))
    y = rng.random(len(X)) < 1 / (1 + np.exp(4.3 - X[:, :6].sum(axis=1) * 0.3))
    models = NSVNClassifier(random_state=0), LogisticRegression(C=0.1)
    ours, linear = (
        roc_auc_score(y[6000:], m.fit(X[:6000], y[:6000]).decision_function(X[6000:]))
        for m in models
    )
    assert ours > linear - 0.015


def test_past_the_training_range_a_column_counts_as_at_its_edge(taught):
    X1 = np.random.default_rng(0).normal(size=(150, 1))
    grown = NSVNClassifier(random_state=0).fit(X1, X1[:, 0] > 0)
    with pytest.warns(NSVNWarning, match="beyond the training range.*: 2, in 1"):
        assert np.ptp(grown.decision_function([[X1.max()], [50], [1e300]])) == 0
    edge, far = (taught.decision_function(NEW.assign(x1=x)) for x in (X.x1.max(), 1e6))
    np.testing.assert_allclose(edge, far, atol=1e-9)


def test_no_prediction_leaves_the_range_of_the_targets():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2150, 2))
    cost = np.maximum(X[:, 0], 0) ** 2
    model = NSVNRegressor(random_state=0).fit(X[:150], cost[:150])
    assert model.predict(X).min() == 0 > model.network_.scores(X).min()


@pytest.mark.parametrize(("share", "value"), [(0.005, 1e38), (0.15, -9999)])
def test_a_wild_value_or_a_sentinel_does_little_harm(share, value):
    (X, y), new = (
        make_moons(190, noise=0.15, random_state=0),
        make_moons(2000, noise=0.15, random_state=1),
    )
    X[: round(share * 190), 0] = value
    assert NSVNClassifier(random_state=0).fit(X, y).score(*new) > 0.96


def test_huge_numbers_give_a_result_or_a_refusal():
    X, y = make_moons(100, noise=0.1, random_state=0)
    assert NSVNClassifier(random_state=0).fit(X * 1e160, y).score(X * 1e160, y) > 0.95
    with pytest.raises(NSVNError, match="beyond 1e150"):
        NSVNRegressor().fit(X, y * 1e160)


def test_categories_are_never_a_dense_matrix():
    codes = np.random.default_rng(0).integers(400, size=(4000, 10))
    frame = pd.DataFrame(codes).add_prefix("c").astype("category")
    tracemalloc.start()
    NSVNClassifier(8, supports="random", random_state=0).fit(frame, codes[:, 0] % 2).predict(frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000 * 4000 * 4 / 2


def some_curves(rng):
    X = np.column_stack([rng.normal(size=(200, 2)), np.ones(200), rng.integers(-1, 3, 200)])
    curves = first_knots(X.astype(np.float32), np.array([3]))
    return X, curves.with_weights(rng.normal(size=(len(curves.table), 2)))


def test_curves_interpolate_their_table_in_prediction_and_in_training():
    X, curves = some_curves(np.random.default_rng(0))
    X[:, :2] *= 1.5
    expected = np.vstack([curves.table[-3:], [0, 0]])[X[:, 3].astype(int)]
    for j in (0, 1):
        own = np.flatnonzero(curves.owner == j)
        expected += np.column_stack(
            [np.interp(X[:, j], curves.knots[own], t) for t in curves.table[own].T]
        )
    np.testing.assert_allclose(curves(X), expected, atol=1e-9)
    np.testing.assert_allclose(Ramps.of(curves, at := curves.positions(X))(at), expected, atol=1e-3)


def test_the_ramps_gradient_is_the_transpose_of_their_effect():
    X, curves = some_curves(rng := np.random.default_rng(0))
    ramps = Ramps.of(curves, at := curves.positions(X))
    step, G = rng.normal(size=ramps.changes.shape).astype(np.float32), rng.normal(size=(200, 2))
    Z, backward = ramps.differentiate(at)
    effect = (G * (replace(ramps, changes=step)(at) - Z)).sum()
    assert (backward(G)["changes"] * step).sum() == pytest.approx(effect, rel=1e-3)


@pytest.mark.parametrize("dense", [600, 0], ids=["exact", "iterative"])
def test_the_linear_model_is_a_ridge_regression_with_a_sound_penalty(monkeypatch, dense):
    monkeypatch.setattr(tuning, "MOST_DENSE_LEVELS", dense)
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(2300, 30)), rng.integers(4, size=2300)])
    y = X[:, :5].sum(axis=1) + (X[:, -1] == 2) + rng.normal(0, 2, 2300)
    rows = TrainingSet(X[:300], y[:300, None], np.full(300, 1 / 300), np.arange(300), None)
    hot = np.hstack([X[:, :-1], 2 * np.eye(4)[X[:, -1].astype(int)]])
    best = min(
        np.mean((Ridge(a).fit(hot[:300], y[:300]).predict(hot) - y)[300:] ** 2)
        for a in (1, 10, 30, 100)
    )
    assert np.mean((Linear.fit(rows, np.array([4]))(X)[:, 0] - y)[300:] ** 2) < 1.02 * best


def test_kernel_ridge_knows_its_loss_on_rows_left_out():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2200, 2))
    y = np.sin(2 * X[:, :1]) + rng.normal(0, 0.3, (2200, 1))
    rows = TrainingSet(X[:200], y[:200], np.full(200, 1 / 200), np.arange(200), None)
    model = KernelRidge.fit(rows, Identity(), (0.001, 0.5, 100))
    fresh = np.mean((model(X[200:]) - y[200:]) ** 2)
    assert model.gamma == 0.5 and fresh < 0.13 and model.loss == pytest.approx(fresh, rel=0.25)


def test_a_student_drops_the_supports_that_earn_little(taught, monkeypatch):
    monkeypatch.setattr(tuning, "PRUNING_HARM", -1)
    full = NSVNClassifier(random_state=0).fit(X, Y)
    assert len(taught.support_vectors_) < 0.6 * len(full.support_vectors_)
    assert loss(taught) < 1.1 * loss(full)


def test_many_levels_that_each_matter_are_learned_as_by_a_linear_model():
    rng = np.random.default_rng(0)
    codes = rng.integers(250, size=(6000, 4))
    y = rng.normal(size=250)[codes].sum(axis=1) > 0
    frame = pd.DataFrame(codes).add_prefix("c").astype("category")
    hot = (
        pd.get_dummies(frame, sparse=True).astype(pd.SparseDtype(float, 0)).sparse.to_coo().tocsr()
    )
    linear = LogisticRegression().fit(hot[:4000], y[:4000]).score(hot[4000:], y[4000:])
    model = NSVNClassifier(random_state=0).fit(frame[:4000], y[:4000])
    assert model.score(frame[4000:], y[4000:]) > linear - 0.025


def test_made_up_rows_mix_the_cells_of_two_rows_that_are_often_neighbours():
    rng = np.random.default_rng(0)
    Z = np.arange(1000.0)[:, None]
    assert np.median(np.abs(neighbours(Z, rng) - Z)) <= 4
    rows = made_up(np.tile(Z, 20), np.full(1000, 1e-3), Z, 500, rng)
    assert {len(set(row)) for row in rows} == {1, 2}
    assert 0.45 < np.mean(np.ptp(rows, axis=1) < 13) < 0.8


def test_values_that_differ_by_rounding_share_a_knot():
    hours = np.sin(2 * np.pi * np.arange(24) / 24).astype(np.float32)[:, None]
    assert first_knots(hours, np.zeros(0, int)).counts.tolist() == [13]
