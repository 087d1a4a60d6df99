from pathlib import Path

import click

from nsvn_cli.cli.terminal import FILE, output, refuse_overwrite, tell
from nsvn_cli.errors import NSVNError, at, listing

_FLASH = """\
Compiled, its constants take {size:,} bytes at most. The code and the math
library add about 1.5 kB with a floating-point unit, and 3 to 6 kB without.
Call {name}_predict(row, out). The row's floats:"""
_ONNX_FORMS = {
    "numbers": "double; NaN where missing",
    "categories": "string; empty where missing",
    "dates": "double, in seconds since 1970; NaN where missing",
}


@click.command(short_help="Write a model as C, SQL or ONNX.")
@click.argument("model", type=FILE)
@click.option(
    "--out", type=FILE, required=True, metavar="FILE", help="NAME.h, FILE.sql or FILE.onnx."
)
@click.option(
    "--table", metavar="NAME", help="The table that the SQL scores.  [default: FILE's name]"
)
@click.option("--proba", is_flag=True, help="Add each class's probability to the SQL.")
def export(model: Path, out: Path, table: str | None, proba: bool) -> None:
    """Write MODEL, with its preprocessing and its threshold inside, as a C header, as one SELECT
    for SQLite, DuckDB and PostgreSQL, or as ONNX."""
    from nsvn_cli.predictor.export.program import lowered
    from nsvn_cli.predictor.modelfile import load_model

    refuse_overwrite(out, model)
    if (suffix := out.suffix.lower()) not in (".h", ".sql", ".onnx"):
        raise NSVNError(f"the suffix of {out} names no target: use .h for C, .sql or .onnx")
    if suffix != ".sql" and (table is not None or proba):
        raise click.UsageError("--table and --proba are for a .sql file")
    predictor = load_model(model)
    with at(model):
        program = lowered(predictor)
        if suffix == ".h":
            from nsvn_cli.predictor.export.c import c_name, to_c

            text, floats = to_c(program, name := c_name(out.stem))
            content, about = text.encode(), _FLASH.format(size=predictor.n_bytes_, name=name)
            lines = [
                f"{j} {own}"
                for j, own in enumerate(floats)
                if j < 30 or not own.endswith(": the value")
            ]
        elif suffix == ".sql":
            from nsvn_cli.predictor.export.sql import to_sql

            content = to_sql(program, table := table or out.stem, proba).encode()
            about, lines = (
                f"It scores the table {table}, by its columns:",
                [listing((own.name for own in program.columns), 30)],
            )
        else:
            from nsvn_cli.predictor.export.onnx import inputs_of, to_onnx

            content, about = to_onnx(program), "Its inputs, with their columns in order:"
            lines = [
                f"{put} ({_ONNX_FORMS[put]}): {listing(names, 30)}"
                for put, names in inputs_of(program).items()
                if names
            ]
    with output(out) as stream:
        stream.write(content)
    tell("\n  ".join([f"Wrote {out}, a file of {len(content) / 1000:,.1f} kB. {about}", *lines]))
