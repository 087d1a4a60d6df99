"""Keys: only what is missing runs, nothing stale shows, and nothing finished is lost."""

import json
from pathlib import Path

import pandas as pd
import pytest

from nsvn_cli.runner.results import folder as results

TEXT = """
repeats: 2
datasets: {churn: {path: churn.csv}, ionosphere: }
methods:
  svm: {model: svm, sweep: {C: [1, 10]}}
  own: {model: nsvn, params: {kernel: mine.similarity, m: 5, supports: random}}
"""


@pytest.fixture
def ran(experiment, records, churn):
    """Run, and say which jobs were new."""
    Path("mine.py").write_text(
        "import helper\ndef similarity(X, S):\n    return helper.f(X @ S.T)\n"
    )
    Path("helper.py").write_text("def f(u):\n    return u * 1\n")
    experiment(TEXT)

    def run(text=TEXT, *options):
        before = records()
        run.rows = experiment(text, *options)
        assert records()[: len(before)] == before
        return sorted((r["dataset"], r["method"], r["repeat"]) for r in records()[len(before) :])

    return run


def test_only_new_work_runs(ran):
    assert ran() == []
    assert ran(TEXT.replace("model: svm", "model: svm, title: SVM")) == []
    assert {repeat for *_, repeat in ran(TEXT, "--set", "repeats=3")} == {2}
    assert {method for _, method, _ in ran(TEXT + "  new: {model: svm}")} == {"new"}


def test_a_change_reruns_what_it_touches_and_going_back_costs_nothing(ran, churn):
    assert {method for _, method, _ in ran(TEXT.replace("[1, 10]", "[3]"))} == {"svm"}
    assert ran.rows["churn", "svm"]["chosen"] == {"C": 3}
    assert ran() == []
    assert len(ran(TEXT, "--set", "seed=1")) == 8
    churn.assign(age=churn.age + churn.index % 2).to_csv("churn.csv", index=False)
    assert {dataset for dataset, *_ in ran()} == {"churn"}


def test_editing_a_module_that_a_kernel_imports_reruns_that_method(ran):
    ran()
    before = ran.rows["ionosphere", "own"]["test_error"]
    Path("helper.py").write_text("def f(u):\n    return u * 0\n")
    assert {method for _, method, _ in ran()} == {"own"}
    assert ran.rows["ionosphere", "own"]["test_error"]["mean"] > before["mean"]


def test_only_keeps_other_results_while_they_hold(ran, churn):
    assert ran(TEXT, "--only", "ionosphere") == []
    assert ran.rows["churn", "svm"]["status"] == "ok"
    churn[:300].to_csv("churn.csv", index=False)
    ran(TEXT, "--only", "ionosphere")
    assert ran.rows["churn", "svm"]["status"] == "not run"


def test_a_torn_line_is_a_partial_run_and_is_mended(ran, nsvn, records):
    path, whole = Path("results/e/jobs.jsonl"), records()
    path.write_bytes(path.read_bytes()[:-40])
    assert "partial, 1 of 2 splits" in nsvn("report").stdout
    assert "ionosphere, own: 1 of 2 repeats to run" in nsvn("run", "e.yaml", "--dry-run").stdout
    assert len(ran()) == 1
    assert [record["test"] for record in records()] == [record["test"] for record in whole]


def test_a_second_run_in_one_folder_is_refused(ran, nsvn):
    with results.locked(Path("results/e")):
        assert "another run is using" in nsvn("run", "e.yaml", status=1).stderr


def test_a_foreign_or_newer_folder_is_left_alone(ran, nsvn):
    path = Path("results/e/run.json")
    for content, message in (("{}", "not nsvn's"), ('{"nsvn_results_format": 99}', "newer nsvn")):
        path.write_text(content)
        assert message in nsvn("run", "e.yaml", status=1).stderr
        assert path.read_text() == content


def test_a_failure_is_named_spares_the_rest_and_is_tried_again(experiment, nsvn):
    Path("moody.py").write_text("""
import os
from sklearn.svm import SVC
class Moody(SVC):
    def fit(self, X, y):
        if not os.path.exists("mended"):
            raise RuntimeError("not today")
        return super().fit(X, y)
""")
    text = """
        datasets: {ionosphere: }
        methods:
          a: {model: moody.Moody, params: {C: 2}}
          b: {model: svm, inherit: {C: a}}
          c: {model: svm}
    """
    assert [row["status"] for row in experiment(text, status=1).values()] == [
        "failed",
        "failed",
        "ok",
    ]
    assert (
        "ionosphere, a, repeat 0: RuntimeError: not today" in nsvn("run", "e.yaml", status=1).stderr
    )
    Path("mended").touch()
    assert [row["status"] for row in experiment(text).values()] == ["ok"] * 3


def test_a_stored_folder_of_format_1_still_opens(nsvn):
    folder = Path(__file__).parent / "results-format-1"
    rows = json.loads(nsvn("report", folder, "--format", "json").stdout)["rows"]
    stored = [json.loads(line) for line in (folder / "jobs.jsonl").read_text().splitlines()]
    assert [row["test_error"]["mean"] for row in rows] == [record["test"] for record in stored]


def test_format_2_still_reports(nsvn):
    folder = Path(__file__).parent / "results-format-2"
    found = json.loads(nsvn("report", folder, "--format", "json").stdout)
    stored = pd.read_json(folder / "jobs.jsonl", lines=True).groupby(["dataset", "method"]).test
    assert len(found["rows"]) == 6 and found["ranks"] is None
    for row in found["rows"]:
        assert row["repeats"] == 2 and set(row["point"]) == {"train_rows"}
        assert row["test_error"]["mean"] == pytest.approx(
            stored.mean()[row["dataset"], row["method"]]
        )
