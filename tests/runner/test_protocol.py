"""What a run computes."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file
from sklearn.metrics import balanced_accuracy_score, log_loss, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from nsvn_cli.runner.spec.plan import make_plan

SWEEPS = """
methods:
  svm: {model: svm, sweep: {kernel.width: [2, 0.5], C: [0.1, 1, 10]}}
  nsvn:
    model: nsvn
    inherit: {kernel: svm}
    params: {supports: random, draws: 3, learn: weights}
    sweep: {m: [2, 5, 20]}
"""


def test_test_rows_play_no_part_in_any_choice(experiment, records, churn):
    churn[:300].to_csv("train.csv", index=False)
    test = churn[300:]
    text = (
        "repeats: 2\ndatasets: {d: {path: train.csv, test: test.csv}}"
        + SWEEPS
        + "  auto: {model: nsvn}"
    )
    changed = test.assign(
        age=test.age * 50, plan="new", spend=np.nan, left=np.resize(["no", "yes", "?!"], 100)
    )
    for rows in (test, changed):
        rows.to_csv("test.csv", index=False)
        experiment(text)

    def choices(record):
        points = [(p["params"], p["train"], p["valid"], p["n_support"]) for p in record["points"]]
        return record["resolved"], record["n_support"], record["curve"], points

    before, after = records()[:6], records()[6:]
    assert list(map(choices, before)) == list(map(choices, after))
    assert all(old["test"] < new["test"] for old, new in zip(before, after))


def test_the_lowest_validation_error_wins_then_the_fewest_supports(experiment, records):
    experiment("repeats: 4\ndatasets: {breast-cancer: }" + SWEEPS)
    for record in records():
        best = min(record["points"], key=lambda point: (point["valid"], point["n_support"]))
        assert (record["chosen"], record["test"]) == (best["params"], best["test"])
    svm, nsvn = records()[:2]
    assert nsvn["resolved"]["kernel"] == svm["resolved"]["kernel"]
    frame = pd.read_json("results/e/jobs.jsonl", lines=True)
    assert frame.points.map(len).tolist() == [6, 3] * 4


def test_table1_agrees_with_an_independent_script(nsvn, records):
    """The expected means are those of benchmarks/plain_table1.py over 200 splits."""
    expected = {
        "breast-cancer": (3.43, 3.30),
        "noisy-breast-cancer": (3.65, 4.28),
        "ionosphere": (7.39, 6.85),
    }
    nsvn("run", "table1.yaml", *(f"--only={name}" for name in expected))
    frame = pd.DataFrame(records("results/table1"))
    for name, means in expected.items():
        for method, mean in zip(("svm", "nsvn"), means):
            errors = 100 * frame[(frame.dataset == name) & (frame.method == method)].test
            assert abs(errors.mean() - mean) < 3 * errors.sem()


def test_label_noise_touches_training_labels_only(experiment, records):
    experiment(
        """
        datasets: {breast-cancer: {label_noise: 0.3}}
        methods: {a: {model: svm, params: {C: 0.3}}}
    """
    )
    (point,) = records()[0]["points"]
    assert point["train"] > 0.2 > 0.08 > max(point["valid"], point["test"])


@pytest.mark.parametrize(
    ("metric", "reference"),
    [
        ("error", lambda y, model, X: 1 - model.score(X, y)),
        ("balanced_error", lambda y, model, X: 1 - balanced_accuracy_score(y, model.predict(X))),
        ("log_loss", lambda y, model, X: log_loss(y, model.predict_proba(X))),
        (
            "roc_auc",
            lambda y, model, X: roc_auc_score(y, model.predict_proba(X), multi_class="ovr"),
        ),
    ],
)
def test_metrics_and_a_split_in_file_order(experiment, metric, reference):
    X = np.random.default_rng(0).normal(size=(300, 3)).round(4)
    y = np.digitize(X[:, 0] + np.random.default_rng(1).normal(size=300), [-1, 0.3])
    np.savetxt("d.csv", np.column_stack([X, y]), "%g", ",")
    rows = experiment(f"""
        metric: {metric}
        datasets: {{d: {{path: d.csv, shuffle: false, split: [100, 100, 100]}}}}
        methods: {{a: {{model: sklearn.naive_bayes.GaussianNB, refit: true}}}}
    """)
    X = StandardScaler().fit(X[:200]).transform(X)
    expected = reference(y[200:], GaussianNB().fit(X[:200], y[:200]), X[200:])
    assert rows["d", "a"][f"test_{metric}"]["mean"] == pytest.approx(expected)


def test_libsvm_files_give_libsvms_answer(experiment):
    X = np.random.default_rng(0).normal(size=(400, 4)).round(3) * [1, 10, 100, 5]
    y = X[:, 0] * X[:, 1] > 0
    dump_svmlight_file(X[:200], y[:200], "a", zero_based=False)
    dump_svmlight_file(X[200:], y[200:], "a.t", zero_based=False)
    row = experiment("""
        datasets: {d: {path: a, test: a.t, split: [200, 0], standardize: range}}
        methods: {a: {model: svm, params: {C: 2, kernel: {name: rbf, gamma: 2}}}}
    """)["d", "a"]
    X = MinMaxScaler((-1, 1)).fit(X[:200]).transform(X)
    svc = SVC(C=2, gamma=2).fit(X[:200], y[:200])
    assert row["n_support"]["median"] == len(svc.support_)
    assert row["test_error"]["mean"] == pytest.approx(1 - svc.score(X[200:], y[200:]))


def test_a_pipeline_with_a_sweep_and_a_refit(experiment, records, churn):
    experiment("""
        datasets: {churn: {path: churn.csv, target: left}}
        methods:
          a:
            model: [sklearn.decomposition.PCA, sklearn.svm.SVC]
            params: {svc__class_weight: {yes: 2}}
            sweep: {pca__n_components: [1, 6]}
            refit: true
    """)
    (record,) = records()
    assert record["chosen"] == {"pca__n_components": 6}
    assert (record["n_train"], record["n_test"], record["valid_test"]) == (320, 80, None)
    assert record["n_support"] > 0 and record["fit_seconds"] > 0 and record["predict_seconds"] > 0


def test_groups_stay_together_and_are_no_input(churn):
    churn.assign(shop=np.arange(400) % 20).to_csv("g.csv", index=False)
    Path("e.yaml").write_text("datasets: {d: {path: g.csv, target: left, group: shop}}" + SWEEPS)
    problem = make_plan(Path("e.yaml"), [], []).parts[0].problem
    assert [len(set(rows % 20)) for rows in problem.split(0)] == [12, 4, 4]
    assert "shop" not in problem.dataset.table.names


def test_a_nan_score_never_wins(experiment):
    Path("flaky.py").write_text("""
import numpy as np
from sklearn.dummy import DummyRegressor
class Flaky(DummyRegressor):
    def predict(self, X):
        return super().predict(X) * (np.nan if self.strategy == "mean" else 1)
""")
    rows = experiment("""
        datasets: {diabetes-score: }
        methods: {a: {model: flaky.Flaky, sweep: {strategy: [mean, median]}}}
    """)
    assert rows["diabetes-score", "a"]["chosen"] == {"strategy": "median"}


def test_novelty_detection_scores_novel_rows_higher(experiment):
    rows = experiment("""
        datasets: {breast-cancer: {normal: benign}}
        methods: {svm: {model: svm, params: {nu: 0.2}}, sk: {model: sklearn.svm.OneClassSVM}}
    """)
    assert [row["test_roc_auc"]["mean"] > 0.95 for row in rows.values()] == [True, True]


def test_a_method_can_be_handed_the_raw_columns(experiment, churn):
    churn.assign(seen=pd.date_range("2020-01-01", periods=400)).to_csv("churn.csv", index=False)
    Path("trees.py").write_text(
        """
from sklearn.ensemble import HistGradientBoostingClassifier
class Trees(HistGradientBoostingClassifier):
    def fit(self, X, y):
        assert list(X) == ["age", "spend", "plan", "joined", "seen", "seen_season", "seen_weekday"]
        assert list(X.plan.cat.categories) == ["basic", "café", "plus"]
        assert X.spend.isna().any() and X.age.min() >= 18
        return super().fit(X, y)
""",
        "utf-8",
    )
    text = "datasets: {d: {path: churn.csv, target: left}}\n"
    text += "methods: {t: {model: trees.Trees, raw: true}}"
    assert experiment(text)["d", "t"]["test_error"]["mean"] < 0.2
