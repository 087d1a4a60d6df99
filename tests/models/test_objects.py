"""Any similarity of any objects."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score

from nsvn_cli import SVM, NSVNClassifier, NSVNError, NSVNRegressor, load_model, save_model
from nsvn_cli.models.supports import SUPPORTS

RNG = np.random.default_rng(0)
Y = np.arange(240) % 2
WORDS = ["".join(RNG.choice(list("aaabcd" if y else "abcddd"), RNG.integers(20, 40))) for y in Y]


def likeness(A, B, power=1):
    """Neither symmetric nor positive definite."""
    share = [np.array([own.count("a") / len(own) for own in words]) for words in (A, B)]
    return np.sin(3 * share[0][:, None] - 2 * share[1]) ** power


K = likeness(WORDS, WORDS)


@pytest.mark.parametrize("supports", SUPPORTS)
def test_a_function_and_its_matrix_give_one_model_which_is_the_papers_formula(supports):
    settings = {"m": 8, "supports": supports, "random_state": 0}
    by_matrix = NSVNClassifier(kernel="precomputed", **settings).fit(K[:160, :160], Y[:160])
    by_function = NSVNClassifier(kernel=likeness, **settings).fit(WORDS[:160], Y[:160])
    expected = K[160:, by_matrix.support_] @ by_matrix.dual_coef_[0] + by_matrix.intercept_
    np.testing.assert_allclose(by_matrix.decision_function(K[160:, :160]), expected)
    np.testing.assert_allclose(by_function.decision_function(WORDS[160:]), expected, atol=1e-6)
    assert by_function.support_vectors_ == [WORDS[j] for j in by_matrix.support_]
    assert by_function.score(WORDS[160:], Y[160:]) > 0.9


def test_training_computes_no_value_twice_and_a_prediction_costs_m():
    pairs = []

    def counted(A, B):
        pairs.extend((a, b) for a in A for b in B)
        return likeness(A, B)

    model = NSVNClassifier(5, kernel=counted, supports="random", draws=2).fit(WORDS, Y)
    assert len(set(pairs)) == len(pairs) <= 10 * len(WORDS)
    pairs.clear()
    model.predict_proba(["abc", "add"])
    assert len(pairs) == 2 * 5


@pytest.mark.parametrize(
    "form",
    [
        lambda words: np.array(words),
        lambda words: pd.Series(words, index=range(7, 7 + len(words))),
        lambda words: [np.array(list(map(ord, word))) for word in words],
        lambda words: [{"nodes": word} for word in words],
    ],
)
def test_objects_of_any_kind(form):
    def kernel(A, B):
        def text(own):
            own = own["nodes"] if isinstance(own, dict) else own
            return own if isinstance(own, str) else "".join(map(chr, own))

        return likeness(list(map(text, A)), list(map(text, B)))

    model = NSVNRegressor(kernel=kernel, random_state=0)
    model.fit(form(WORDS[:160]), Y[:160], X_val=form(WORDS[160:200]), y_val=Y[160:200])
    assert model.score(form(WORDS[200:]), Y[200:]) > 0.6
    assert model.predict(form(WORDS[:1])).shape == (1,)


def test_scikit_learns_tools_slice_a_matrix_and_a_list():
    model = NSVNClassifier(5, kernel="precomputed", random_state=0)
    assert cross_val_score(model, K, Y, cv=3).min() > 0.9
    grid = {"kernel": [{"name": likeness, "power": power} for power in (0, 1)]}
    search = GridSearchCV(model.set_params(kernel=likeness), grid, cv=2).fit(WORDS, Y)
    assert search.best_params_["kernel"]["power"] == 1
    assert pickle.loads(pickle.dumps(search.best_estimator_)).score(WORDS, Y) > 0.9


def test_a_saved_model_takes_similarities():
    model = NSVNClassifier(5, kernel="precomputed", threshold={"recall": 0.9}).fit(K, Y)
    save_model(model, "k.nsvn")
    only_supports = np.where(np.isin(np.arange(240), model.support_), K, np.nan)
    np.testing.assert_allclose(
        load_model("k.nsvn").predict_proba(only_supports), model.predict_proba(pd.DataFrame(K))
    )
    model = NSVNClassifier(5, kernel=likeness).fit(WORDS, Y)
    save_model(model, "f.nsvn")
    loaded = load_model("f.nsvn").predict(likeness(WORDS, model.support_vectors_))
    assert (loaded == model.predict(WORDS)).all()


@pytest.mark.parametrize(("kernel", "X"), [("precomputed", np.ones((240, 240))), (likeness, WORDS)])
def test_labels_with_no_signal_give_the_base_rate(kernel, X):
    model = NSVNClassifier(kernel=kernel, supports="l1", l1=10).fit(X, np.arange(240) % 4 == 0)
    assert len(model.support_vectors_) == 0
    np.testing.assert_allclose(model.predict_proba(X[:2])[:, 1], 0.25)


def test_mistakes_are_named():
    with pytest.raises(NSVNError, match="square"):
        NSVNClassifier(kernel="precomputed").fit(K[:, :100], Y)
    with pytest.raises(ValueError, match="240 features"):
        NSVNClassifier(3, kernel="precomputed").fit(K, Y).predict(K[:, :100])
    with pytest.raises(NSVNError, match="list of objects, not one str"):
        NSVNClassifier(3, kernel=likeness).fit(WORDS, Y).predict("abc")
    with pytest.raises(NSVNError, match=r"the similarity of '\w+' to '\w+' is nan"):
        NSVNClassifier(kernel=lambda A, B: likeness(A, B) * np.nan).fit(WORDS, Y)
    with pytest.raises(NSVNError, match="symmetric"):
        SVM(lambda A, B: A @ B[:, ::-1].T - A[:, :1]).fit(K[:, :3], Y)
