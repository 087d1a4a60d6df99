import os
import re
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import click

from nsvn_cli.cli.sections import as_text
from nsvn_cli.cli.terminal import (
    FILE,
    read_options,
    refuse_overwrite,
    set_option,
    split_settings,
    tell,
)
from nsvn_cli.errors import NSVNError, at


def _bytes(ctx: click.Context, param: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    units = {"": 1, "k": 1000, "m": 1000**2, "ki": 1024, "mi": 1024**2}
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([km]i?)?b?", text.strip().lower(), re.ASCII)
    if not (found and (size := int(Decimal(found[1]) * units[found[2] or ""]))):
        raise click.BadParameter(f"{text!r} is not a size such as 800B, 4kB or 8KiB")
    return size


@click.command(short_help="Train a small model on a file.")
@click.argument("data", type=FILE)
@click.option(
    "--target", metavar="COLUMN", help="A name, or a position from 1.  [default: the last column]"
)
@click.option(
    "--test",
    type=FILE,
    metavar="DATA",
    help="Measure the model on this file.  [default: on held-out rows of DATA]",
)
@click.option(
    "--out", type=FILE, metavar="MODEL", help="[default: DATA's name with .nsvn, in this folder]"
)
@click.option(
    "--size",
    metavar="SIZE",
    callback=_bytes,
    help="The most that the model's constants may take in C, such as 4kB.",
)
@click.option("--time", metavar="COLUMN", help="Hold out the latest rows by this date or number.")
@click.option("--group", metavar="COLUMN", help="Hold out whole groups, such as patients.")
@click.option("--weight", metavar="COLUMN", help="Count each row so many times.")
@click.option(
    "--like", type=FILE, metavar="MODEL", help="Take this model's target, columns and settings."
)
@set_option("threshold.recall=0.8, m=30, task=regression or columns.zip=category")
def train(
    data: Path,
    target: str | None,
    test: Path | None,
    out: Path | None,
    size: int | None,
    like: Path | None,
    assignments: tuple[str, ...],
    **roles: str | None,
) -> None:
    """Train on all the rows of DATA, and save the model with its preprocessing.

    DATA is CSV, TSV, xlsx, Parquet, Feather, JSON lines, ARFF or LIBSVM, compressed or not.
    """
    from nsvn_cli.predictor.modelfile import load_model, save_model
    from nsvn_cli.predictor.training.fit import SETTINGS
    from nsvn_cli.predictor.training.request import LASTING, Request
    from nsvn_cli.report.model.scores import number
    from nsvn_cli.report.model.sections import trained
    from nsvn_cli.tables.readers.packing import unpacked_name
    from nsvn_cli.tables.roles import Roles

    source = _short_name(data)
    out = out or _default_out(Path(unpacked_name(data)).stem, source)
    refuse_overwrite(out, data, test)
    options, settings = split_settings(assignments, [*SETTINGS, "seed"])
    settings |= {"max_bytes": size} if size else {}
    request = Request(replace(options, target=target or options.target), Roles(**roles), settings)
    if like:
        model = load_model(like)
        with at(like):
            stored = model.card.settings if model.card else {}
            request = request.like(
                model, read_options({k: stored[k] for k in LASTING if k in stored})
            )
        if not stored:
            tell(f"{like} is of format 1, which records its columns but not its settings")

    tell(f"Reading {data}")
    dataset = request.read(data)
    metric, title = ("error", "error") if dataset.classes else ("rmse", "RMSE")

    def progress(done: str, error: float | None) -> None:
        tell(f"  {done}" + ("" if error is None else f": held-out {title} {number(metric, error)}"))

    def announce(rows: int, purpose: str) -> None:
        tell(f"Training on {rows:,} rows, {purpose}")

    predictor, notes = request.train(
        dataset, (test, _short_name(test)) if test else None, announce, progress
    )
    save_model(replace(predictor, source=source), out)
    file = f"{out} (a file of {out.stat().st_size / 1000:,.1f} kB)"
    click.echo(as_text(trained(predictor, notes, dataset.left_out, file)), nl=False)


def _short_name(data: Path) -> str:
    """What a model says of its data, without the folders above this one, which may be private."""
    path, here = Path(os.path.abspath(data)), Path.cwd()
    name = path.relative_to(here).as_posix() if path.is_relative_to(here) else data.name
    return name.encode(errors="replace").decode()


def _default_out(stem: str, source: str) -> Path:
    """It replaces an earlier model of the same file, and nothing else."""
    from nsvn_cli.predictor.modelfile import load_model

    out = Path(f"{'model' if stem == '-' else stem}.nsvn")
    try:
        earlier = load_model(out).source if out.exists() else source
    except NSVNError:
        earlier = None
    if earlier != source:
        what = (
            f"is a model of {earlier}" if earlier else f"exists, and may not be a model of {source}"
        )
        raise NSVNError(f"{out} {what}. Give --out, with this name to replace it or with another")
    return out
