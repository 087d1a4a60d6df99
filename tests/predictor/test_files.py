"""Model files and ONNX."""

import json
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

from nsvn_cli import Kernel, NSVNClassifier, NSVNError, NSVNRegressor, load_model, save_model
from nsvn_cli.models.embeddings.curves import Curves
from nsvn_cli.models.parts import EMBEDDINGS, KERNELS
from nsvn_cli.predictor import modelfile

X = pd.DataFrame(np.random.default_rng(0).random((120, 3)), columns=["a", "b", "c"])
Y = (3 * X.a).astype(int)


@dataclass(frozen=True)
class Bump(Kernel):
    power: float = 1.0

    def __call__(self, X, S):
        return np.exp(self.power * X @ S.T)

    def gradient(self, X, S, K, G):
        return {"power": (G * K * (X @ S.T)).sum()}


@pytest.mark.parametrize("kernel", EMBEDDINGS | KERNELS)
def test_a_saved_model_predicts_the_same(kernel):
    model = NSVNClassifier(6, kernel=kernel, random_state=0).fit(X, Y)
    save_model(model, "m.nsvn")
    loaded = load_model("m.nsvn")
    np.testing.assert_allclose(
        loaded.predict_proba(X[["c", "a", "b"]]), model.predict_proba(X), atol=1e-9
    )
    assert loaded.predict(X.to_numpy()).tolist() == model.predict(X).tolist()


@pytest.mark.parametrize("kernel", [Bump, lambda X, S: X @ S.T])
def test_a_users_kernel_must_be_passed(kernel):
    model = NSVNRegressor(6, kernel=kernel, random_state=0).fit(X, X.a)
    save_model(model, "m.nsvn")
    with pytest.raises(NSVNError, match="kernel of your own"):
        load_model("m.nsvn")
    np.testing.assert_allclose(load_model("m.nsvn", kernel).predict(X), model.predict(X))


def test_a_gap_is_refused_by_an_estimator_of_format_1_which_stored_no_fill():
    with pytest.raises(NSVNError, match="column 'b' has a missing value"):
        load_model(STORED / "rbf.nsvn").predict(X.assign(b=np.nan))


@pytest.mark.parametrize("name", ["churn", "standardised"])
def test_a_stored_file_of_format_1_predicts_as_it_did(name):
    expected = pd.read_csv(STORED / f"{name}.csv", keep_default_na=False)
    proba = load_model(STORED / f"{name}.nsvn").predict_proba(expected)
    np.testing.assert_allclose(proba[:, 1], expected.iloc[:, -1], atol=1e-8)


STORED = Path(__file__).parent / "format-1"
EXPECTED = pd.read_csv(STORED / "expected.csv")


@pytest.mark.parametrize("name", EXPECTED.columns[3:])
def test_format_1_opens_for_every_kernel_and_can_be_saved_again(name):
    assert {*EMBEDDINGS, *KERNELS} < set(EXPECTED.columns)
    save_model(model := load_model(STORED / f"{name}.nsvn", Bump), "again.nsvn")
    for loaded in (model, load_model("again.nsvn", Bump)):
        regression = loaded.classes is None
        found = loaded.predict(EXPECTED) if regression else loaded.predict_proba(EXPECTED)[:, 1]
        np.testing.assert_allclose(found, EXPECTED[name], atol=1e-6)


@pytest.mark.filterwarnings("ignore::nsvn_cli.errors.NSVNWarning")
@pytest.mark.parametrize("name", ["curves", "projection", "regression", "rbf", "precomputed"])
def test_format_2_opens_whole(nsvn, name):
    folder = STORED.with_name("format-2")
    rows, model = pd.read_csv(folder / "expected.csv"), load_model(path := folder / f"{name}.nsvn")
    X = np.eye(len(rows), model.n_features_in_) if name == "precomputed" else rows
    np.testing.assert_allclose(model.decision_function(X), rows[name], atol=1e-5)
    facts = json.loads(nsvn("inspect", path, "--format", "json").stdout)
    assert facts == json.loads((folder / "inspected.json").read_text())[name]


def test_a_loaded_model_predicts_an_array_with_numpy_alone():
    save_model(NSVNClassifier(4).fit(X, Y), "m.nsvn")
    code = """
import sys, numpy
before = {name.partition(".")[0] for name in sys.modules}
from nsvn_cli import load_model
load_model("m.nsvn").predict(numpy.ones((2, 3)))
print(*{name.partition(".")[0] for name in sys.modules} - before - sys.stdlib_module_names)
"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [name for name in loaded if "cython" not in name] == ["nsvn_cli"]


def test_bad_files_are_refused(nsvn, monkeypatch):
    save_model(NSVNClassifier(4).fit(X, Y), "good")
    Path("cut").write_bytes(Path("good").read_bytes()[:-30])
    X.to_pickle("pickle")
    with zipfile.ZipFile("newer", "w") as archive:
        archive.writestr("model.json", '{"nsvn_model_format": 99}')
    for name, message in (
        ("cut", "cut short"),
        ("pickle", "not an nsvn model"),
        ("newer", "upgrade"),
        ("none", "No such file"),
    ):
        assert message in nsvn("predict", name, "-", status=1).stderr
    monkeypatch.setattr(modelfile, "MAX_BYTES", 100)
    assert "more than any model" in nsvn("predict", "good", "-", status=1).stderr


def run_onnx(path, table):
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    about = {
        key: json.loads(value) for key, value in session.get_modelmeta().custom_metadata_map.items()
    }
    feed = {
        "numbers": table[about["numbers"]].to_numpy(float),
        "categories": table[about["categories"]].fillna("").to_numpy(object),
        "dates": (table[about["dates"]].astype("M8[us]") - np.datetime64("1970")).to_numpy("m8[us]")
        / np.timedelta64(1, "s"),
    }
    return session.run(None, {put.name: feed[put.name] for put in session.get_inputs()})


@pytest.mark.parametrize("target", ["left", "plan"])
@pytest.mark.parametrize("options", [[], ["kernel=rbf"], ["loss=tanh-squared", "learn=kernel"]])
def test_onnx_agrees(nsvn, churn, target, options):
    churn.loc[::23, "left" if target == "plan" else "plan"] = None
    churn.to_csv("churn.csv", index=False)
    nsvn("train", "churn.csv", "--target", target, *(f"--set={option}" for option in options))
    nsvn("export", "churn.nsvn", "--out", "churn.onnx")
    churn.loc[::9, ["plan", "left"]] = "unseen"
    churn.loc[::11, "age"] = np.nan
    churn.loc[::13, "plan"] = "?"
    labels, proba = run_onnx("churn.onnx", churn)
    predictor = load_model("churn.nsvn")
    assert labels.tolist() == predictor.predict(churn).tolist()
    np.testing.assert_allclose(proba, predictor.predict_proba(churn), atol=1e-4)


@pytest.mark.parametrize("model", [NSVNRegressor(5), NSVNClassifier(5)])
@pytest.mark.parametrize("y", [Y, Y * 0 + np.random.default_rng(3).integers(2, size=120)])
def test_onnx_of_an_estimator(nsvn, model, y):
    save_model(model.set_params(random_state=0).fit(X, y), "m.nsvn")
    nsvn("export", "m.nsvn", "--out", "m.onnx")
    np.testing.assert_allclose(run_onnx("m.onnx", X)[0], model.predict(X), atol=1e-6)


def test_other_kernels_are_refused_by_name(nsvn):
    save_model(NSVNClassifier(4, kernel="mlp").fit(X, Y), "m.nsvn")
    assert (
        "the mlp kernel cannot be exported"
        in nsvn("export", "m.nsvn", "--out", "x.onnx", status=1).stderr
    )


@pytest.mark.filterwarnings("ignore::nsvn_cli.errors.NSVNWarning")
@pytest.mark.parametrize("kernel", ["metric", "rbf"])
def test_onnx_reads_dates_missing_marks_and_spellings_as_the_model_does(nsvn, churn, kernel):
    hours = np.random.default_rng(0).integers(0, 20_000, 400)
    churn.insert(2, "seen", pd.Timestamp("1969-06-01") + pd.to_timedelta(hours, "h"))
    churn = churn.assign(left=(churn.left == "yes") ^ (churn.seen.dt.weekday == 6), shop=hours % 3)
    churn.loc[::7, "age"], churn.loc[::19, "seen"] = -999, None
    churn.to_csv("churn.csv", index=False)
    settings = [
        "missing=[-999]",
        "columns.shop=category",
        f"kernel={kernel}",
        "m=8",
        "supports=random",
    ]
    nsvn("train", "churn.csv", "--target", "left", *(f"--set={own}" for own in settings))
    assert "dates (double" in nsvn("export", "churn.nsvn", "--out", "churn.onnx").stderr
    new = churn.assign(
        seen=churn.seen + pd.Timedelta(days=400), shop=(churn.shop * 1.0).astype(str)
    )
    labels, proba = run_onnx("churn.onnx", new)
    model = load_model("churn.nsvn")
    assert labels.dtype == bool and (labels == model.predict(new)).all()
    np.testing.assert_allclose(proba, model.predict_proba(new.replace(-999, np.nan)), atol=1e-4)


@pytest.mark.filterwarnings("ignore::nsvn_cli.errors.NSVNWarning")
@pytest.mark.parametrize("target", ["left", "age"])
def test_a_model_within_a_size_is_summarised_and_exported(nsvn, churn, target):
    summary = nsvn(
        "train", "churn.csv", "--target", target, "--size", "0.15kB", "--test", "churn.csv"
    ).stdout
    model = load_model("churn.nsvn")
    assert isinstance(model.network.embedding, Curves) and model.n_bytes_ <= 150
    assert f"{model.n_bytes_} bytes, " in summary and " by bytes: " in summary
    nsvn("export", "churn.nsvn", "--out", "churn.onnx")
    churn.loc[::9, "plan"], churn.loc[::7, "joined"] = "unseen", 0
    expected = model.predict(churn) if target == "age" else model.predict_proba(churn)
    np.testing.assert_allclose(run_onnx("churn.onnx", churn)[-1], expected, atol=1e-4)
    assert "such as 800B" in nsvn("train", "churn.csv", "--size", "big", status=2).stderr
