"""The first split of each table of benchmark-tables.yaml, for scripts that need the models."""

from functools import cache
from pathlib import Path

from nsvn_cli.metrics import METRICS, evaluate
from nsvn_cli.runner.execution.evaluate import Split
from nsvn_cli.runner.spec.document import Document
from nsvn_cli.runner.spec.problems import pose
from nsvn_cli.runner.spec.schema import Experiment, validate

FILE = Path(__file__).parent.parent / "experiments" / "benchmark-tables.yaml"
EXPERIMENT = validate(Experiment, Document.parse(FILE.read_bytes(), FILE.name))


@cache
def split(name):
    """The training frame and its targets, then the test's."""
    own = Split(pose(name, EXPERIMENT.datasets[name], FILE.parent, EXPERIMENT), 0, False, True)
    return own.X, own.y, *own.parts["test"]


def loss(model, X, y):
    if y.dtype.kind == "f":
        return evaluate(METRICS["rmse"], y, model.predict(X)).value
    return evaluate(METRICS["log_loss"], y, model.predict_proba(X)).value
