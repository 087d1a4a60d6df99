from pathlib import Path

import click

from nsvn_cli.cli.terminal import (
    FILE,
    output,
    refuse_overwrite,
    refuse_suffix,
    set_option,
    split_settings,
    tell,
)
from nsvn_cli.files import INERT_NOTICE


@click.command(short_help="Apply a model to a file.")
@click.argument("model", type=FILE)
@click.argument("data", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--out", type=FILE, help="Write to this CSV file.  [default: standard output]")
@click.option("--proba", is_flag=True, help="Add each class's probability.")
@click.option("--why", is_flag=True, help="Add the three columns that moved each prediction most.")
@click.option(
    "--keep",
    multiple=True,
    metavar="COLUMN",
    help="Copy this column, such as an id. Can be repeated.",
)
@set_option("header=false or decimal=,")
def predict(
    model: Path,
    data: Path,
    out: Path | None,
    proba: bool,
    why: bool,
    keep: tuple[str, ...],
    assignments: tuple[str, ...],
) -> None:
    """Write CSV with a prediction for each row of DATA, in order. DATA may be - for standard input.

    If DATA has the target column, the score goes to standard error.
    """
    from nsvn_cli.predictor.modelfile import load_model
    from nsvn_cli.predictor.stream import Predictions

    refuse_suffix(out, "CSV", ".tsv", ".json", ".jsonl", ".arff")
    refuse_overwrite(out, model, data)
    options, _ = split_settings(assignments, [], without=["target", "task", "columns"])
    predictor = load_model(model)
    tally = Predictions(predictor, proba, why, keep)
    with output(out) as stream:
        for piece in tally.csv(data, options):
            stream.write(piece)

    for line in tally.notes():
        tell(line)
    if tally.escaped:
        tell(f"Warning: {INERT_NOTICE}")
    if tally.unscored:
        tell(f"No score: {tally.unscored}")
    elif rows := tally.score.rows:
        value = tally.score.value
        score = f"RMSE {value:.4g}" if predictor.classes is None else f"Error {value:.2%}"
        tell(f"{score} on {rows:,.0f} rows")
