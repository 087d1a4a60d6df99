"""The scores that `train` prints hold on new rows, and `evaluate` computes the same ones."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from nsvn_cli import NSVNClassifier, NSVNError, NSVNRegressor, load_model, save_model
from nsvn_cli.models.fitting import growth
from nsvn_cli.models.rows import copies
from nsvn_cli.predictor import tally
from nsvn_cli.predictor.profiles import Profile
from nsvn_cli.predictor.training import assess
from nsvn_cli.ranking import Ranking
from nsvn_cli.tables.columns import Number
from nsvn_cli.tables.readers import text
from nsvn_cli.targets import Decision

pytestmark = pytest.mark.filterwarnings("ignore::nsvn_cli.errors.NSVNWarning")
QUICK = ["--set", "m=6", "--set", "supports=random"]
MEMORY = [
    f"--set={own}"
    for own in ("kernel=rbf", "kernel.width=0.05", "m=300", "supports=random", "learn=weights")
]


def loans(n, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n, 3)), columns=["debt", "age", "noise"])
    bad = rng.random(n) < 1 / (1 + np.exp(2.5 - 1.5 * table.debt + 0.5 * table.age))
    return table.assign(status=np.where(bad, "bad", "good"))


@pytest.fixture
def ask(nsvn):
    return lambda *words: json.loads(nsvn(*words, "--format", "json").stdout)


def test_copies_of_a_row_do_not_flatter_train_or_run(nsvn, ask, experiment, monkeypatch):
    monkeypatch.setattr(assess, "CROSS_VALIDATED_ROWS", 1000)
    rng = np.random.default_rng(0)
    table = (
        pd.DataFrame(rng.normal(size=(120, 6))).add_prefix("x").assign(y=rng.choice([*"ab"], 120))
    )
    pd.concat([table] * 4, ignore_index=True).to_csv("d.csv", index_label="id")
    assert "on 480 rows by cross-validation" in nsvn("train", "d.csv", *MEMORY).stdout
    found = ask("inspect", "d.nsvn")
    low, high = found["intervals"]["error"]
    assert found["scores"]["error"] > 0.35 and high - low > 0.15  # 120 rows' worth
    file = "datasets: {d: {path: d.csv}}\nmethods: {m: {model: svm, params: {C: 100}}}\nrepeats: 4"
    together, anywhere = (
        experiment(file, "--set", f"copies={own}")["d", "m"] for own in ("together", "anywhere")
    )
    assert together["test_error"]["mean"] > 0.35 > anywhere["test_error"]["mean"]


def test_the_latest_rows_and_unseen_people_are_scored_too(nsvn, ask):
    rng, n = np.random.default_rng(0), 900
    day, person = rng.integers(200, size=n), rng.integers(60, size=n)
    table = pd.DataFrame(
        {"day": np.datetime64("2024-01-01") + day, "patient": person, "x": rng.random(n)}
    )
    table["patient"] = "P" + table.patient.astype(str)
    table.assign(y=day / 12 + 3 * rng.normal(size=60)[person] + table.x).to_csv(
        "d.csv", index=False
    )
    summary = nsvn("train", "d.csv", "--set=m=20", "--set=supports=random")
    assert summary.stderr.count("to measure") == 1 and "with --group" in " ".join(
        summary.stdout.split()
    )
    found = ask("inspect", "d.nsvn")
    assert list(found["also"]) == ["the latest by day", "unseen values of patient"]
    assert all(
        own["scores"]["rmse"] > 1.5 * found["scores"]["rmse"] for own in found["also"].values()
    )


@pytest.mark.parametrize("role", ["time", "group"])
def test_a_role_holds_for_the_report_and_inside_the_fit(nsvn, ask, monkeypatch, role):
    table, inner = loans(90, 0), []
    table.insert(0, "batch", batch := np.arange(90) % 15 / 2)
    table.to_csv("d.csv", index=False)
    hold_out = growth.hold_out
    monkeypatch.setattr(growth, "hold_out", lambda *own: inner.append(hold_out(*own)) or inner[-1])
    summary = nsvn("train", "d.csv", f"--{role}", "batch").stdout
    kept, held = (batch[own.indices] for own in inner[-1])
    assert not set(kept) & set(held) and (role == "group" or kept.max() < held.min())
    assert ("the latest by batch" if role == "time" else "whole groups of batch") in summary
    assert ("batch" in ask("inspect", "d.nsvn")["columns"]) == (role == "time")
    NSVNClassifier().fit(table[["debt"]], table.status, **{f"{role}s": table.batch})
    assert not set(batch[inner[-1][0].indices]) & set(batch[inner[-1][1].indices])


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--time plan", "neither dates nor numbers"),
        ("--group left", "is the target"),
        ("--weight spend", "data row 1: a weight is negative or empty"),
        ("--weight agee", "Did you mean 'age'"),
        ("--set threshold=2", "between 0 and 1"),
        ("--set threshold.recall=80", "a share such as 0.8"),
        ("--set threshold.false_positive=1", "the costs false_positive and false_negative"),
        ("--target plan --set threshold=0.3", "two classes"),
        ("--set pos_label=maybe", "unknown class"),
    ],
)
def test_bad_requests_are_named(nsvn, churn, options, said):
    assert said in nsvn("train", "churn.csv", *options.split(), status=1).stderr


def test_a_giveaway_is_named_and_so_is_a_model_with_no_signal(nsvn, ask):
    table = loans(150, 0)
    table.insert(0, "recovered", np.where(table.status == "bad", table.age, np.nan))
    table.to_csv("d.csv", index=False)
    assert "recovered alone gives the target away" in nsvn("train", "d.csv", *QUICK).stdout
    loans(600, 1)[["noise", "status"]].to_csv("n.csv", index=False)
    assert "no clear gain over the majority class" in nsvn("train", "n.csv", *QUICK).stdout
    pd.DataFrame({"x": np.arange(98) % 2, "y": np.arange(98) % 14 < 4}).to_csv("n.csv", index=False)
    assert "ignores its inputs" in nsvn("train", "n.csv").stdout
    assert ask("inspect", "n.nsvn")["giveaways"] == []


@pytest.mark.parametrize(
    "goal", [{"recall": 0.8}, {"precision": 0.6}, {"false_positive": 1, "false_negative": 9}]
)
def test_a_goal_is_met_on_new_rows_and_the_probabilities_do_not_change(goal):
    table, new = loans(3000, 0), loans(20_000, 1)
    X, y = table.drop(columns="status"), table.status
    settings = {
        "m": 10,
        "kernel": "rbf",
        "supports": "random",
        "learn": "weights",
        "random_state": 0,
    }
    model = NSVNClassifier(threshold=goal, **settings).fit(X, y)
    flagged, bad, proba = model.predict(new) == "bad", new.status == "bad", model.predict_proba(new)
    found = {
        "recall": flagged[bad].mean(),
        "precision": bad[flagged].mean(),
        "false_positive": 10 * model.threshold_,
    }
    name = next(iter(goal))
    assert found[name] == pytest.approx(goal[name], rel=0.12)
    assert (flagged == (proba[:, 0] > model.threshold_)).all()
    np.testing.assert_array_equal(proba, NSVNClassifier(**settings).fit(X, y).predict_proba(new))


def test_a_precision_out_of_reach_is_refused():
    X, y = np.arange(200)[:, None] % 2, np.arange(200) % 3 == 0
    with pytest.raises(NSVNError, match=r"no threshold has a precision of 0\.99"):
        NSVNClassifier(2, supports="random", threshold={"precision": 0.99}).fit(X, y)


def test_evaluate_agrees_with_scikit_learn_in_any_blocks(nsvn, ask, monkeypatch):
    loans(500, 0).to_csv("d.csv", index=False)
    (new := loans(800, 1).assign(age=lambda own: own.age + 1)).to_csv("new.csv", index=False)
    nsvn("train", "d.csv", "--test", "new.csv", "--set", "threshold=0.2", *QUICK)
    found, model = ask("evaluate", "d.nsvn", "new.csv"), load_model("d.nsvn")
    bad, chance = new.status == "bad", model.predict_proba(new)[:, 0]
    assert found["scores"] == pytest.approx(
        {
            "error": np.mean((chance > 0.2) != bad),
            "log_loss": metrics.log_loss(bad, chance),
            "roc_auc": metrics.roc_auc_score(bad, chance),
            "average_precision": metrics.average_precision_score(bad, chance),
        }
    )
    assert found["scores"] == pytest.approx(ask("inspect", "d.nsvn")["scores"])
    assert found["confusion"] == metrics.confusion_matrix(new.status, model.predict(new)).tolist()
    at = next(row for row in found["thresholds"] if row["threshold"] == 0.2)
    assert at["recall"] == pytest.approx((chance > 0.2)[bad].mean())
    assert list(found["drift"]) == ["age"] and ask("evaluate", "d.nsvn", "d.csv")["drift"] == {}
    assert nsvn("predict", "d.nsvn", "new.csv").stdout.count("bad") == (chance > 0.2).sum()
    monkeypatch.setattr(text, "BLOCK", 900)
    monkeypatch.setattr("nsvn_cli.tables.matching.TELLING_ROWS", 10)
    assert ask("evaluate", "d.nsvn", "new.csv")["scores"] == pytest.approx(found["scores"])
    shown = nsvn(
        "evaluate", "d.nsvn", "-", input=new.replace("bad", "odd").to_csv(index=False)
    ).stdout
    assert "a new label" in shown and "age (" in shown
    unlabelled = new.drop(columns="status").to_csv(index=False)
    assert (
        "'status' is missing" in nsvn("evaluate", "d.nsvn", "-", input=unlabelled, status=1).stderr
    )


def test_a_rare_flag_that_becomes_common_has_drifted():
    column, values = Number("flag", fill=0, low=0, high=1), 1.0 * (np.arange(1000) < 20)
    profile = Profile.of(column, values, 20)
    assert profile.drift(profile.counts(column, 1.0 * (np.arange(500) < 150)))
    assert not profile.drift(profile.counts(column, values[::2]))


def test_evaluate_takes_a_regression_from_python_and_a_file_of_format_1(nsvn, ask):
    X = np.random.default_rng(0).normal(size=(100, 2))
    save_model(model := NSVNRegressor(4, supports="random").fit(X, y := 1e9 + X[:, 0]), "m.nsvn")
    np.savetxt("d.csv", np.column_stack([X, y]), delimiter=",")
    expected = {
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "r2": metrics.r2_score,
    }
    expected = {name: own(y, model.predict(X)) for name, own in expected.items()}
    assert ask("evaluate", "m.nsvn", "d.csv")["scores"] == pytest.approx(expected, rel=1e-4)
    rows = np.column_stack([X + 9, y])
    np.savetxt("totals.csv", np.vstack([rows, rows.sum(axis=0)]), delimiter=",")
    assert ask("evaluate", "m.nsvn", "totals.csv")["rows"] == 100
    old = Path(__file__).parent / "format-1"
    pd.read_csv(old / "churn.csv").assign(gone="yes").to_csv("old.csv", index=False)
    assert "format 1" in nsvn("evaluate", old / "churn.nsvn", "old.csv", "--target", "gone").stdout
    assert "format 1" in nsvn("inspect", old / "churn.nsvn", "--format", "html").stdout
    assert "why_1" in nsvn("predict", old / "churn.nsvn", "old.csv", "--why").stdout


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 9), st.integers(1, 3)), max_size=40))
def test_a_ranking_is_scikit_learns(rows):
    y, scores, w = map(np.array, zip((True, 3, 1), (False, 4, 1), *rows))
    own = Ranking.of(y[:1], scores[:1], w[:1]).joined(Ranking.of(y[1:], scores[1:], w[1:]), 100)
    assert own.auc == pytest.approx(metrics.roc_auc_score(y, scores, sample_weight=w))
    assert own.average_precision == pytest.approx(
        metrics.average_precision_score(y, scores, sample_weight=w)
    )


def test_intervals_cover_and_a_long_stream_stays_small(monkeypatch):
    monkeypatch.setattr(tally, "_EXACT", 2000)
    rng, decision = np.random.default_rng(0), Decision(np.arange(2))
    every, each = tally.Tally(decision), []
    for _ in range(200):
        scores = rng.normal(-1, 1.5, (300, 1))
        y, own = rng.random(300) < 1 / (1 + np.exp(-scores[:, 0])), tally.Tally(decision)
        own.add(y, scores), every.add(y, scores), each.append(own.scores(""))
    assert len(every.rankings[1].scores) <= 2000
    for name, truth in every.scores("").scores.items():
        covered = np.mean([own.intervals[name][0] < truth < own.intervals[name][1] for own in each])
        assert 0.9 <= covered < 1, name


def test_like_keeps_the_target_columns_and_settings(nsvn, ask, churn):
    first = [
        "--target=plan",
        "--weight=age",
        "--set=columns.left=ignore",
        "--set=missing=[-1]",
        "--set=seed=3",
        *QUICK,
    ]
    nsvn("train", "churn.csv", *first)
    churn.assign(extra=churn.plan, joined=5)[[*churn.columns[::-1], "extra"]].to_csv(
        "next.csv", index=False
    )
    nsvn("train", "next.csv", "--like", "churn.nsvn", "--set", "m=3")
    old, new = ask("inspect", "churn.nsvn"), ask("inspect", "next.nsvn")
    assert new["columns"] == old["columns"] == {"spend": "number", "joined": "number"}
    assert new["settings"] == old["settings"] | {"m": 3} and new["target"] == "plan"
    assert new["data"]["fingerprint"] != old["data"]["fingerprint"]
    churn.rename(columns=str.upper).to_csv("upper.csv", index=False)
    nsvn("train", "upper.csv", "--like", "churn.nsvn")
    churn.drop(columns="spend").to_csv("less.csv", index=False)
    assert "spend" in nsvn("train", "less.csv", "--like", "churn.nsvn", status=1).stderr


def test_large_whole_weights_are_not_taken_for_rows_that_recur():
    X = np.random.default_rng(0).normal(size=(400, 2))
    for columns in (X, X[:, :1]):
        assert (copies(columns, np.arange(400), np.full(400, 5000.0)) == 1).all()


def test_a_weight_counts_as_repeats_from_a_column_or_from_arff(nsvn):
    table = loans(60, 0).round(3)
    times = 1 + 2 * (table.status == "bad")
    table.loc[table.index.repeat(times)].to_csv("repeats.csv", index=False)
    table.assign(w=times).to_csv("weights.csv", index=False)
    head = "".join(f"@attribute {name} numeric\n" for name in table.columns[:3])
    rows = "".join(
        f"{line}, {{{w}}}\n" for line, w in zip(table.to_csv(index=False).split()[1:], times)
    )
    Path("weka.arff").write_text(
        f"@relation r\n{head}@attribute status {{bad,good}}\n@data\n{rows}"
    )
    found = []
    for file, *more in (["repeats.csv"], ["weights.csv", "--weight=w"], ["weka.arff"]):
        nsvn("train", file, "--target=status", "--out=m.nsvn", *more, *QUICK)
        found.append(load_model("m.nsvn").predict_proba(table))
    np.testing.assert_allclose(found[1:], [found[0]] * 2, atol=1e-6)
