"""A job's key covers all the code that computed it."""

import importlib
from pathlib import Path

import pytest
import sklearn

from nsvn_cli.runner.spec import versions

TEXT = "datasets: {ionosphere: }\nmethods: {svm: {model: svm}, own: {model: mine.Own}}"
OWN = "from sklearn.svm import SVC\nclass Own(SVC): pass\n"


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    importlib.invalidate_caches()
    versions.providers.cache_clear()


@pytest.fixture
def ran(experiment, records, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path / "elsewhere")

    def run():
        before = len(records()) if Path("results").exists() else 0
        experiment(TEXT)
        return [record["method"] for record in records()[before:]]

    return run


@pytest.mark.parametrize(
    ("statement", "file"),
    [
        ("import far", "elsewhere/far.py"),
        ("from plain.deep import part", "plain/deep/part.py"),
        ("import spaced.part", "elsewhere/spaced/part.py"),
        ("import package.first", "package/second.py"),
    ],
)
def test_editing_a_helper_runs_its_method_again(ran, statement, file):
    write("package/__init__.py", "")
    write("package/first.py", "def later():\n    from . import second")
    write("mine.py", f"{statement}\n{OWN}")
    write(file, "x = 1")
    assert (ran(), ran()) == (["svm", "own"], [])
    write(file, "x = 2")
    assert ran() == ["own"]


def test_upgrading_what_a_library_requires_runs_its_method_again(ran, records):
    def install(name, version, more=""):
        write(f"elsewhere/{name}.py", "")
        write(f"elsewhere/{name}-1.dist-info/RECORD", f"{name}.py,,")
        write(f"elsewhere/{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: {version}\n{more}")

    write("mine.py", f"import outer\n{OWN}")
    install("outer", 1, "Requires-Dist: inner>=1")
    install("inner", 1)
    assert (ran(), ran()) == (["svm", "own"], [])
    install("inner", 2)
    assert ran() == ["own"]
    assert [record["versions"].get("inner") for record in records()] == [None, "1", "2"]


def test_scikit_learn_and_our_own_source_are_in_every_key(ran, records, monkeypatch):
    write("mine.py", OWN)
    ran()
    monkeypatch.setattr(sklearn, "__version__", "99")
    assert ran() == ["svm", "own"] and records()[-1]["versions"]["scikit-learn"] == "99"
    monkeypatch.setattr(versions, "_NOT_COMPUTING", ("models",))
    monkeypatch.setattr(versions, "_source", versions._source.__wrapped__)
    assert ran() == ["svm", "own"]
