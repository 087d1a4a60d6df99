"""No output costs a user a file, and a failed one is named."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

NSVN = [sys.executable, "-m", "nsvn_cli"]
MODEL = str(Path(__file__).parent.parent / "predictor" / "format-1" / "churn.nsvn")
QUICK = ["--set", "m=2", "--set", "learn=weights"]


def test_another_files_model_is_replaced_only_through_out(nsvn, churn):
    Path("2025").mkdir()
    churn.to_csv("churn.tsv", sep="\t", index=False)
    churn.to_csv("2025/churn.csv", index=False)
    for same in ("churn.csv", "./churn.csv", Path("churn.csv").resolve()):
        nsvn("train", same, *QUICK)
    before = Path("churn.nsvn").read_bytes()
    for other in ("churn.tsv", "2025/churn.csv"):
        assert "churn.nsvn is a model of churn.csv" in nsvn("train", other, status=1).stderr
    assert Path("churn.nsvn").read_bytes() == before
    nsvn("train", "churn.tsv", "--out", "churn.nsvn", *QUICK)


def test_an_output_that_cannot_be_written_is_found_before_any_work(nsvn, churn):
    Path("kept").write_text("mine")
    Path("kept").chmod(0o444)
    for out, why in (("kept", "is read-only"), ("kept/m.nsvn", "cannot be written")):
        said = nsvn("train", "churn.csv", "--out", out, status=1).stderr
        assert why in said and "Reading" not in said
    assert Path("kept").read_text() == "mine"


def test_text_is_never_written_under_another_formats_suffix(nsvn, churn):
    for words, out in (
        (["predict", MODEL, "churn.csv"], "scored.xlsx"),
        (["predict", MODEL, "churn.csv"], "scored.JSON"),
        (["inspect", MODEL], "model.pdf"),
        (["report"], "table.xlsx"),
    ):
        assert "would misname" in nsvn(*words, "--out", out, status=1).stderr
        assert not Path(out).exists()


@pytest.mark.parametrize("recorded", [True, False])
def test_a_report_never_replaces_the_experiment_or_its_data(nsvn, experiment, churn, recorded):
    experiment("datasets: {d: {path: churn.csv}}\nmethods: {svm: {model: svm}}")
    if not recorded:
        manifest = json.loads(Path("results/e/run.json").read_text())
        del manifest["inputs"]
        Path("results/e/run.json").write_text(json.dumps(manifest))
    for out in ("e.yaml", "churn.csv"):
        assert "also an input" in nsvn("report", "--out", out, status=1).stderr
    for _ in range(2):
        nsvn("report", "--out", "report.csv")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_blamed_on_the_output(churn):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [*NSVN, "predict", MODEL, "churn.csv"], stdout=full, stderr=subprocess.PIPE
        )
    assert done.stderr == b"Error: standard output: No space left on device\n"


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_sigterm_leaves_no_partial_file():
    with subprocess.Popen(
        [*NSVN, "predict", MODEL, "-", "--out", "o.csv"], stdin=subprocess.PIPE
    ) as child:
        while child.poll() is None and not list(Path().glob(".nsvn-*.part")):
            time.sleep(0.02)
        time.sleep(0.1)
        child.send_signal(signal.SIGTERM)
        assert child.wait() == 128 + signal.SIGTERM
    assert not list(Path().iterdir())
