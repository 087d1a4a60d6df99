"""Time every interface beside its nearest peer, and print the tables of docs/speed.md.

    python benchmarks/speed.py [SECTION...]

Run nothing beside it. It needs the dev extra, lightgbm and skl2onnx, and for `onnx` the benchmark's
data.
"""

import contextlib
import sys
import tempfile

from tabulate import tabulate
from timings import commands, deployed, files, models, runner

SECTIONS = {
    "table1": runner.table1,
    "runner": runner.overhead,
    "reports": runner.reports,
    "files": files.readers,
    "parts": models.parts,
    "estimator": models.estimator,
    "frames": models.frames,
    "scale": models.scale,
    "objects": models.objects,
    "explain": deployed.explain,
    "compress": deployed.compressing,
    "sql": deployed.sql,
    "commands": commands.commands,
    "judging": commands.judging,
    "onnx": commands.onnx,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or SECTIONS:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            table = tabulate(SECTIONS[name](), "firstrow", "github", disable_numparse=True)
        print(f"## {name}\n\n{table}\n", flush=True)
