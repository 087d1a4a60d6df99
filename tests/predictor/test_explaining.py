"""`inspect`, `--why` and `compress`, on data whose true effects are known."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from nsvn_cli import NSVNClassifier, NSVNError, NSVNRegressor, compress, load_model, save_model

pytestmark = pytest.mark.filterwarnings("ignore::nsvn_cli.errors.NSVNWarning")


def known(n, seed=0):
    """The table, and each column's true effect."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1, 1, (n, 3)), columns=["=line", "bowl", "noise"])
    X["<shop>"] = rng.choice(["north", "south", "</svg>"], n, p=[0.6, 0.2, 0.2])
    effects = pd.DataFrame({"=line": 4 * X["=line"], "bowl": 4 * X.bowl**2, "noise": 0.0})
    return X, effects.assign(**{"<shop>": 2.0 * (X["<shop>"] == "south")})


X, EFFECTS = known(600)
Y = EFFECTS.sum(axis=1).rename("y")
FORMS = {
    "curves": {"max_bytes": 250},
    "projection": {"m": 24, "supports": "random"},
    "rbf": {"kernel": "rbf", "m": 60, "supports": "random", "learn": "weights"},
    "polynomial": {
        "kernel": {"name": "polynomial", "degree": 2},
        "m": 40,
        "supports": "random",
        "learn": "weights",
    },
}


@pytest.mark.parametrize("settings", FORMS.values(), ids=FORMS)
def test_contributions_importance_and_effects_are_the_true_ones(settings):
    model = NSVNRegressor(random_state=0, **settings).fit(X, Y)
    found = pd.DataFrame(model.explain(X))
    assert (found - EFFECTS).abs().mean().max() < 0.3
    assert (
        model.network_.scores(model.predictor_.encoder(model.predictor_._table(X)))[:, 0]
        - found.sum(axis=1)
    ).std() < 0.02
    spread = (EFFECTS - EFFECTS.mean()).abs().mean()
    profiles = model.predictor_.card.profiles
    np.testing.assert_allclose(
        [own.importance for own in profiles], spread / spread.sum(), atol=0.04
    )
    np.testing.assert_allclose(
        profiles[1].effects[0], 4 * np.square(profiles[1].at) - 4 / 3, atol=0.45
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_why_names_the_column_that_decided(nsvn, classes):
    labels = pd.qcut(Y, classes, labels=False)
    save_model(NSVNClassifier(12, supports="random", random_state=0).fit(X, labels), "m.nsvn")
    rows = "=line,bowl,noise,<shop>\n0.9,0,0.9,north\n-0.9,0,0.9,north\n0,0.95,0.9,north\n"
    result = nsvn("predict", "m.nsvn", "-", "--why", input=rows)
    found = pd.read_csv(io.StringIO(result.stdout))
    assert found.why_1.tolist() == ["'=line", "'=line", "bowl"] and (found.effect_1 > 0).all()
    assert (found.effect_1 >= found.effect_2.abs()).all() and "spreadsheet" in result.stderr


def test_inspect_says_what_a_model_is_and_the_file_holds_no_rows(nsvn):
    X.assign(y=np.where(Y > 2, "<b>", "low")).to_csv("d.csv", index=False)
    summary = nsvn("train", "d.csv", "--size", "250").stdout
    found = json.loads(nsvn("inspect", "d.nsvn", "--format", "json").stdout)
    assert found["data"]["name"] == "d.csv" and found["data"]["rows"] == 600
    assert (
        found["settings"]["max_bytes"] == 250 >= found["n_bytes"]
        and "scikit-learn" in found["versions"]
    )
    assert (
        f"{found['scores']['error']:.2%}" in summary
        and f"{found['scores']['roc_auc']:.3f}" in summary
    )
    assert [*found["importance"]][::3] == ["=line", "noise"]
    assert found["data"]["fingerprint"] in nsvn("inspect", "d.nsvn").stdout

    nsvn("inspect", "d.nsvn", "--out", "d.html")
    page = Path("d.html").read_text("utf-8")
    assert page.count("<svg") == page.count("</svg>") == 3 and "&lt;/svg&gt;" in page
    assert not any(own in page for own in ("<b>", "<shop>", "<script", "src=", 'href="http'))
    with zipfile.ZipFile("d.nsvn") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert sum(repr(x) in members["card.json"].decode() for x in X.bowl) <= 45
    with zipfile.ZipFile("bad.nsvn", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content.replace(b'"shares":[', b'"shares":[1,'))
    assert "damaged" in nsvn("inspect", "bad.nsvn", status=1).stderr


def prepared(model):
    columns = make_column_transformer((OneHotEncoder(), ["<shop>"]), remainder=StandardScaler())
    return make_pipeline(columns, model)


NEW, NEW_EFFECTS = known(2000, 1)


@pytest.mark.parametrize("teacher", [SVC(C=10), NearestCentroid()], ids=repr)
def test_compress_imitates_a_classifier_without_labels(teacher):
    labels = (
        np.where(Y > 2, "high", "low") if isinstance(teacher, SVC) else pd.qcut(Y, 3, labels=False)
    )
    teacher = prepared(teacher).fit(X, labels)
    small = compress(
        teacher, X if isinstance(teacher[-1], SVC) else pl.from_pandas(X), max_bytes=500
    )
    same = np.mean(small.predict(NEW) == teacher.predict(NEW))
    assert small.n_bytes_ <= 500 and same > 0.94
    assert small.agreement_["same_label"] == pytest.approx(same, abs=0.07)


def test_compress_follows_its_teacher_where_the_labels_say_otherwise(nsvn):
    numbers = X.iloc[:, :3].to_numpy()
    teacher = RandomForestRegressor(10, random_state=0).fit(numbers, 100 * numbers[:, 2])
    save_model(small := compress(teacher, numbers, 100 * numbers[:, 0], max_bytes=200), "m.nsvn")
    assert small.agreement_["r2"] > 0.9 and "Agreement" in nsvn("inspect", "m.nsvn").stdout
    assert load_model("m.nsvn").score(numbers, 100 * numbers[:, 2]) > 0.9
    with pytest.raises(NSVNError, match="has no predict"):
        compress(StandardScaler(), numbers)
