"""`nsvn run` and `nsvn report`, as whole processes."""

import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np

from nsvn_cli.report.formats import FORMATS, PICTURES
from timings.measure import NSVN, beside, points, process, python, shown

ROWS = [f"--only={name}" for name in ("breast-cancer", "noisy-breast-cancer", "ionosphere")]
BASELINE = str(Path(__file__).resolve().parent.parent / "plain_table1.py")
TRIVIAL = """
repeats: 10000
datasets: {d: {path: d.csv}}
methods: {a: {model: sklearn.dummy.DummyClassifier}}
"""
# The same jobs, one after the other, with nothing around them.
WORK = """
from pathlib import Path
from nsvn_cli.runner.execution.evaluate import compute
from nsvn_cli.runner.spec.jobs import Job
from nsvn_cli.runner.spec.plan import make_plan
(part,) = make_plan(Path("e.yaml"), [], []).parts
for repeat in range(10000):
    compute(Job(part.series[0], repeat), part.problem)
"""
GRID_SEARCH = """
import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV, StratifiedShuffleSplit
data, splits = np.loadtxt("d.csv", delimiter=","), StratifiedShuffleSplit(10000, test_size=0.2)
search = GridSearchCV(DummyClassifier(), {}, cv=splits, n_jobs=-1, return_train_score=True)
search.fit(data[:, :-1], data[:, -1])
"""
empty_results = partial(shutil.rmtree, "results", ignore_errors=True)


def table1():
    yield "three rows, 30 splits", "nsvn run", "plain script", "faster", "our largest process"
    theirs, _ = process(sys.executable, BASELINE)
    ours, peak = process(NSVN, "run", "table1.yaml", *ROWS, runs=3, before=empty_results)
    yield "whole process", *beside(ours, theirs), f"{peak:.0f} MB"


def overhead():
    _write_trivial()
    yield "10,000 trivial jobs", "time"
    work, one = python(WORK)[0], process(NSVN, "run", "e.yaml", "--jobs=1")[0]
    yield "their work alone, in one process", shown(work)
    yield "`nsvn run --jobs 1`", shown(one)
    yield "so, beyond the work, per job", shown((one - work) / 10_000)
    yield "`nsvn run`", shown(process(NSVN, "run", "e.yaml", before=empty_results)[0])
    yield "`GridSearchCV(n_jobs=-1)` on as many splits", shown(python(GRID_SEARCH)[0])
    yield "`nsvn run` again, with nothing missing", shown(process(NSVN, "run", "e.yaml", runs=3)[0])


def reports():
    _write_trivial()
    process(NSVN, "run", "e.yaml", "--set=repeats=5000", "--set=methods.b.model=svm")
    process(NSVN, "run", "table1.yaml", *ROWS)
    yield "`nsvn report --format`", "Table 1, 180 jobs", "10,000 jobs"
    folders = ("results/table1", "results/e")
    for form in (*FORMATS, *PICTURES):
        times = [
            process(NSVN, "report", f, "--format", form, "--out", "out", runs=3)[0] for f in folders
        ]
        yield form, *map(shown, times)
    code = "import pandas as pd; pd.read_json('{}/jobs.jsonl', lines=True)"
    code += ".groupby('method').test.describe()"
    yield "*pandas: read, and describe*", *(shown(python(code.format(f), 3)[0]) for f in folders)
    plot = code + ".plot().figure.savefig('out.png')"
    yield "*and draw one plain plot*", *(shown(python(plot.format(f), 3)[0]) for f in folders)


def _write_trivial():
    np.savetxt("d.csv", np.column_stack(points(50, 3)), "%g", ",")
    Path("e.yaml").write_text(TRIVIAL)
