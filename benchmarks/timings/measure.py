"""Clocks, and made-up data that nothing was tuned on."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

NSVN = str(Path(sys.executable).with_name("nsvn"))

# A small process starts the command, because a child's peak memory begins at its parent's.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def seconds(function, budget=1.0):
    """The median of as many calls as fit in the budget."""
    times = []
    while sum(times) < budget and len(times) < 5000:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median_low(times)


def process(*command, runs=1, before=None):
    """A whole process: its median seconds, and the peak MB of it or of any of its children."""
    measured = []
    for _ in range(runs):
        if before:
            before()
        done = subprocess.run([sys.executable, "-c", _LAUNCHER, *command], capture_output=True)
        if done.returncode:
            raise RuntimeError(done.stderr.decode())
        measured.append([float(word) for word in done.stdout.split()])
    return statistics.median(t for t, _ in measured), max(peak for _, peak in measured)


def python(code, runs=1):
    return process(sys.executable, "-c", code, runs=runs)


def shown(duration):
    for unit, scale in (("s", 1), ("ms", 1e3), ("µs", 1e6)):
        if duration * scale >= 1 or unit == "µs":
            return f"{duration * scale:.3g} {unit}"


def beside(ours, theirs):
    """Both times, and how many times faster ours is."""
    return shown(ours), shown(theirs), f"{theirs / ours:.1f}×"


def points(rows, columns, seed=0):
    """Two classes with a curved border, and some noise."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, (X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + 0.3 * rng.normal(size=rows) > 0) * 1


def table(rows, seed=0):
    """Eight numbers, one with gaps; two categories; a label."""
    X, y = points(rows, 8, seed)
    frame, rng = pd.DataFrame(X.round(4)).add_prefix("x"), np.random.default_rng(seed)
    frame.loc[::50, "x7"] = np.nan
    frame["town"] = rng.choice(["Oslo", "Lima", "Pune", "Graz"], rows)
    frame["plan"] = rng.choice(["basic", "plus"], rows)
    return frame.assign(label=np.where(y, "yes", "no"))
