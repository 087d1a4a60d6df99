"""Real processes, really killed."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from distributed import Client

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

MODELS = """
import os, time
from sklearn.tree import ExtraTreeClassifier
class Slow(ExtraTreeClassifier):
    def fit(self, X, y):
        time.sleep(0.05)
        return super().fit(X, y)
class Dies(Slow):
    def fit(self, X, y):
        os.kill(os.getpid(), 9)
class Hoards(Slow):
    def fit(self, X, y):
        Hoards.kept = b"x" * 400_000_000
        time.sleep(1.1)  # loky looks at a worker's memory once a second
        return super().fit(X, y)
class Hangs(Slow):
    def fit(self, X, y):
        sum(range(10**14))  # holds the GIL
"""
TEXT = """
repeats: 8
datasets: {ionosphere: , breast-cancer: }
methods:
  svm: {model: svm, sweep: {kernel.width: [1, 2]}}
  nsvn: {model: nsvn, inherit: {kernel: svm}, params: {m: 5, supports: random, learn: weights}}
  slow: {model: zoo.Slow}
"""
DEATHS = """
datasets: {ionosphere: }
methods:
  svm: {model: svm}
  dies: {model: zoo.Dies}
  hangs: {model: zoo.Hangs, time_limit: 0.3}
  quick: {model: zoo.Slow, time_limit: 0.9}
"""
RUN = [sys.executable, "-m", "nsvn_cli", "run", "e.yaml"]


@pytest.fixture
def expected(experiment, records):
    Path("zoo.py").write_text(MODELS)
    experiment(TEXT)
    return numbers(records())


def numbers(records):
    assert len({record["key"] for record in records}) == len(records)
    return {r["key"]: (r["test"], r["valid"], r["n_support"], r["chosen"]) for r in records}


@contextmanager
def started(*command, **options):
    process = subprocess.Popen(command, start_new_session=True, text=True, **options)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def lines(folder):
    path = Path(folder, "jobs.jsonl")
    return path.read_text().count("\n") if path.exists() else 0


def gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_killed_runs_end_with_an_unbroken_runs_numbers(expected, records, nsvn):
    rng = random.Random(0)
    for how, workers in ((signal.SIGKILL, "2"), (signal.SIGINT, "1")):
        target = lines("broken") + rng.randint(1, 12)
        with started(*RUN, "--out", "broken", "--jobs", workers, stderr=subprocess.PIPE) as run:
            wait_until(lambda target=target: lines("broken") >= target)
            time.sleep(rng.random() / 20)
            children = psutil.Process(run.pid).children(recursive=True)
            (os.killpg if how == signal.SIGINT else os.kill)(run.pid, how)
            said = run.communicate(timeout=30)[1]
            wait_until(lambda children=children: all(map(gone, children)))
        if how == signal.SIGINT:
            assert (run.returncode, said.strip()) == (130, "Interrupted.")
    assert lines("broken") < len(expected)
    nsvn("run", "e.yaml", "--out", "broken", "--only", "breast-cancer")
    nsvn("run", "e.yaml", "--out", "broken")
    assert numbers(records("broken")) == expected


def test_a_full_disk_loses_nothing(expected, records, nsvn):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    full = subprocess.run([*RUN, "--out", "full"], preexec_fn=limit, capture_output=True, text=True)
    assert full.returncode == 1 and "jobs.jsonl" in full.stderr and "Traceback" not in full.stderr
    assert 0 < lines("full") < len(expected)
    nsvn("run", "e.yaml", "--out", "full")
    assert numbers(records("full")) == expected


def test_a_dead_or_late_worker_costs_only_its_own_job(records):
    Path("zoo.py").write_text(MODELS)
    Path("e.yaml").write_text(DEATHS)
    assert subprocess.run(RUN, timeout=60).returncode == 1
    only_their_own_jobs(records())


def only_their_own_jobs(records):
    outcomes = {record["method"]: record.get("error", "ok") for record in records}
    assert "worker died" in outcomes["dies"] and "time limit" in outcomes["hangs"]
    assert outcomes["quick"] == outcomes["svm"] == "ok"


def test_a_worker_that_is_replaced_for_its_memory_gets_the_data_again(records):
    Path("zoo.py").write_text(MODELS)
    Path("e.yaml").write_text("""
        repeats: 2
        datasets: {ionosphere: }
        methods: {svm: {model: svm}, hoards: {model: zoo.Hoards}}
    """)
    done = subprocess.run([*RUN, "--jobs", "1"], capture_output=True, text=True)
    assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
    assert len(records()) == 4


def test_a_cluster_gives_the_same_numbers_with_a_worker_killed(expected, records, nsvn, tmp_path):
    Path("elsewhere").mkdir()  # the workers can see neither the module nor the results
    dask, away = [sys.executable, "-m", "dask"], {"cwd": "elsewhere", "stderr": subprocess.DEVNULL}
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", str(tmp_path / "scheduler.json")]
    worker = [*dask, "worker", *local, "--nthreads", "1", "--no-nanny"]
    with (
        started(*dask, "scheduler", *local, "--port", "0", **away),
        started(*worker, **away) as doomed,
        started(*worker, **away),
    ):
        file = Path("scheduler.json")
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        with started(*RUN, "--out", "cluster", "--scheduler", address) as run:
            wait_until(lambda: lines("cluster") >= 20)
            assert all(c.status != "LISTEN" for c in psutil.Process(run.pid).net_connections())
            doomed.kill()
            assert run.wait(60) == 0

        # One worker is left. A job that dies there costs no other, and nor does one that hangs.
        Path("e.yaml").write_text(DEATHS)
        assert subprocess.run([*RUN, "--out", "deaths", "--scheduler", address]).returncode == 1
        only_their_own_jobs(records("deaths"))

        with Client(address) as client:
            client.run(lambda: setattr(__import__("sklearn"), "__version__", "0.1"))
        said = nsvn("run", "e.yaml", "--scheduler", address, status=1).stderr
        assert "has scikit-learn 0.1, where this run has" in said
    assert numbers(records("cluster")) == expected


def test_a_wrong_scheduler_address_fails_clearly(nsvn):
    import socket

    with socket.socket() as unused:  # bound, so that it is ours, and not listening
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        said = nsvn("run", "table1", "--only=ionosphere", "--scheduler", address, status=1).stderr
    assert f"no Dask scheduler answers at {address}" in said
    assert "missing port" in nsvn("run", "table1", "--scheduler", "127.0.0.1", status=1).stderr
