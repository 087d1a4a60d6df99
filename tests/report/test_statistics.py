import numpy as np
import pytest
from scipy import stats

from nsvn_cli.metrics import wilson
from nsvn_cli.report.statistics import mcnemar, over_splits


def test_the_interval_is_nadeau_and_bengios():
    differences = np.array([0.01, -0.02, 0.03, 0.02])
    expected = stats.t.ppf(1 - 0.025 / 3, 3) * np.sqrt((1 / 4 + 0.5) * differences.var(ddof=1))
    assert over_splits(differences, 0.5, 3).half_width == pytest.approx(expected)


def test_mcnemar_and_wilson_are_scipys():
    ours, theirs = np.repeat([1, 0, 1, 0], [12, 3, 5, 80]), np.repeat([0, 1, 1, 0], [12, 3, 5, 80])
    assert mcnemar(ours, theirs, 100, 1).p == pytest.approx(stats.binomtest(3, 15).pvalue)
    assert (
        mcnemar(ours, theirs, 100, 1).significant and not mcnemar(ours, theirs, 100, 2).significant
    )
    assert wilson(0.07, 100) == pytest.approx(
        stats.binomtest(7, 100).proportion_ci(method="wilson")
    )


def share_called_different(repeats, handicap=0.0, trials=400):
    """Four nearest-mean classifiers, each on its own column of one distribution."""
    rng, called = np.random.default_rng(0), 0
    y = np.arange(200) % 2 == 1
    for _ in range(trials):
        X = rng.normal(size=(200, 4)) + y[:, None] * [1.5, 1.5 - handicap, 1.5, 1.5]
        wrong = []
        for _ in range(repeats):
            train, test = np.split(rng.permutation(200), [150])
            middle = (X[train][y[train]].mean(axis=0) + X[train][~y[train]].mean(axis=0)) / 2
            wrong.append((X[test] > middle) != y[test, None])
        errors = np.mean(wrong, axis=1)
        tests = [
            over_splits(errors[:, j] - errors[:, 0], 50 / 150, 3)
            if repeats > 1
            else mcnemar(wrong[0][:, j], wrong[0][:, 0], 50, 3)
            for j in (1, 2, 3)
        ]
        called += any(test.significant for test in tests)
    return called / trials


@pytest.mark.parametrize("repeats", [1, 5, 30])
def test_equal_methods_are_called_different_at_most_at_the_stated_level(repeats):
    assert share_called_different(repeats) <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / 400)


def test_a_real_difference_is_found():
    assert share_called_different(30, handicap=1.3, trials=50) > 0.8
