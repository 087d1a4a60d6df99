import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

from nsvn_cli import NSVNClassifier
from nsvn_cli.datasets import cache, catalogue
from nsvn_cli.errors import NSVNWarning
from nsvn_cli.models.solvers import newton

REFERENCES = {
    "tanh-squared": lambda m: (0.65 - np.tanh(m)) ** 2,
    "squared": lambda m: (1 - m) ** 2,
    "exponential": lambda m: np.exp(-m),
    "logitboost": lambda m: np.log2(1 + np.exp(-2 * m)),
    "squared-hinge": lambda m: np.maximum(1 - m, 0) ** 2,
    "logistic": lambda m: np.log(1 + np.exp(-m)),
}


@pytest.fixture(params=["breast-cancer", "ionosphere"])
def data(request):
    dataset = cache.load(catalogue.entry(request.param))[:200]
    return dataset.table.values / dataset.table.values.std(), dataset.y


def fit(X, y, loss="tanh-squared", draws=1):
    kernel = {"name": "rbf", "gamma": 0.03}
    settings = {"supports": "random", "learn": "weights", "weight_decay": 1e-4, "random_state": 0}
    return NSVNClassifier(15, kernel=kernel, loss=loss, draws=draws, **settings).fit(X, y)


@pytest.mark.parametrize("loss", REFERENCES)
def test_the_optimum_is_scipys(data, loss):
    X, y = data
    model = fit(X, y, loss)
    K = np.exp(-0.03 * cdist(X, model.support_vectors_, "sqeuclidean"))

    def objective(w):
        return REFERENCES[loss]((2 * y - 1) * (K @ w[:-1] + w[-1])).mean() + 1e-4 * w[:-1] @ w[:-1]

    reference = minimize(objective, np.zeros(16), method="BFGS", options={"gtol": 1e-8})
    ours = np.append(model.dual_coef_, model.intercept_)
    assert objective(ours) == pytest.approx(reference.fun, abs=1e-7)
    np.testing.assert_allclose(ours, reference.x, atol=0.02)


def test_the_draw_with_the_lowest_training_loss_is_kept(data):
    X, y = data
    costs = [
        REFERENCES["tanh-squared"]((2 * y - 1) * fit(X, y, draws=k).decision_function(X)).mean()
        for k in (1, 3, 30)  # each begins with the same draws
    ]
    assert costs[0] + 1e-6 >= costs[1] >= costs[2] - 1e-6
    assert costs[0] > costs[2] + 1e-4


def test_streamed_features_give_the_same_model(data, monkeypatch):
    kept = fit(*data, draws=4)
    monkeypatch.setattr(newton, "_CACHED_CELLS", 600)
    np.testing.assert_allclose(fit(*data, draws=4).dual_coef_, kept.dual_coef_, atol=1e-8)


def test_a_fit_that_does_not_converge_ends_and_says_so(data, monkeypatch):
    monkeypatch.setattr(newton, "MAX_STEPS", 2)
    with pytest.warns(NSVNWarning, match="not converged"):
        fit(*data)


@pytest.mark.filterwarnings("error")
def test_a_softmax_over_many_classes_reaches_scikit_learns_optimum():
    X, y = load_digits(return_X_y=True)
    X, y, decay = X[:400], y[:400], 1e-5
    model = NSVNClassifier(
        20, kernel="rbf", supports="random", draws=2, learn="weights", weight_decay=decay,
        random_state=0,
    ).fit(X, y)  # fmt: skip
    K = model.network_.similarity(X)
    theirs = LogisticRegression(C=1 / (2 * decay * len(y)), solver="newton-cg", tol=1e-10).fit(K, y)
    np.testing.assert_allclose(model.predict_proba(X), theirs.predict_proba(K), atol=1e-3)
