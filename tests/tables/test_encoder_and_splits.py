import numpy as np
import pandas as pd
import pytest

from nsvn_cli import NSVNError, splits
from nsvn_cli.tables.encoder import Encoder
from nsvn_cli.tables.frames import infer_frame
from nsvn_cli.ties import Ties

RNG = np.random.default_rng(0)


def table_of(**columns):
    return infer_frame(pd.DataFrame(columns), None)[0]


def test_everything_is_learned_from_the_training_rows():
    table = table_of(x=[1, np.nan, 3, 8, 1000], c=[*"abab", "new"])
    encoder = Encoder.learn(table[:4], False, 5)
    assert encoder(table).tolist() == [
        [1, 0, 1, 0],
        [3, 1, 0, 1],
        [3, 0, 1, 0],
        [8, 0, 0, 1],
        [1000, 0, 0, 0],
    ]
    assert encoder.surprises(table) == {("empty", "x"): 1, ("unseen", "c"): 1}
    standard, ranged = (Encoder.learn(table[:4], how, 5)(table[:4]) for how in (True, "range"))
    np.testing.assert_allclose(
        [standard.mean(axis=0), standard.std(axis=0)], [[0] * 4, [1] * 4], atol=1e-12
    )
    np.testing.assert_allclose([ranged.min(axis=0), ranged.max(axis=0)], [[-1] * 4, [1] * 4])


def test_ids_text_and_constants_are_left_out_and_measurements_are_not():
    n = 300
    numbers = {
        "row": RNG.permutation(n),
        "ticket": np.cumsum(RNG.integers(1, 4, n)),
        "customer_id": RNG.integers(0, 10**9, n),
        "flat": np.full(n, 0.1),
        "time": 1_700_000_000 + np.cumsum(RNG.integers(1, 3600, n)),
        "paid": RNG.integers(0, 10**6, n),
        "serial": 100_000 + np.cumsum(RNG.integers(1, 40, n)),
        "sorted_price": 100_000
        + np.sort(RNG.choice(1000, n, replace=False)) ** 3 // 5000
        + np.arange(n),
        "vintage": 1700 + np.arange(n),
        "day": np.arange(n),
    }
    table = table_of(**numbers, name=[f"gene{i}" for i in [*range(n - 9), *range(9)]])
    encoder = Encoder.learn(table, True, n)
    assert set(encoder.left_out) == {"row", "ticket", "customer_id", "flat", "serial", "name"}
    assert "row" not in Encoder.learn(table, True, n, ["row"]).left_out


def test_stratified_parts_are_disjoint_even_and_give_training_every_class():
    y = np.repeat([0, 1, 2], [700, 299, 1])
    parts = splits.split(1000, [200, 300, 500], RNG, y)
    assert sorted(np.concatenate(parts)) == list(range(1000))
    assert [np.mean(y[part] == 0) for part in parts] == pytest.approx([0.7] * 3, abs=0.01)
    assert 2 in y[parts[0]]


def test_no_group_is_split():
    groups = RNG.integers(0, 40, 1000)
    parts = splits.split(1000, [600, 200, 200], RNG, ties=Ties(groups))
    assert sum(len(set(groups[part])) for part in parts) == 40
    assert list(map(len, parts)) == pytest.approx([600, 200, 200], abs=40)


def test_sizes():
    assert splits.sizes([0.6, 0.2, 0.2], 101) == [61, 20, 20]
    assert splits.sizes([10, 0, 5], 101) == [10, 0, 5]
    for bad in ([0.7, 0.3, 0.3], [100, 1, 1], [-1, 1, 1]):
        with pytest.raises(NSVNError):
            splits.sizes(bad, 101)


def test_label_noise_flips_at_its_rate():
    y = np.arange(30_000) % 3
    assert np.mean(splits.with_label_noise(y, 3, 0.2, RNG) != y) == pytest.approx(0.2, abs=0.01)


def test_the_latest_rows_are_held_out_and_equal_times_are_not_parted():
    times = RNG.integers(30, size=500).astype(float)
    early, late = splits.split(500, [400, 100], RNG, ties=Ties(times=times))
    assert times[early].max() < times[late].min() and abs(len(late) - 100) < 20


def test_groups_are_stratified():
    y = np.repeat(np.arange(100) < 10, 3).astype(int)
    parts = splits.split(300, [150, 150], RNG, y, Ties(np.arange(300) // 3))
    assert all(12 <= y[part].sum() <= 18 for part in parts)


@pytest.mark.parametrize(
    ("values", "columns", "copied"),
    [(10**9, 1, True), (5, 20, True), (2, 4, False), (200, 1, False)],
)
def test_copies_are_tied_unless_rows_recur_by_chance(values, columns, copied):
    X = RNG.integers(values, size=(600, columns)).astype(float).repeat(3, axis=0)
    X[:3, 0], X[3:6, 0] = np.nan, [0.0, -0.0, 0.0]
    groups = Ties().with_copies(X).groups
    assert (groups is not None) == copied
    assert not copied or (np.ptp(groups.reshape(-1, 3), axis=1) == 0).all()
    assert not copied or len(set(groups)) == 600


def test_a_copy_joins_two_groups():
    X = np.arange(200.0)[:, None]
    X[199] = X[0]
    groups = Ties(np.arange(200) // 10).with_copies(X).groups
    assert groups[5] == groups[195] and len(set(groups)) == 19
