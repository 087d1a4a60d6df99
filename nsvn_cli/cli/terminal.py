"""What the commands share: messages, output and --set."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from nsvn_cli.errors import NSVNError, unknown
from nsvn_cli.files import replacing, require_writable

if TYPE_CHECKING:
    from nsvn_cli.tables.raw import ReadOptions

FILE = click.Path(dir_okay=False, path_type=Path)
PATH = click.Path(path_type=Path)
# No command writes these, and a program that opened such a file would find it damaged.
_NEVER_TEXT = (
    ".xlsx",
    ".xls",
    ".ods",
    ".docx",
    ".parquet",
    ".feather",
    ".gz",
    ".bz2",
    ".xz",
    ".zip",
)


def set_option(example: str) -> Any:
    def check(ctx: click.Context, param: click.Parameter, values: Sequence[str]) -> Sequence[str]:
        for value in values:
            if "=" not in value[1:]:
                raise click.BadParameter(f"{value!r} is not KEY=VALUE")
        return values

    text = f"Change a setting, such as {example}. Can be repeated."
    return click.option(
        "--set", "assignments", multiple=True, metavar="KEY=VALUE", callback=check, help=text
    )


def tell(message: str) -> None:
    click.echo(printable(message), err=True)


def printable(text: str) -> str:
    """A name from a user's file must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def refuse_overwrite(out: Path | None, *inputs: Path | None) -> None:
    """Before any work: an output must be writable, and none of the inputs by any name or link."""
    if out and str(out) != "-":
        require_writable(out)
    for path in inputs:
        if out and path and out.is_file():
            source = os.fstat(0) if str(path) == "-" else path.stat() if path.exists() else None
            if source and os.path.samestat(out.stat(), source):
                raise NSVNError(f"the output {out} is also an input: choose another --out")


def refuse_suffix(out: Path | None, form: str, *others: str) -> None:
    if out and out.suffix.lower() in (*_NEVER_TEXT, *others):
        raise NSVNError(f"the output is {form}, which {out.suffix} would misname: change --out")


@contextmanager
def output(path: Path | None) -> Iterator[BinaryIO]:
    if path is None or str(path) == "-":
        try:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        except OSError as error:
            error.filename = error.filename or "standard output"
            with suppress(OSError):  # else Python would try the same write again as it exits
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise
    else:
        with replacing(path) as stream:
            yield stream


def read_options(values: dict[str, Any]) -> "ReadOptions":
    from nsvn_cli.runner.spec.document import Document
    from nsvn_cli.runner.spec.schema import validate
    from nsvn_cli.tables.raw import ReadOptions

    return validate(ReadOptions, Document("its settings", values))


def split_settings(
    assignments: Sequence[str], own: Sequence[str], without: Sequence[str] = ()
) -> tuple["ReadOptions", dict[str, Any]]:
    """From --set: the reader's options, and the values of the command's `own` keys."""
    from nsvn_cli.tables.raw import ReadOptions

    if not assignments:
        return ReadOptions(), {}
    from nsvn_cli.runner.spec.document import Document
    from nsvn_cli.runner.spec.schema import validate

    document = Document("--set", {})
    document.set(assignments)
    valid = [*own, *(field.name for field in fields(ReadOptions) if field.name not in without)]
    for key in document.data.keys() - valid:
        raise NSVNError(f"--set: {unknown('key', key, valid)}")
    settings = {key: document.data.pop(key) for key in own if key in document.data}
    return validate(ReadOptions, document), settings
