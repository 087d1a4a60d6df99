import json
import os
import pickle
import sys
from concurrent.futures import Future
from pathlib import Path

# Tests run in parallel, and their matrices are too small to gain from threads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # else every process that a test starts compiles us

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from nsvn_cli.cli import main
from nsvn_cli.predictor.training import assess
from nsvn_cli.runner.execution import workers
from nsvn_cli.runner.execution.guard import run_job
from nsvn_cli.runner.spec import plugins

common = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=60, derandomize=True, **common)
settings.register_profile("long", max_examples=int(os.environ.get("EXAMPLES", 20_000)), **common)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def sandbox(tmp_path, monkeypatch):
    """An empty working folder, an empty cache and no network."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NSVN_DATA_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("NSVN_OFFLINE", "1")
    monkeypatch.setattr(assess, "CROSS_VALIDATED_ROWS", 0)  # one measuring fit in place of five
    yield
    for name in plugins._IMPORTER.sources:  # the test's own modules
        sys.modules.pop(name, None)
    plugins._IMPORTER.sources.clear()


class InlinePool:
    """Jobs in this process, which spares most tests the start of a worker."""

    capacity = 1

    def __init__(self, *_):
        pass

    def submit(self, job, problem):
        future = Future()
        future.set_result(pickle.loads(pickle.dumps(run_job(job, problem))))
        return future

    def collect(self, future, job):
        return future.result()

    def close(self):
        pass


@pytest.fixture
def nsvn(monkeypatch):
    """Call the command line, and require this exit status."""
    monkeypatch.setattr(workers, "LocalPool", InlinePool)

    def call(*arguments, status=0, input=None):
        words = [str(argument) for argument in arguments]
        result = CliRunner().invoke(main, words, input=input, catch_exceptions=False)
        assert status is None or result.exit_code == status, result.output
        return result

    return call


@pytest.fixture
def experiment(nsvn):
    """Run YAML text, and return the JSON report's rows by (dataset, method)."""

    def run(text, *options, status=0):
        Path("e.yaml").write_text(text, "utf-8")
        nsvn("run", "e.yaml", *options, status=status)
        rows = json.loads(nsvn("report", "results/e", "--format", "json").stdout)["rows"]
        return {(row["dataset"], row["method"]): row for row in rows}

    return run


@pytest.fixture
def records():
    def read(folder="results/e"):
        lines = Path(folder, "jobs.jsonl").read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines]

    return read


@pytest.fixture
def churn():
    """A made-up table with an id, categories, gaps and a timestamp, also saved as churn.csv."""
    rng, n = np.random.default_rng(0), 400
    table = pd.DataFrame(
        {
            "customer": [f"C{i:04}" for i in range(n)],
            "age": rng.integers(18, 80, n),
            "spend": rng.lognormal(3, 1.2, n).round(2),
            "plan": rng.choice(["basic", "plus", "café"], n),
            "joined": 1_700_000_000 + rng.integers(0, 3600, n),
        }
    )
    risk = (
        (table.age - 50) / 10 + 2 * (table.plan == "basic") + (table.joined - 1_700_001_800) / 900
    )
    table["left"] = np.where(risk + rng.normal(0, 0.3, n) > 0.7, "yes", "no")
    table.loc[::17, "spend"] = np.nan
    table.to_csv("churn.csv", index=False)
    return table
