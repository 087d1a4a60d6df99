"""The C header, against `Network`. Every model is in one program."""

import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from nsvn_cli import NSVNRegressor, save_model
from nsvn_cli.predictor.export.c import to_c
from nsvn_cli.predictor.export.program import lowered

pytestmark = pytest.mark.filterwarnings("ignore::nsvn_cli.errors.NSVNWarning")
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wshadow"]
SANITIZED = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
CORTEX = ["-mthumb", "-mcpu=cortex-m3", "-Os"]
VECTORS = """
extern void _start(void);
__attribute__((section(".vectors"), used))
void (*const vectors[])(void) = {(void (*)(void))0x20400000, _start};
"""


def run(*command):
    done = subprocess.run(command, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()[:3000]
    return done.stdout.decode()


def caller(case, header):
    """C that makes each row with the helpers, and prints the label's bytes and the outputs."""
    name, tables, cells = case.name, [], []
    for j, (column, (_, own)) in enumerate(zip(case.program.columns, case.rows.items())):
        cell, gaps = f"c{j}[i]", own.isna()
        if column.kind == "category":
            kind, cell = "char *const", f"{name}_category({j}, {cell})"
            values = [
                "0" if gap else '"' + "".join(f"\\{b:03o}" for b in str(x).encode()) + '"'
                for x, gap in zip(own, gaps)
            ]
        elif column.kind == "date":
            kind = "int"
            values = [
                "0, 0, 0, 0"
                if gap
                else f"{x.year}, {x.month}, {x.day}, {(x - x.normalize()).seconds}"
                for x, gap in zip(own, gaps)
            ]
            day = f"{name}_seconds(c{j}[4 * i], c{j}[4 * i + 1], c{j}[4 * i + 2])"
            cell = f"c{j}[4 * i] ? {name}_date({j}, {day} + c{j}[4 * i + 3]) : NAN"
        else:
            kind, values = "double", ["NAN" if gap else repr(float(x)) for x, gap in zip(own, gaps)]
            cell = (
                f"{name}_number({j}, {cell})"
                if f"{name}_number({j}," in header
                else f"(float){cell}"
            )
        tables.append(f"static const {kind} c{j}[] = {{{', '.join(values)}}};")
        cells.append(f"row[{j}] = {cell};")
    label = f"{name}_label(best)" if case.program.labels else 'best ? "?" : ""'
    return f"""
    for (i = 0; i < {len(case.rows)}; i++) {{
        {" ".join(tables)}
        float row[{name.upper()}_INPUTS], out[{name.upper()}_OUTPUTS];
        {" ".join(cells)}
        best = {name}_predict(row, out);
        for (text = {label}; *text; text++) printf("%02x", (unsigned char)*text);
        for (k = 0; k < {name.upper()}_OUTPUTS; k++) printf(",%.9g", (double)out[k]);
        puts("");
    }}"""


def write_program(cases, more=""):
    includes, calls = [], []
    for case in cases:
        header = to_c(case.program, case.name)[0]
        assert re.findall(r"#include (\S+)", header) == ["<math.h>", "<stdint.h>"]
        Path(f"{case.name}.h").write_text(header, "utf-8")
        includes += [f'#include "{case.name}.h"\n'] * 2
        calls.append(caller(case, header))
    main = f"int main(void) {{ int i, k, best; const char *text; {''.join(calls)}\nreturn 0; }}\n"
    Path("main.c").write_text("#include <stdio.h>\n" + "".join(includes) + more + main)


def check(cases, printed):
    lines = iter(printed.splitlines())
    for case in cases:
        rows = [next(lines).split(",") for _ in range(len(case.rows))]
        typed = dict(zip(case.program.labels, getattr(case.predictor.classes, "tolist", list)()))
        labels = [typed.get(bytes.fromhex(row[0]).decode()) for row in rows]
        case.check(labels, [row[1:] for row in rows], 3e-3)


@pytest.mark.parametrize(
    "compiler",
    [["gcc", "-std=c99", *SANITIZED], ["clang", "-std=c99", "-O2"], ["g++", "-x", "c++", "-O1"]],
    ids=lambda own: own[0],
)
def test_it_compiles_cleanly_and_agrees(cases, tool, compiler):
    write_program(cases)
    run(tool(compiler[0]), *compiler[1:], *STRICT, "main.c", "-lm", "-o", "main")
    check(cases, run("./main"))


def test_it_agrees_on_an_emulated_cortex_m(cases, tool):
    write_program(cases, VECTORS)
    link = ["--specs=rdimon.specs", "-Wl,--section-start=.vectors=0", "-lm"]
    run(tool("arm-none-eabi-gcc"), *CORTEX, *STRICT, "main.c", *link, "-o", "main")
    board = ["-M", "mps2-an385", "-nographic", "-monitor", "none", "-serial", "none"]
    check(cases, run(tool("qemu-system-arm"), *board, "-semihosting", "-kernel", "main"))


def footprint(compiler, size, name, *flags):
    """The bytes of code, of constants, of RAM and of the stack."""
    Path("one.c").write_text(
        f'#include "{name}.h"\nint f(const float *r, float *o) {{ return {name}_predict(r, o); }}\n'
    )
    run(
        compiler,
        *flags,
        "-Wall",
        "-Wextra",
        "-Werror",
        "-fstack-usage",
        "-c",
        "one.c",
    )
    sections = re.findall(r"^\.(\w+)\S* +(\d+)", run(size, "-A", "one.o"), re.MULTILINE)
    kinds = ["text"], ["rodata", "progmem"], ["data", "bss"]
    stack = sum(map(int, re.findall(r"\t(\d+)\t", Path("one.su").read_text())))
    return *(sum(int(n) for own, n in sections if own in kind) for kind in kinds), stack


@pytest.mark.parametrize("target", ["arm-none-eabi-", "avr-"])
def test_the_constants_are_within_the_size_and_the_code_is_small(cases, tool, target):
    flags = {"avr-": ["-mmcu=atmega328p", "-Os", "-x", "c++"]}.get(
        target, [*CORTEX, "-Wdouble-promotion"]
    )
    for case in (own for own in cases if own.program.bits):
        Path(f"{case.name}.h").write_text(to_c(case.program, case.name)[0], "utf-8")
        code, constants, ram, stack = footprint(
            tool(f"{target}gcc"), tool(f"{target}size"), case.name, *flags
        )
        assert case.predictor.n_bytes_ - 90 <= constants <= case.predictor.n_bytes_
        assert ram == 0 and stack < 1000 and (code < 2000 or target == "avr-")


def test_a_trained_model_keeps_its_budget_and_says_what_a_float_cannot_hold(nsvn, churn, tool):
    nsvn("train", "churn.csv", "--size", "300", "--test", "churn.csv")
    said = nsvn("export", "churn.nsvn", "--out", "my churn.h").stderr
    assert "joined: the value less 17000" in said and "my_churn_predict" in said
    Path("my churn.h").rename("my_churn.h")
    assert footprint(tool("gcc"), tool("size"), "my_churn", "-O2")[1] <= 300


def test_a_trained_regression_is_exact(tool):
    X = pd.DataFrame(np.random.default_rng(0).random((90, 2)), columns=["a", "b"])
    model = NSVNRegressor(max_bytes=200, random_state=0).fit(X, 77 * np.sin(6 * X.a) * X.b)
    case = SimpleNamespace(name="m", program=lowered(model.predictor_), rows=X)
    write_program([case])
    run(tool("gcc"), "main.c", "-lm", "-o", "main")
    found = [float(line[1:]) for line in run("./main").split()]
    np.testing.assert_allclose(found, model.predict(X), atol=2e-3)


def test_what_cannot_be_exported_is_refused(nsvn):
    X = np.random.default_rng(0).random((40, 1))
    for inputs, y, said in ((X * 1e100, X[:, 0], "column '1'"), (X, 1e9 + X[:, 0], "the target")):
        save_model(NSVNRegressor(3, supports="random").fit(inputs, y), "m.nsvn")
        assert (
            f"a float cannot hold {said}"
            in nsvn("export", "m.nsvn", "--out", "m.h", status=1).stderr
        )
    assert "names no target" in nsvn("export", "m.nsvn", "--out", "m.c", status=1).stderr
    assert (
        "for a .sql file"
        in nsvn("export", "m.nsvn", "--out", "m.h", "--table", "t", status=2).stderr
    )
    assert not list(Path().glob("m.[ch]"))
