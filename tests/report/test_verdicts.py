"""Verdicts that can fail."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from nsvn_cli.report.ranks import Pair, Ranks
from nsvn_cli.report.statistics import holm, over_splits


def report(nsvn, *options):
    return json.loads(nsvn("report", "--format=json", *options).stdout)


def test_a_broken_model_does_not_reproduce_the_paper(nsvn):
    nsvn("run", "mlp-similarity", "--set=repeats=4", "--set=methods.untrained=null",
         "--set=methods.mlp.params.learn=weights")  # fmt: skip
    (row,) = report(nsvn)["rows"]
    assert row["reproduces_paper"] is False
    allowed = stats.binomtest(8, 283).proportion_ci(method="wilson")  # near the paper's 3.0%
    assert row["against_paper"]["high"] == pytest.approx(allowed.high, abs=0.003)
    assert " no" in nsvn("report", "--table=paper").stdout.splitlines()[-1]


def test_table1_is_judged_on_the_papers_data_alone(nsvn):
    nsvn("run", "table1", "--set=repeats=3")
    verdicts = {row["dataset"]: row["reproduces_paper"] for row in report(nsvn)["rows"]}
    assert verdicts["diabetes"] is verdicts["corel"] is None and verdicts["ionosphere"] is True


def test_a_method_that_loses_every_split_is_seen_to(experiment, nsvn):
    x = np.arange(40) % 2
    np.savetxt("easy.csv", np.column_stack([10 * x + np.arange(40) / 50, x]), "%g", ",")
    rows = experiment("""
        repeats: 8
        metric: roc_auc
        datasets: {easy: {path: easy.csv}}
        methods: {svm: {model: svm}, dummy: {model: sklearn.dummy.DummyClassifier}}
    """)
    found = rows["easy", "dummy"]["difference"]
    assert [found[key] for key in ("wins", "ties", "losses", "significant")] == [0, 0, 8, True]
    assert "8–0–0" in nsvn("report", "--baseline=dummy").stdout
    assert "Did you mean 'dummy'" in nsvn("report", "--baseline=dumy", status=1).stderr
    assert not over_splits(np.full(3, 0.1), 0.25, 1).significant
    assert not over_splits(np.zeros(30), 0.25, 1).significant


@pytest.fixture
def study(experiment):
    rng = np.random.default_rng(0)
    for number in range(8):
        X = rng.normal(size=(150, 3))
        np.savetxt(f"{number}.csv", np.column_stack([X, X.sum(axis=1) > 0]), "%g", ",")
    datasets = ", ".join(f"d{number}: {{path: {number}.csv}}" for number in range(8))
    return experiment(f"""
        datasets: {{{datasets}, again: {{path: 0.csv}}}}
        methods:
          svm: {{model: svm}}
          linear: {{model: sklearn.linear_model.LogisticRegression}}
          dummy: {{model: sklearn.dummy.DummyClassifier, title: a_b & c}}
    """)


def test_ranks_and_their_tests_are_scipys(nsvn, study):
    errors = np.reshape([row["test_error"]["mean"] for row in study.values()], (9, 3))[:8]
    found = report(nsvn)["ranks"]
    assert found["datasets"] == 8
    assert list(found["mean_rank"].values()) == list(stats.rankdata(errors, axis=1).mean(axis=0))
    assert found["friedman_p"] == pytest.approx(stats.friedmanchisquare(*errors.T).pvalue)
    last = [pair for pair in found["pairs"] if pair["second"] == "dummy"]
    assert [(own["wins"], own["p"], own["better"] == own["first"]) for own in last] == [
        (8, 3 / 128, True)
    ] * 2
    fewer = ["--only=d1", "--only=d2", "--only=d3"]
    assert report(nsvn, *fewer)["ranks"]["datasets"] == 3
    assert "too few" in nsvn("report", *fewer).stdout
    assert "a_b &amp; c (3.00)" in nsvn("report", "--plot=ranks", "--format=svg").stdout


def test_holms_correction_and_the_bars_of_the_plot():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])
    pairs = [Pair(a, b, 0, 0, 0, 0, a) for a, b in ("ac", "ad", "bd", "cd")]
    assert Ranks([], 9, dict(zip("dcba", [4, 3, 2, 1])), 0, pairs).cliques == [
        ("a", "b"),
        ("b", "c"),
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_one_table_goes_into_a_paper(nsvn, study):
    nsvn("report", "--table=ranks", "--caption=50% & more", "--label=tab:my_ranks", "--out=t.tex")
    assert Path("t.tex").read_text().count(r"\begin{tabular}") == 1
    Path("paper.tex").write_text(r"\documentclass{article}\begin{document}\input{t}\end{document}")
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], check=True, input=b"")
    assert "newlabel{tab:my_ranks}" in Path("paper.aux").read_text()
    assert "It has: results" in nsvn("report", "--table=paper", status=1).stderr
