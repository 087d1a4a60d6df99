import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_digits, make_friedman1, make_moons
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from nsvn_cli import NSVNClassifier, NSVNError, NSVNRegressor

X, Y = make_moons(600, noise=0.2, random_state=0)
NEW, NEW_Y = make_moons(2000, noise=0.2, random_state=1)


def fit(X, y, **settings):
    return NSVNClassifier(random_state=0, **settings).fit(X, y)


@parametrize_with_checks([NSVNClassifier(), NSVNRegressor()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_matches_an_svm_with_far_fewer_supports():
    ours, svc = fit(X, Y), SVC(C=10).fit(X, Y)
    assert ours.score(NEW, NEW_Y) > svc.score(NEW, NEW_Y) - 0.01
    assert 3 * len(ours.support_vectors_) < len(svc.support_)


def test_many_classes_share_their_supports():
    X, y = load_digits(return_X_y=True)
    model = fit(X[::2], y[::2].astype(str), m=25)
    assert model.dual_coef_.shape == (10, len(model.support_vectors_))
    assert model.curve_["m"].max() == 25
    assert model.score(X[1::2], y[1::2].astype(str)) > 0.95


def test_regression_keeps_a_column_that_matters_only_through_a_curve():
    X, y = make_friedman1(3000, noise=1, random_state=0)
    model = NSVNRegressor(random_state=0).fit(X[:2000], y[:2000] + 1e9)
    assert np.sqrt(np.mean((model.predict(X[2000:]) - 1e9 - y[2000:]) ** 2)) < 1.2


def test_a_pattern_that_small_networks_cannot_see_is_found():
    X = np.random.default_rng(0).random((4000, 2))
    y = (X * 6).astype(int).sum(axis=1) % 2
    assert fit(X[:3000], y[:3000]).score(X[3000:], y[3000:]) > 0.93


@pytest.mark.parametrize("noise", [0, 0.1])
def test_few_possible_rows_seen_many_times_are_learned(noise):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (3000, 6))
    rule = rng.permutation(64)[X @ 2 ** np.arange(6)] % 2  # nothing to generalise from
    assert fit(X, rule ^ (rng.random(3000) < noise)).score(X, rule) > 0.98


def test_the_callers_rows_choose_m():
    useful = NSVNClassifier(random_state=0).fit(X, Y, X_val=NEW, y_val=NEW_Y)
    useless = NSVNClassifier(random_state=0).fit(X, Y, X_val=NEW, y_val=1 - NEW_Y)
    assert len(useful.support_vectors_) > 0 == len(useless.support_vectors_)
    assert useful.curve_["error"][0] == pytest.approx(0.5)


def test_validation_rows_that_missed_the_pipelines_scaler_are_refused():
    pipeline = make_pipeline(StandardScaler(), NSVNClassifier())
    with pytest.raises(NSVNError, match="transform_input"):
        pipeline.fit(50 + 9 * X, Y, nsvnclassifier__X_val=50 + 9 * NEW, nsvnclassifier__y_val=NEW_Y)


def test_it_works_inside_scikit_learns_tools():
    frame = pd.DataFrame(X, columns=["a", "b"]).mask(X > 2)
    pipeline = make_pipeline(SimpleImputer(), NSVNClassifier(kernel="rbf", random_state=0))
    search = GridSearchCV(pipeline, {"nsvnclassifier__m": [1, 8]}, cv=2).fit(frame, Y)
    assert search.best_params_ == {"nsvnclassifier__m": 8}
    assert CalibratedClassifierCV(NSVNClassifier(8), cv=2).fit(X, Y).score(NEW, NEW_Y) > 0.9
    assert pickle.loads(pickle.dumps(search)).score(frame, Y) == search.score(frame, Y)


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from(["tanh-squared", "doom2", "logistic"]))
def test_swapping_the_classes_flips_f(seed, loss):
    X, y = make_moons(80, noise=0.3, random_state=seed)
    settings = {"m": 10, "kernel": "rbf", "supports": "random", "learn": "weights", "loss": loss}
    f, flipped = (fit(X, labels, **settings).decision_function(NEW) for labels in (y, 1 - y))
    np.testing.assert_allclose(f, -flipped, atol=1e-6)


@settings(max_examples=8)
@given(st.integers(-2_000_000_000, 2_000_000_000), st.sampled_from(["rbf", "metric"]))
def test_shifting_every_row_changes_nothing(shift, kernel):
    rows, new = np.round(X[:100] * 1000), np.round(NEW * 1000)
    settings = {"m": 8, "kernel": kernel, "learn": "all" if kernel == "metric" else "weights"}
    near = fit(rows, Y[:100], **settings).decision_function(new)
    far = fit(rows + shift, Y[:100], **settings).decision_function(new + shift)
    np.testing.assert_allclose(near, far, atol=1e-6)


def test_a_constant_column_is_ignored_and_a_tiny_one_counts():
    constant = np.where(np.arange(600) % 2, 0.1 + 0.2, 0.3)
    model = fit(np.column_stack([X[:, 0] * 1e-20, X[:, 1] * 1e12, constant]), Y)
    assert model.score(np.column_stack([NEW * [1e-20, 1e12], np.full(2000, 7)]), NEW_Y) > 0.95


def test_one_wild_cell_does_not_blind_its_column():
    wild = X.copy()
    wild[0, 1] = 1e12
    assert fit(wild, Y).score(NEW, NEW_Y) > 0.94


@pytest.mark.parametrize(
    "settings",
    [{}, {"m": 50}, {"m": 50, "kernel": "rbf", "supports": "random", "learn": "weights"}],
)
@pytest.mark.parametrize("distinct", [1, 3])
def test_duplicate_rows_give_a_finite_fit(settings, distinct):
    rows = np.resize(X[:distinct], (60, 2))
    model = fit(rows, np.arange(60) % 4 == 0, weight_decay=0, **settings)
    assert model.predict_proba(rows)[:, 1] == pytest.approx(0.25, abs=0.08)


def test_labels_without_signal_give_the_base_rate():
    y = np.random.default_rng(0).random(len(NEW)) < 0.3
    model = fit(NEW, y)
    assert model.support_vectors_.shape == (0, 2)
    assert model.predict_proba(X)[:, 1] == pytest.approx(y.mean())


def test_a_weight_of_two_is_a_repeated_row_in_any_order():
    weights = np.random.default_rng(0).integers(0, 3, len(X))
    weighted = NSVNClassifier(random_state=0).fit(X, Y, weights)
    repeated = fit(X.repeat(weights, axis=0)[::-1], Y.repeat(weights)[::-1])
    np.testing.assert_array_equal(weighted.decision_function(NEW), repeated.decision_function(NEW))


def test_a_row_scores_the_same_alone_and_in_a_batch():
    model = fit(X.astype(np.float32), Y)
    new = NEW.astype(np.float32)
    alone = [model.decision_function(row[None])[0] for row in new[:20]]
    np.testing.assert_allclose(alone, model.decision_function(new)[:20], atol=1e-9)


def test_rare_classes():
    X = np.random.default_rng(0).normal(size=(3000, 3))
    y = np.where(X[:, 0] > 2.05, "rare", "usual")
    y[0] = "once"
    model = fit(X, y)
    assert list(model.classes_) == ["once", "rare", "usual"]
    assert (model.predict(X)[y == "rare"] == "rare").mean() > 0.8


def test_balanced_weights_favour_the_rare_class():
    X = np.random.default_rng(0).normal(size=(2000, 2))
    y = X[:, 0] + np.random.default_rng(1).normal(size=2000) > 2.4
    plain, balanced = (fit(X, y, class_weight=w).predict(X)[y].mean() for w in (None, "balanced"))
    assert balanced > plain + 0.3


def test_a_bad_cell_is_named():
    frame = pd.DataFrame(X, columns=["a", "b"])
    frame.loc[7, "b"] = np.inf
    with pytest.raises(NSVNError, match="column 'b', data row 8: 'inf' is infinite"):
        fit(frame, Y)
    with pytest.raises(NSVNError, match="infinity at row 7, column 1"):
        fit(frame.to_numpy(), Y)


@pytest.mark.parametrize("kernel", ["rbf", "histogram", "mlp"])
def test_memory_does_not_grow_with_rows_times_supports(kernel):
    rows = np.random.default_rng(0).random((60_000, 4))
    network = fit(
        rows[:400], rows[:400, 0] > 0.5, m=300, kernel=kernel, supports="random", learn="weights"
    ).network_
    tracemalloc.start()
    network.scores(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60_000 * 300 * 8 / 10
