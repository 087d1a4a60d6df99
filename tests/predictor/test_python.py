"""Frames, dicts and dates in Python, and a loaded model among scikit-learn's tools."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier, is_regressor
from sklearn.inspection import permutation_importance
from sklearn.metrics import get_scorer, r2_score
from sklearn.model_selection import cross_val_score

from nsvn_cli import NSVNClassifier, NSVNError, NSVNRegressor, load_model, save_model
from nsvn_cli.errors import NSVNWarning

pytestmark = pytest.mark.filterwarnings("ignore::nsvn_cli.errors.NSVNWarning")


def test_a_loaded_model_is_a_fitted_estimator(nsvn, churn):
    churn.assign(left=churn.left == "yes").to_csv("churn.csv", index=False)
    nsvn("train", "churn.csv")
    model, X, y = load_model("churn.nsvn"), churn.drop(columns="left"), churn.left == "yes"
    assert is_classifier(model) and repr(model.classes_.tolist()) == "[False, True]"
    assert list(model.feature_names_in_) == list(X) and model.n_features_in_ == 5
    assert model.score(X, y) == pytest.approx(np.mean(model.predict(X) == y))
    assert model.score(X, y * 1.0) == model.score(X, y) > 0.9
    assert get_scorer("roc_auc")(model, X, y) > 0.95
    found = permutation_importance(model, X, y, scoring="neg_log_loss", random_state=0)
    assert X.columns[found.importances_mean.argmax()] == "age" and found.importances_mean[0] == 0
    with pytest.raises(NSVNError, match="cannot be fitted again"):
        model.fit(X, y)


def test_a_loaded_regressor_scores_by_r2(churn):
    X, y = churn[["plan", "spend", "age"]], churn.age + 20 * (churn.plan == "plus")
    save_model(NSVNRegressor(8, random_state=0).fit(X, y), "m.nsvn")
    model, weights = load_model("m.nsvn"), churn.age.to_numpy()
    assert is_regressor(model) and not hasattr(model, "classes_")
    assert model.score(X, y, weights) == pytest.approx(
        r2_score(y, model.predict(X), sample_weight=weights)
    )


def test_gaps_unseen_categories_and_ids_are_told_in_a_warning(churn):
    with pytest.warns(NSVNWarning, match="left out as an id or free text: customer"):
        model = NSVNClassifier(4).fit(churn.drop(columns="left"), churn.left)
    row = {"age": None, "spend": 3, "plan": "gold", "joined": 1_700_000_000}
    message = r"Empty cells: 1, in age \(1\); Categories not seen in training: 1, in plan \(1\)"
    with pytest.warns(NSVNWarning, match=message):
        assert model.predict(row).shape == (1,)
    with pytest.raises(NSVNError, match="column 'spend', data row 1: 'much' is not a number"):
        model.predict(row | {"spend": "much"})
    with pytest.raises(NSVNError, match="missing columns: age"):
        model.predict({"spend": 3, "plan": "gold", "joined": 1})


def test_frames_and_arrays_with_gaps_work_in_cross_validation(churn):
    for X in (churn.drop(columns="left"), churn[["age", "spend", "joined"]].to_numpy()):
        assert cross_val_score(NSVNClassifier(4, random_state=0), X, churn.left, cv=2).min() > 0.8


def test_a_frame_of_numbers_keeps_its_width_and_its_scale():
    X = pd.DataFrame({"x": np.arange(60), "flat": 7.0})
    model = NSVNClassifier(
        5, kernel={"name": "rbf", "gamma": 0.01}, supports="random", learn="weights"
    )
    assert model.fit(X, X.x > 30).score(X, X.x > 30) > 0.9
    np.testing.assert_array_equal(model.network_.supports[:, 0], model.support_vectors_[:, 0])
    np.testing.assert_array_equal(model.support_vectors_, X.to_numpy()[model.support_])


@pytest.mark.parametrize(
    "rule",
    [
        lambda t: t.dt.weekday.isin([1, 5, 6]),
        lambda t: t.dt.month.isin([6, 7, 8]),
        lambda t: t.dt.hour.between(9, 17),
        lambda t: t > "2022-03-01",
    ],
    ids=["weekday", "season", "hour", "time"],
)
def test_what_a_date_shows_holds_on_later_dates(rule):
    seconds = np.sort(np.random.default_rng(0).integers(0, 3 * 365 * 86_400, 1500))
    X = pd.DataFrame({"when": pd.Timestamp("2021-01-01") + pd.to_timedelta(seconds, "s")})
    model = NSVNClassifier(random_state=0).fit(X[:1000], rule(X.when)[:1000])
    assert model.score(X[1000:], rule(X.when)[1000:]) > 0.95
