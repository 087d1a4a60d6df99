"""Experiment files to start from: a packaged one, or a first one for a user's table."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from nsvn_cli.errors import at, unknown
from nsvn_cli.runner.spec import plugins
from nsvn_cli.runner.spec.document import Document
from nsvn_cli.runner.spec.plan import PACKAGED
from nsvn_cli.tables.encoder import Encoder
from nsvn_cli.tables.raw import ReadOptions
from nsvn_cli.tables.roles import likely_ties

_CROSS_VALIDATED_ROWS, _SVM_ROWS = 5000, 20_000  # up to so many
_SVM = """\
  svm:
    model: svm
    sweep: {kernel.width: [4, 1, 0.25], C: [1, 10, 100]}  # chosen on validation rows
    refit: true  # then fitted on the training and validation rows together
"""


def packaged() -> dict[str, str]:
    """The title of each."""
    paths = sorted(PACKAGED.glob("*.yaml"), key=lambda path: ("benchmark" in path.stem, path.stem))
    return {own.stem: Document.parse(own.read_bytes(), own.name).data["title"] for own in paths}


def copy_of(name: str) -> dict[Path, bytes]:
    """The experiment, and then the modules beside it that it needs."""
    if (name := name.removesuffix(".yaml")) not in packaged():
        raise unknown("experiment", name, packaged())
    text = (PACKAGED / f"{name}.yaml").read_bytes()
    files = {Path(f"{name}.yaml"): text.replace(b"../benchmarks/", b"benchmarks/")}
    for module in sorted(PACKAGED.glob("*.py")):
        if f" {module.stem}.".encode() in text:
            sources = plugins.gather(f"{module.stem}.any", PACKAGED)[0].values()
            files |= {Path(Path(path).name): content for path, content in sources}
    return files


def first_experiment(data: Path, options: ReadOptions, out: Path) -> bytes:
    from nsvn_cli.tables.load import read_dataset

    with at(data):
        dataset = read_dataset(data, options)
        dataset.require_learnable_target()
        Encoder.learn(dataset.table, False, len(dataset), lookup=True)
    path = data if data.is_absolute() else Path(os.path.relpath(data, out.parent))
    given = {key: value for key, value in asdict(options).items() if value not in (None, [], {})}
    task = "classification" if dataset.classes else "regression"
    given = {"path": path.as_posix()} | given | {"target": dataset.target.name, "task": task}
    lines = [f"{key}: {quoted(value)}" for key, value in given.items()]
    if small := len(dataset) <= _CROSS_VALIDATED_ROWS:
        lines.append(f"folds: {min(5, max(2, len(dataset) // 10))}  # cross-validation")
    for name, ties in likely_ties(dataset.table).items():
        lines.append(
            f"# shuffle: false  # in place of any folds, if the rows are in order of {quoted(name)}"
            if ties.groups is None
            else f"# group: {quoted(name)}  # if new rows will have new values of it"
        )
    linear, trees = "Ridge", "HistGradientBoostingRegressor"
    if dataset.classes:
        linear, trees = (
            "LogisticRegression, params: {max_iter: 1000}",
            "HistGradientBoostingClassifier",
        )
    settings = "".join(f"    {line}\n" for line in lines)
    return f"""\
title: {quoted(f"Predicting {dataset.target.name}")}
repeats: {1 if small else 3}
metric: {
        ("error  # or balanced_error, roc_auc, average_precision")
        if dataset.classes
        else "rmse  # or mae, r2"
    }

datasets:
  {quoted(out.stem)}:
{settings}
methods:  # each is compared with the first
  linear: {{model: sklearn.linear_model.{linear}, refit: true}}
{_SVM * (len(dataset) <= _SVM_ROWS)}\
  boosting: {{model: sklearn.ensemble.{trees}, refit: true}}
  nsvn: {{model: nsvn, refit: true}}
""".encode()


def quoted(value: Any) -> str:
    """As YAML. Text is quoted unless it reads back as itself."""
    if (
        isinstance(value, str)
        and value.replace(".", "_").replace("/", "_").isidentifier()
        and Document.parse(value, "").data == value
    ):
        return value
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)
