import numpy as np
import pytest
from sklearn import svm as reference
from sklearn.datasets import make_blobs

from nsvn_cli import SVM, NSVNError
from nsvn_cli.errors import NSVNWarning
from nsvn_cli.models import svm

X, Y = make_blobs(120, centers=3, cluster_std=2, random_state=0)
VALUES = (np.sin(X[:, 0]) - np.sin(X[:, 0]).mean()) / np.sin(X[:, 0]).std()
RBF = {"name": "rbf", "gamma": 0.3}


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize(
    ("settings", "task", "y", "theirs"),
    [
        ({"C": 3}, "classification", Y, reference.SVC),
        ({"C": 3}, "classification", Y == 1, reference.SVC),
        ({"nu": 0.4}, "classification", Y == 1, reference.NuSVC),
        ({"C": 2, "epsilon": 0.2}, "regression", VALUES, reference.SVR),
        ({"C": 2, "nu": 0.4}, "regression", VALUES, reference.NuSVR),
        ({"nu": 0.2}, "novelty", Y, reference.OneClassSVM),
    ],
)
def test_each_machine_is_libsvms(settings, task, y, theirs, native, monkeypatch):
    monkeypatch.setattr(svm, "_SHARED_ROWS", 0 if native else 3000)
    ours = SVM(RBF, **settings).fit(X + 1e9, y, task)
    theirs = theirs(gamma=0.3, **settings).fit(X, y)
    expected = theirs.predict(X) if task == "regression" else theirs.decision_function(X)
    sign = -1 if task == "novelty" else 1
    np.testing.assert_allclose(sign * ours.scores(X + 1e9).squeeze(), expected, atol=0.03)


@pytest.mark.parametrize("kernel", ["linear", "polynomial", "perceptron"])
def test_libsvms_own_kernels_are_ours(kernel, monkeypatch):
    ours = SVM(kernel).fit(X, Y == 1).scores(X)
    monkeypatch.setattr(svm, "_SHARED_ROWS", 0)
    np.testing.assert_allclose(SVM(kernel).fit(X, Y == 1).scores(X), ours, atol=0.02)


def test_a_shared_sweep_equals_separate_fits():
    grams, y = svm.Grams(X), X[:, 0] > 0
    for C in (0.1, 1000, 10_000, 1):
        shared, alone = SVM(RBF, C).fit(X, y, grams=grams), SVM(RBF, C).fit(X, y)
        np.testing.assert_allclose(shared.scores(X), alone.scores(X), atol=0.01)


def test_a_hard_margin_that_does_not_exist_ends_and_says_so():
    with pytest.warns(NSVNWarning, match="no hard margin"):
        SVM("linear", margin="hard").fit(X[:30], np.arange(30) % 2)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"C": 1, "nu": 0.5}, "takes C with nu"),
        ({"epsilon": 0.1}, "no SVM for classification"),
        ({"margin": "hard", "C": 1}, "has no C"),
        ({"kernel": "mlp"}, "fixed, symmetric"),
        ({"nu": 0.99}, "infeasible"),
    ],
)
def test_nonsense_is_refused(settings, reason):
    with pytest.raises(NSVNError, match=reason):
        SVM(**settings).fit(X, Y == 1)
