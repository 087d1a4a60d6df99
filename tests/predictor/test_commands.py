"""`nsvn train` and `nsvn predict`."""

import io
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nsvn_cli import load_model
from nsvn_cli.tables.readers import text

SAVED = {}


@pytest.fixture
def trained(nsvn, churn):
    if not SAVED:
        SAVED["summary"] = nsvn("train", "churn.csv", "--target", "left").stdout
        SAVED["model"] = Path("churn.nsvn").read_bytes()
    Path("churn.nsvn").write_bytes(SAVED["model"])
    return SAVED["summary"]


def frame(result):
    return pd.read_csv(io.StringIO(result.stdout), dtype=str, keep_default_na=False)


def test_the_summary(trained):
    assert "left out as an id or free text: customer" in trained
    assert "left: classification, 2 classes" in trained
    ours, low, high = map(float, re.findall(r"(\d+\.\d\d)%", trained)[:3])
    assert low < ours < high < float(re.search(r"majority class +([\d.]+)%", trained)[1])
    assert re.search(r"boosted trees .* [\d,]+\n", trained) and trained.count("\n") <= 24
    assert re.search(r"yes: \d+\.\d% of \d+", trained) and "churn.nsvn" in trained


def test_the_same_command_gives_the_same_file_trained_on_all_rows(nsvn, trained):
    nsvn("train", "churn.csv", "--out", "again.nsvn")
    assert load_model("again.nsvn").card.rows == 400
    assert Path("again.nsvn").read_bytes() == Path("churn.nsvn").read_bytes()
    nsvn(
        "train", "churn.csv", "--set", "m=2", "--set", "class_weight=balanced", "--out", "two.nsvn"
    )
    assert len(load_model("two.nsvn").network.supports) == 2


def test_the_test_files_score_is_predicts(nsvn, churn):
    churn[:300].to_csv("a.csv", index=False)
    churn[300:].drop(columns="customer").to_csv("b.csv", index=False)
    error = re.search(r"Error +(\S+)", nsvn("train", "a.csv", "--test", "b.csv").stdout)[1]
    result = nsvn("predict", "a.nsvn", "b.csv")
    assert f"Error {error} on 100 rows" in result.stderr
    assert f"{np.mean(frame(result).prediction.values != churn.left[300:].values):.2%}" == error


def test_columns_are_matched_by_name(nsvn, trained, churn):
    expected = frame(nsvn("predict", "churn.nsvn", "churn.csv")).prediction
    shuffled = (
        churn[churn.columns[-2::-1]].assign(extra="x").to_csv(index=False, sep=";", decimal=",")
    )
    result = frame(
        nsvn("predict", "churn.nsvn", "-", "--keep", "customer", "--proba", input=shuffled)
    )
    assert list(result) == ["customer", "prediction", "proba_no", "proba_yes"]
    assert result.customer.tolist() == churn.customer.tolist() and result.prediction.equals(
        expected
    )
    assert ((result.proba_yes.astype(float) > 0.5) == (expected == "yes")).all()
    assert load_model("churn.nsvn").predict(churn).tolist() == expected.tolist()
    lacking = churn.drop(columns="age").to_csv(index=False)
    assert (
        "missing columns: age" in nsvn("predict", "churn.nsvn", "-", input=lacking, status=1).stderr
    )


def test_letter_case_and_unicode_form_do_not_matter_at_prediction(nsvn, trained, churn):
    expected = nsvn("predict", "churn.nsvn", "churn.csv", "--proba").stdout
    for plan in (churn.plan.str.upper(), churn.plan.str.normalize("NFD")):
        saved = churn.assign(plan=plan).rename(columns=str.title).to_csv(index=False)
        assert nsvn("predict", "churn.nsvn", "-", "--proba", input=saved).stdout == expected


def test_streaming_in_small_blocks_changes_nothing(nsvn, trained, monkeypatch):
    whole = nsvn("predict", "churn.nsvn", "churn.csv", "--keep", "customer")
    monkeypatch.setattr(text, "BLOCK", 700)
    pieces = nsvn("predict", "churn.nsvn", "churn.csv", "--keep", "customer")
    assert (pieces.stdout, pieces.stderr) == (whole.stdout, whole.stderr)


def test_surprises_get_a_prediction_and_a_count(nsvn, trained):
    rows = "age,spend,plan,joined,left\n30,,gold,1700000000,perhaps\n,5,,1700000000,\n"
    result = nsvn("predict", "churn.nsvn", "-", input=rows)
    assert len(frame(result)) == 2
    for said in (
        "Empty cells: 3",
        "not seen in training: 1, in plan",
        "errors: perhaps",
        "on 1 rows",
    ):
        assert said in result.stderr


def test_a_file_without_a_header_may_lack_its_target(nsvn, churn):
    churn[["left", "age", "plan"]].to_csv("bare.csv", index=False, header=False)
    nsvn("train", "bare.csv", "--target", "1")
    assert nsvn("predict", "bare.nsvn", "-", input="79,basic\n").stdout == "prediction\nyes\n"


def test_labels_come_back_as_typed_but_for_formulas(nsvn):
    labels = ["NA", "01", "1.0", "-1", "+1", "<=50K", "=A1", "@x"]
    rows = [f"{i % 8 * 10 + i / 200},{labels[i % 8]}\n" for i in range(160)]
    Path("d.csv").write_text("x,y\n" + "".join(rows))
    nsvn("train", "d.csv")
    result = nsvn("predict", "d.nsvn", "d.csv")
    assert frame(result).prediction[:8].tolist() == [*labels[:6], "'=A1", "'@x"]
    assert result.stderr.count("Warning") == 1
    assert load_model("d.nsvn").predict({"x": [60.4]}).tolist() == ["=A1"]


def test_regression(nsvn, churn):
    churn.assign(left=churn.age * 2.5 + (churn.plan == "plus") * 30).to_csv("r.csv", index=False)
    assert "left: regression" in nsvn("train", "r.csv").stdout
    assert float(re.search(r"RMSE (\S+)", nsvn("predict", "r.nsvn", "r.csv").stderr)[1]) < 4
    assert "regression" in nsvn("predict", "r.nsvn", "r.csv", "--proba", status=1).stderr


def test_no_output_can_be_an_input_and_a_failure_keeps_the_old_file(nsvn, trained):
    os.link("churn.csv", "same.csv")
    Path("bad.csv").write_text("age,spend,plan,joined\n1,2,basic,soon\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for command in (
        "train churn.csv --out same.csv",
        "predict churn.nsvn churn.csv --out ./churn.csv",
        "predict churn.nsvn churn.csv --out churn.nsvn",
        "export churn.nsvn --out churn.nsvn",
        "train churn.csv --target lefty",
        "train churn.csv --target customer",
        "train churn.csv --set kernel=os.system",
        "predict churn.nsvn bad.csv --out same.csv",
    ):
        nsvn(*command.split(), status=1)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "command",
    ["--help", "fetch", "predict churn.nsvn churn.csv --why", "evaluate churn.nsvn churn.csv"],
)
def test_quick_commands_load_no_slow_library_and_write_utf8(trained, command):
    code = "import sys, atexit; atexit.register(lambda: print(*sys.modules))\n"
    code += "from nsvn_cli.cli import main; main()"
    words = command.split() + ["--keep", "plan"] * command.startswith("predict")
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output([sys.executable, "-c", code, *words], env=env).decode()
    assert not {"sklearn", "scipy", "pandas", "matplotlib"} & set(printed.split())
    assert ("café" in printed) == command.startswith("predict")


def test_a_row_of_gaps_gets_its_line_but_empty_rows_at_the_end_do_not(nsvn, trained):
    rows = (
        "age,spend,plan,joined\n"
        + "30,1,basic,1700000000\n" * 100
        + "NA,NA,NA,NA\n,,,\n\n1,2,plus,3\n"
    )
    assert len(frame(nsvn("predict", "churn.nsvn", "-", input=rows + ",,,\n,,,\n"))) == 103
