"""Cross-validation, a dataset's sweep, objects, and what a run keeps."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nsvn_cli import load_model
from nsvn_cli.runner.spec.objects import read_matrix, read_objects
from nsvn_cli.runner.spec.plan import make_plan
from nsvn_cli.tables.raw import ReadOptions

QUICK = "{m: 8, kernel: rbf, supports: random, learn: weights}"


def problems(dataset):
    Path("e.yaml").write_text(f"datasets: {{d: {dataset}}}\nmethods: {{a: {{model: svm}}}}")
    return [part.problem for part in make_plan(Path("e.yaml"), [], []).parts]


@pytest.mark.parametrize("group", ["null", "shop"])
def test_folds_test_each_row_once_and_keep_classes_even_or_groups_whole(churn, group):
    churn.assign(shop=np.arange(400) % 23).to_csv("g.csv", index=False)
    (problem,) = problems(f"{{path: g.csv, target: left, folds: 4, group: {group}}}")
    rounds = [[problem.split(4 * r + fold) for fold in range(4)] for r in range(2)]
    for folds in rounds:
        assert sorted(np.concatenate([test for *_, test in folds])) == list(range(400))
        for parts in folds:
            assert sorted(np.concatenate(parts)) == list(range(400))
            if group == "shop":
                assert sum(len(set(rows % 23)) for rows in parts) == 23
            else:
                assert list(map(len, parts)) == [225, 75, 100]
                assert abs(problem.dataset.y[parts[2]].mean() - problem.dataset.y.mean()) < 0.015
    assert set(rounds[0][0][2]) != set(rounds[1][0][2])


def test_each_fold_chooses_refits_and_is_corrected_for_overlap(experiment, records, nsvn):
    rows = experiment("""
        repeats: 2
        datasets: {ionosphere: {folds: 3}}
        methods: {a: {model: svm, sweep: {C: [0.1, 10]}}, b: {model:
        sklearn.naive_bayes.GaussianNB}}
    """)
    assert all(r["n_train"] + r["n_test"] == 351 for r in records())
    differences = np.diff(np.reshape([r["test"] for r in records()], (6, 2))).ravel()
    expected = stats.t.ppf(0.975, 5) * np.sqrt((1 / 6 + 1 / 2) * differences.var(ddof=1))
    assert rows["ionosphere", "b"]["difference"]["half_width"] == pytest.approx(expected)
    assert "over 2 × 3 folds" in nsvn("report").stdout


def test_a_dataset_sweep_holds_the_test_rows_fixed_and_nests_the_training_rows():
    sweep = "{label_noise: [0, 0.2], train_rows: [20, 80]}"
    splits = [own.split(1) for own in problems(f"{{source: ionosphere, sweep: {sweep}}}")]
    assert [len(train) for train, *_ in splits] == [20, 80] * 2
    assert set(splits[0][0]) < set(splits[3][0])
    assert len({(*valid, *test) for _, valid, test in splits}) == 1


def test_a_learning_curve_is_reported_and_drawn(experiment, nsvn, records):
    rows = experiment("""
        datasets: {ionosphere: {folds: 3, sweep: {train_rows: [6, 150]}}}
        methods: {a: {model: svm}}
    """)
    few, many = rows.values()
    assert few["point"] == {"train_rows": 6} and {r["n_train"] for r in records()} == {6, 150}
    assert few["test_error"]["mean"] > 2 * many["test_error"]["mean"]
    drawn = nsvn("report", "--plot=curves", "--format=svg", "--width=3", "--only=ionosphere").stdout
    assert 'width="216pt"' in drawn and "train_rows" in drawn


def test_a_refit_gets_noisy_validation_labels_too(experiment, records):
    experiment("""
        datasets: {breast-cancer: {label_noise: 0.3, split: [20, 400, 100]}}
        methods: {a: {model: svm, refit: true}}
    """)
    assert records()[0]["points"][0]["train"] > 0.2


@pytest.mark.parametrize(
    ("dataset", "reason"),
    [
        ("{folds: 3, shuffle: false}", "every row in turn"),
        ("{folds: 3, split: [0.6, 0.2, 0.2]}", "without a 'test' file or 'folds'"),
        ("{sweep: {split: [[0.6, 0.2, 0.2]]}}", "can sweep label_noise, train_rows"),
        ("{sweep: {label_noise: [2]}}", "less than or equal to 1"),
        ("{sweep: {label_noise: [0, 0]}}", "repeat a value"),
        ("{train_rows: 300}", "the split has 211"),
    ],
)
def test_nonsense_is_refused(nsvn, dataset, reason):
    Path("e.yaml").write_text(
        f"datasets: {{ionosphere: {dataset}}}\nmethods: {{a: {{model: svm}}}}"
    )
    assert reason in nsvn("run", "e.yaml", status=1).stderr


@pytest.mark.parametrize(
    "method",
    [
        "{model: nsvn, params: {m: 8, kernel: rbf, supports: random, learn: kernel}}",
        f"{{model: nsvn_cli.NSVNClassifier, params: {QUICK}}}",
        f"{{model: nsvn_cli.NSVNClassifier, params: {QUICK}, raw: true}}",
    ],
)
def test_kept_predictions_name_their_rows_and_kept_models_give_them(
    experiment, records, churn, method
):
    churn.loc[3, "left"] = None
    churn.to_csv("churn.csv", index=False)
    text = f"datasets: {{d: {{path: churn.csv, folds: 2}}}}\nmethods: {{'a/..': {method}}}"
    before = experiment(text)["d", "a/.."]
    row = experiment(text, "--set", "keep=[predictions, models]")["d", "a/.."]
    assert row["test_error"] == before["test_error"] and before["kept"] is None
    folder = Path("results/e", row["kept"])
    kept = [pd.read_csv(folder / f"{fold}.csv") for fold in range(2)]
    assert sorted(pd.concat(kept).row) == [n for n in range(1, 401) if n != 4]
    for fold, (own, record) in enumerate(zip(kept, records()[2:])):
        rows, model = churn.iloc[own.row - 1], load_model(folder / f"{fold}.nsvn")
        assert list(own.target) == list(rows.left)
        assert (own.target != own.prediction).mean() == pytest.approx(record["test"])
        assert list(model.predict(rows)) == list(own.prediction)
        np.testing.assert_allclose(model.predict_proba(rows)[:, 1], own.p_yes)
    experiment(text, "--set", "keep=[models]")
    assert len(records()) == 4


@pytest.fixture
def words():
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    texts = ["".join(rng.choice(list("aaabcd" if own else "abcddd"), 30)) for own in y]
    table = pd.DataFrame({"text": texts, "kind": np.array(["x", "y"], object)[y]})
    table.loc[5, "kind"] = None
    table.to_csv("words.csv", index=False)
    Path("mine.py").write_text("""
import numpy as np
def likeness(A, B, width=5):
    a, b = (np.array([list(own).count("a") for own in words]) for words in (A, B))
    return np.exp(-np.abs(a[:, None] - b) / width)
""")
    counts = table.text.str.count("a").to_numpy()
    return table, np.exp(-np.abs(counts[:, None] - counts) / 5)


def test_objects_go_to_a_function_or_an_estimator_as_they_are(experiment, words):
    text = """
        datasets: {d: {path: words.csv, objects: text, target: kind}}
        methods:
          svm: {model: svm, params: {kernel: mine.likeness}, sweep: {kernel.width: [5, 10]}}
          nsvn: {model: nsvn, inherit: {kernel: svm}, params: {m: 4, supports: random}}
          letters:
            model: [sklearn.feature_extraction.text.CountVectorizer, sklearn.svm.SVC]
            params: {countvectorizer__analyzer: char}
    """
    rows = experiment(text)
    assert max(row["test_error"]["mean"] for row in rows.values()) < 0.15
    assert rows["d", "nsvn"]["n_calls"]["median"] == 4 * 71
    words[0].assign(text=words[0].text.map(list)).to_json("w.jsonl", orient="records", lines=True)
    lists = experiment(text.replace("words.csv", "w.jsonl"), "--set", "methods.letters=null")
    assert lists["d", "nsvn"]["test_error"]["mean"] < 0.15


def test_a_matrix_in_any_form_is_part_of_the_key(experiment, records, words, nsvn):
    table, K = words
    K = K.round(6)
    table.kind.fillna("x").to_csv("labels.csv", index=False)
    np.save("K.npy", K)
    np.savetxt("K.txt", K)
    pd.DataFrame(K).to_csv("K.csv")
    pd.DataFrame(K, table.text, table.text).to_csv("named.csv", sep=";", decimal=",")
    text = """
        keep: [models, predictions]
        datasets: {d: {path: words.csv, matrix: K.npy}}
        methods:
          nsvn: {model: nsvn, params: {kernel: precomputed, m: 4}}
          svm: {model: svm, params: {kernel: precomputed}}
          svc: {model: sklearn.svm.SVC, params: {kernel: precomputed}}
    """
    for name in ("K.npy", "K.txt", "K.csv", "named.csv"):
        rows = experiment(text.replace("K.npy", name))
    assert len(records()) == 3 and max(record["test"] for record in records()) < 0.15
    assert rows["d", "svm"]["n_support"] == rows["d", "svc"]["n_support"]
    kept = pd.read_csv(folder := Path("results/e", rows["d", "nsvn"]["kept"], "0.csv"))
    assert list(load_model(folder.with_suffix(".nsvn")).predict(K[kept.row - 1])) == list(
        kept.prediction
    )

    np.save("K.npy", K**2)
    experiment(text, "--set", "datasets.d.path=labels.csv")
    experiment(text)
    assert len(records()) == 9
    for change, reason in (
        ("methods.nsvn.params.kernel=rbf", "need 'kernel: precomputed'"),
        ("datasets.d={source: ionosphere}", "needs a dataset with a 'matrix'"),
        ("datasets.d.matrix=words.csv", "words.csv"),
    ):
        assert reason in nsvn("run", "e.yaml", "--set", change, status=1).stderr
    np.save("K.npy", K[1:, 1:])
    assert "(119, 119), but the labels have 120" in nsvn("run", "e.yaml", status=1).stderr


def test_a_wrong_derivative_stops_the_run_before_it_starts(nsvn):
    Path("mine.py").write_text("""
from nsvn_cli.models.kernels.gaussian import RBF
from nsvn_cli.models.losses import Doom2
class Loss(Doom2):
    def slope(self, margin):
        return -super().slope(margin)
class Kernel(RBF):
    def gradient(self, *own):
        return {"gamma": -super().gradient(*own)["gamma"]}
""")
    for params, name in (("loss: mine.Loss", "slope"), ("kernel: mine.Kernel", "gamma")):
        text = f"datasets: {{ionosphere: }}\nmethods: {{a: {{model: nsvn, params: {{{params}}}}}}}"
        Path("e.yaml").write_text(text)
        assert f"the derivative '{name}' is off" in nsvn("run", "e.yaml", status=1).stderr
    assert not Path("results").exists()


def test_copies_of_a_row_do_not_flatter_a_method(experiment):
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.normal(size=(150, 6)).round(2), rng.integers(2, size=150)])
    np.savetxt("d.csv", rows.repeat(4, axis=0), "%g", ",")
    text = "datasets: {d: {path: d.csv, folds: 3}}\nmethods: {a: {model: svm, params: {C: 1000}}}"
    assert experiment(text)["d", "a"]["test_error"]["mean"] > 0.35


def test_init_lists_copies_and_writes(nsvn, churn):
    assert "Table 1 of Vincent" in nsvn("init").stdout
    nsvn("init", "table1")
    assert "jobs to run" in nsvn("run", "./table1.yaml", "--dry-run").stdout
    Path("table1.yaml").write_text("mine")
    assert "exists already" in nsvn("init", "table1.yaml", status=1).stderr
    assert Path("table1.yaml").read_text() == "mine"
    nsvn("init", "sequences")
    assert Path("warping.py").exists()

    churn[:60].rename(columns={"age": "null", "left": "#: 1\u2028"}).to_csv("a b.csv", index=False)
    for options, name in ((["--target=null"], "a b"), (["sub/first"], "sub/first")):
        nsvn("init", "--data", "a b.csv", *options)
        nsvn("run", name, "--out", "r", "--set", "methods.nsvn.params.m=3")
        rows = json.loads(nsvn("report", "r", "--format=json").stdout)["rows"]
        assert [(row["status"], row["repeats"]) for row in rows] == [("ok", 5)] * 4
        assert rows[0]["metric"] == ("rmse" if name == "a b" else "error")


def test_a_named_matrix_is_matched_by_name_and_text_objects_lose_their_spaces():
    K = pd.DataFrame(np.arange(9.0).reshape(3, 3), list("cab"), list("cab"))
    K[list("abc")].to_csv("K.csv")
    assert (read_matrix(Path("K.csv"), 3) == K.to_numpy()).all()
    Path("w.csv").write_text("label,word\nyes, a b \nno,c\n")
    assert read_objects(Path("w.csv"), ReadOptions(header=True), "word", range(2)) == ["a b", "c"]
