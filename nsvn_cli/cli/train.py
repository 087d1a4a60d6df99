import os
import re
from dataclasses import replace
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from nsvn_cli.cli.summary import show, show_progress
from nsvn_cli.cli.terminal import (
    FILE,
    refuse_overwrite,
    set_option,
    split_settings,
    tell,
)
from nsvn_cli.errors import NSVNError, at
from nsvn_cli.settings import require_count

if TYPE_CHECKING:
    from nsvn_cli.models.fitting.fit import Curve
    from nsvn_cli.predictor.predictor import Predictor
    from nsvn_cli.tables.encoder import Encoder
    from nsvn_cli.tables.table import Dataset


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
    help="Measure the model on this file.  [default: on a fifth of DATA]",
)
@click.option(
    "--out", type=FILE, metavar="MODEL", help="[default: DATA's name with .nsvn, in this folder]"
)
@click.option("--size", callback=_bytes, help="The most that the model may take, such as 4kB.")
@set_option("m=30, class_weight=balanced, task=regression or columns.zip=category")
def train(
    data: Path,
    target: str | None,
    test: Path | None,
    out: Path | None,
    size: int | None,
    assignments: tuple[str, ...],
) -> None:
    """Train on all the rows of DATA, and save the model with its preprocessing.

    DATA is CSV, TSV, xlsx, Parquet, Feather, JSON lines, ARFF or LIBSVM, compressed or not.
    """
    from nsvn_cli.models.fitting.recipe import DEFAULTS, Recipe
    from nsvn_cli.predictor.assess import assess
    from nsvn_cli.predictor.fit import fit_predictor, learn_encoder, set_aside
    from nsvn_cli.predictor.modelfile import save_model
    from nsvn_cli.tables.load import read_dataset, read_like
    from nsvn_cli.tables.readers.packing import unpacked_name
    from nsvn_cli.tables.table import column_name

    source = _short_name(data)
    out = out or _default_out(Path(unpacked_name(data)).stem, source)
    refuse_overwrite(out, data, test)
    options, settings = split_settings(assignments, [*DEFAULTS, "seed"])
    options = replace(options, target=target or options.target)
    settings |= {"max_bytes": size} if size else {}
    if seed := settings.pop("seed", 0):
        require_count("seed", seed, 2**32 - 1)
    if options.task == "novelty":
        raise NSVNError("train makes classifiers and regressors: detect novelty with `nsvn run`")

    tell(f"Reading {data}")
    with at(data):
        dataset = read_dataset(data, options)
        dataset.require_learnable_target()
    recipe = Recipe.of(settings, "classification" if dataset.classes else "regression")

    forced = {column_name(key, dataset.schema.names) for key in options.columns}
    progress = partial(show_progress, recipe.regression)

    def fit(
        rows: "Dataset", purpose: str, encoder: "Encoder | None" = None
    ) -> tuple["Predictor", "Curve"]:
        tell(f"Training on {len(rows):,} rows, {purpose}")
        with at(data):
            encoder = encoder or learn_encoder(rows, recipe, len(dataset), forced)
            return fit_predictor(rows, encoder, recipe, seed or 0, progress=progress)

    with at(data):
        encoder = learn_encoder(dataset, recipe, len(dataset), forced)
    if test:
        with at(test):  # it needs only the columns that the model uses
            unseen = read_like(test, options, dataset, encoder.columns)
        predictor, curve = fit(dataset, "to save", encoder)
        assessment = assess(predictor, dataset, unseen)
    else:
        with at(data):
            seen, unseen = set_aside(dataset, seed or 0)
        assessment = assess(fit(seen, "to measure")[0], seen, unseen)
        predictor, curve = fit(dataset, "to save", encoder)
    save_model(replace(predictor, source=source), out)
    notes = (*dataset.notes, *(unseen.notes if test else ()))
    show(dataset, notes, predictor, curve, assessment, test, out)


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
