"""Each step of growth earns something: the same fits are made with it and without it."""

import numpy as np
import pytest
from sklearn.datasets import make_friedman1

from nsvn_cli import NSVNClassifier, NSVNRegressor
from nsvn_cli.models import tuning
from nsvn_cli.models.fitting.growth import Growth, Stage, hold_out
from nsvn_cli.models.fitting.paper import Trainer
from nsvn_cli.models.fitting.regularisation import Regularisation
from nsvn_cli.models.rows import TrainingSet
from nsvn_cli.targets import code_classes
from nsvn_cli.ties import Ties


@pytest.fixture(autouse=True)
def without_a_teacher(monkeypatch):
    monkeypatch.setattr(tuning, "FEWEST_TAUGHT_ROWS", np.inf)


def blobs(rng, n):
    """Few noisy rows, which a close fit memorises."""
    y = np.arange(n) % 2
    return rng.normal(size=(n, 20)) + 0.5 * y[:, None], y


def skewed(rng, n):
    """The classes part within the bulk of a column whose tail is far longer."""
    X = rng.normal(size=(n, 2))
    y = (np.abs(X[:, 0]) < 0.6).astype(int)
    X[:, 0] = np.sinh(4 * X[:, 0])
    return X, y


def friedman(rng, n):
    return make_friedman1(n, noise=0.5, random_state=rng.integers(1000))


def exact(rng, n):
    X = rng.uniform(-2, 2, (n, 2))
    return X, np.sin(2 * X[:, 0]) * X[:, 1]


def fits(make, rows, seeds=3, validate=False, **settings):
    """The mean loss on new rows (the Brier score or the squared error), and the mean size."""
    found = []
    for seed in range(seeds):
        X, y = make(np.random.default_rng(seed), rows + 2000)
        kind = NSVNRegressor if y.dtype == float else NSVNClassifier
        validation = make(np.random.default_rng(99), 500) if validate else ()
        model = kind(random_state=seed, **settings).fit(X[:rows], y[:rows], None, *validation)
        f = model.predict(X) if y.dtype == float else model.predict_proba(X)[:, 1]
        found.append((np.mean((f - y)[rows:] ** 2), len(model.support_vectors_)))
    return np.mean(found, axis=0)


LOSS, SIZE = 0, 1
# The step, how to switch it off, where it shows, in what, and the least factor by which it does.
STEPS = {
    "asinh": ((tuning, "HEAVY_KURTOSIS", np.inf), (skewed, 300), LOSS, 1.5),
    "jitter": ((tuning, "JITTER", 0), (blobs, 100), LOSS, 1.15),
    "gains": ((tuning, "GAIN_RATE", 0), (friedman, 500), LOSS, 1.15),
    "free centres": ((tuning, "CENTRE_RATE", 0), (friedman, 500), LOSS, 2),
    "prior on the axes": ((tuning, "PROJECTION_PRIOR", 0), (friedman, 500), LOSS, 1.5),
    "noise": ((Regularisation, "with_noise", lambda self, _: self), (exact, 300), LOSS, 1.3),
    "pruning": ((Growth, "prune", lambda self, stages, _: stages), (friedman, 500), SIZE, 1.5),
    "finish": ((Trainer, "finish", lambda self, network, _: network), (friedman, 500), LOSS, 1.1),
}


@pytest.mark.parametrize(("switch", "data", "figure", "factor"), STEPS.values(), ids=STEPS)
def test_the_fit_is_worse_without_the_step(monkeypatch, switch, data, figure, factor):
    with_it = fits(*data)
    monkeypatch.setattr(*switch)
    assert fits(*data)[figure] > factor * with_it[figure]


def test_a_collapsed_gain_gets_another_chance_at_the_next_size(monkeypatch):
    entering, leaving, best_of = [], [], Trainer.best_of

    def watched(self, draws, network, *rest):
        entering.append(network.embedding.gain.min())
        leaving.append((network := best_of(self, draws, network, *rest)).embedding.gain.min())
        return network

    monkeypatch.setattr(Trainer, "best_of", watched)
    fits(friedman, 2000, seeds=1)
    assert min(leaving[:-1]) < 0.3 and min(entering) == pytest.approx(1 / np.e)


def test_the_smallest_network_within_the_noise_of_the_best_is_chosen():
    rng = np.random.default_rng(0)
    held = TrainingSet(np.zeros((100, 1)), np.zeros((100, 1)), np.full(100, 0.01), None, None)
    noise = rng.permuted(np.tile([-0.9, 0.9], (4, 50)), axis=1)  # a standard error of about 0.13
    stages = [Stage(None, own + n, own, 0) for own, n in zip([2, 1.3, 1.04, 1], noise)]
    assert Growth(None, held, held).choose(stages) is stages[2]


@pytest.mark.parametrize("classes", [None, np.arange(3)])
def test_a_fifth_is_held_out_evenly(classes):
    y = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [900, 99, 1]))
    targets = np.arange(1000.0)[:, None] if classes is None else code_classes(y, 3)
    rows = TrainingSet(np.zeros((1000, 1)), targets, np.ones(1000), np.arange(1000), classes)
    kept, held = hold_out(rows, np.random.default_rng(0), Ties())
    assert sorted([*kept.indices, *held.indices]) == list(range(1000))
    if classes is None:
        assert np.bincount(held.indices // 100).tolist() == [20] * 10
    else:
        assert np.bincount(held.y).tolist() == [180, 20]
