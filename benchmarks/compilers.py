"""Models as object files with one entry, `one(row)`, and the time and the bytes that each takes."""

import ctypes
import re
import subprocess
from pathlib import Path

import numpy as np

from nsvn_cli.predictor.export.c import to_c
from nsvn_cli.predictor.export.floats import frames
from nsvn_cli.predictor.export.program import lowered

TIMER = """
#include <time.h>
double one(char *row);
double timed(char *rows, long count, long stride, double *out) {
    struct timespec a, b;
    clock_gettime(CLOCK_MONOTONIC, &a);
    for (long i = 0; i < count; i++) out[i] = one(rows + i * stride);
    clock_gettime(CLOCK_MONOTONIC, &b);
    return ((b.tv_sec - a.tv_sec) + 1e-9 * (b.tv_nsec - a.tv_nsec)) / count;
}
"""
GCC = ["gcc", "-O3", "-march=native", "-fPIC", "-w"]


def compiled(folder, source, *flags):
    (folder / "one.c").write_text(source, "utf-8")
    subprocess.run([*GCC, *flags, "-c", "one.c"], cwd=folder, check=True)


def flash(folder):
    """Code and constants."""
    listed = subprocess.check_output(["size", "-A", *folder.glob("*.o")], text=True)
    return sum(map(int, re.findall(r"^\.(?:l?text|l?rodata|data)\S* +(\d+)", listed, re.MULTILINE)))


def timed(folder, rows):
    """The median seconds of one row, over passes through them all, and each row's last output."""
    (folder / "timer.c").write_text(TIMER)
    subprocess.run(
        [*GCC, "-shared", "timer.c", *folder.glob("*.o"), "-lm", "-o", "one.so"],
        cwd=folder,
        check=True,
    )
    function, out = ctypes.CDLL(str(folder / "one.so")).timed, np.empty(len(rows))
    function.restype, function.argtypes = (
        ctypes.c_double,
        [ctypes.c_void_p, ctypes.c_long, ctypes.c_long, ctypes.c_void_p],
    )
    times = [
        function(own.ctypes.data, len(own), own.strides[0], out.ctypes.data)
        for own in (rows.copy() for _ in range(5))
    ]
    return float(np.median(times)), out


def nsvn(folder: Path, model, X):
    program = lowered(model.predictor_)
    (folder / "m.h").write_text(to_c(program, "m")[0], "utf-8")
    body = "float o[M_OUTPUTS]; m_predict(r, o); return o[M_OUTPUTS - 1];"
    compiled(folder, f'#include "m.h"\ndouble one(float *r) {{ {body} }}')
    origins = [own.origin for own in frames(program)]
    return np.ascontiguousarray(model.predictor_._table(X).values - origins, np.float32)


def numbers(X):
    columns = [
        own.cat.codes.where(own.notna()) if own.dtype == "category" else own for _, own in X.items()
    ]
    return np.column_stack(columns).astype(float, order="C")


def _entry(kind, count, call):
    return (
        f"\ndouble one({kind} *r) {{ double o[{count}] = {{0}}; {call}; return o[{count - 1}]; }}"
    )


def lleaves(folder, model, X):
    import lleaves

    model.booster_.save_model(folder / "model.txt")
    lleaves.Model(str(folder / "model.txt")).compile(cache=str(folder / "trees.o"))
    entry = _entry("double", model.booster_.num_model_per_iteration(), "forest_root(r, o, 0, 1)")
    compiled(folder, "void forest_root(double *, double *, int, int);" + entry)
    return numbers(X)


def tl2cgen(folder, model, X):
    import tl2cgen
    import treelite

    tl2cgen.generate_c_code(treelite.frontend.from_lightgbm(model.booster_), folder, {})
    entry = _entry("union Entry", model.booster_.num_model_per_iteration(), "predict(r, 0, o)")
    compiled(folder, '#include "main.c"' + entry)
    rows = numbers(X)
    rows.view(np.int64)[np.isnan(rows)] = -1  # its mark for a gap
    return rows


def m2cgen(folder, model, X):
    """It takes no categories."""
    import m2cgen

    count = len(getattr(model, "classes_", ()))
    entry = _entry("double", count or 1, "score(r, o)" if count else "o[0] = score(r)")
    compiled(folder, m2cgen.export_to_c(model) + entry)
    return numbers(X)
