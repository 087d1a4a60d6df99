"""What an experiment file may say, and how its mistakes are reported."""

from importlib.resources import files
from pathlib import Path

import pytest

from nsvn_cli.runner.spec.document import Document

GOOD = "datasets:\n  ionosphere:\nmethods:\n  a:\n    model: svm\n"


def test_scalars_mean_what_people_mean():
    data = Document.parse("a: 1e-3\nb: no\nc: 010\n1e3: '5'\nd: True\ne: 1_0", "f").data
    assert data == {"a": 0.001, "b": "no", "c": 10, "1e3": "5", "d": True, "e": "1_0"}


def test_set_follows_keys_that_hold_dots():
    document = Document.parse("m: {sweep: {kernel.width: [1]}, params: {kernel: rbf}}", "f")
    document.set(["m.sweep.kernel.width=[2, 3]", "m.sweep.a.b=[1]", "m.params.kernel.width=4"])
    assert document.data["m"] == {
        "sweep": {"kernel.width": [2, 3], "a.b": [1]},
        "params": {"kernel": {"name": "rbf", "width": 4}},
    }


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(25))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD + "repaets: 3", "line 6: repaets: unknown key 'repaets'. Did you mean 'repeats'?"),
        (GOOD + "    swep: {}", "line 6: methods.a.swep: unknown key 'swep'. Did you mean 'sweep'"),
        (GOOD + "    model: nsvn", "line 6: the key 'model' is repeated"),
        (GOOD + "repeats: 0", "line 6: repeats: this should be greater than or equal to 1"),
        (GOOD + "    sweep: {C: [1, -1]}", "C must be above 0, not -1"),
        (GOOD + "    params: {kernel: {name: rbf, widht: 2}}", "Did you mean 'width'"),
        (GOOD + "    inherit: {kernel: b}", "unknown earlier method 'b'"),
        (GOOD + "  b: {model: nsvn, inherit: {kernle: a}}", "unknown setting of a 'kernle'"),
        (GOOD + "metric: rmse", "the metric rmse is not for classification"),
        (GOOD + "metric: log_loss", "no probabilities"),
        (GOOD + "paper: {iono: {a: {}}}", "unknown dataset 'iono'"),
        (GOOD + "repeats: 2000000", "more than 1,000,000 jobs"),
        (GOOD + f"    sweep: {{C: {[1] * 101}, nu: {[1] * 101}}}", "10,000 points"),
        (GOOD.replace("ionosphere", "ionosfere"), "Did you mean 'ionosphere'"),
        (GOOD.replace("ionosphere:", "ionosphere: {split: [300, 50, 50]}"), "takes 400 rows"),
        (GOOD.replace("ionosphere:", "x: {path: gone.csv}"), "gone.csv: No such file"),
        (GOOD.replace("svm", "os.system"), "os.system is not an estimator class"),
        (GOOD.replace("svm", "subprocess.Popen"), "not an estimator class"),
        (GOOD.replace("svm", "sklearn.svm.SVR"), "is for regression"),
        (GOOD.replace("svm", "sklearn.svm.SVC") + "    params: {c: 1}", "unknown setting 'c'"),
        (GOOD + "    params: {kernel: shutil.move}", "neither a kernel class nor a function"),
        (GOOD + "    params: {kernel: subprocess.Popen}", "is not a kernel"),
        (GOOD + "  b: [", "line 6"),
        (LAUGHS, "expands to more than"),
        ("a: &a [*a]", "expands to more than"),
        ("", "must hold keys and values"),
    ],
    ids=range(26),
)
def test_a_mistake_is_named_before_any_work(nsvn, text, message):
    Path("e.yaml").write_text(text)
    assert message in nsvn("run", "e.yaml", status=1).stderr
    assert not Path("results").exists()


def test_a_mistake_in_set_is_blamed_on_set(nsvn):
    assert "--set repeats: " in nsvn("run", "table1", "--set", "repeats=x", status=1).stderr
    assert "not KEY=VALUE" in nsvn("run", "table1", "--set", "repeats", status=2).stderr


OFFLINE = [
    path.name
    for path in files("nsvn_cli.experiments").iterdir()
    if path.name.endswith(".yaml") and not path.name.startswith(("benchmark", "quick", "seq"))
]


@pytest.mark.parametrize("name", sorted(OFFLINE))
def test_every_offline_experiment_runs(nsvn, name):
    assert "Test " in nsvn("run", name, "--set", "repeats=1").stdout
