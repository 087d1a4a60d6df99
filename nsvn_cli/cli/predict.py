from pathlib import Path

import click

from nsvn_cli.cli.terminal import FILE, output, refuse_overwrite, set_option, split_settings, tell
from nsvn_cli.errors import listing
from nsvn_cli.files import INERT_NOTICE


@click.command(short_help="Apply a model to a file.")
@click.argument("model", type=FILE)
@click.argument("data", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--out", type=FILE, help="Write to this file.  [default: standard output]")
@click.option("--proba", is_flag=True, help="Add each class's probability.")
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
    keep: tuple[str, ...],
    assignments: tuple[str, ...],
) -> None:
    """Write CSV with a prediction for each row of DATA, in order. DATA may be - for standard input.

    If DATA has the target column, the score goes to standard error.
    """
    from nsvn_cli.predictor.modelfile import load_model
    from nsvn_cli.predictor.stream import Predictions
    from nsvn_cli.tables.encoder import surprise_lines

    refuse_overwrite(out, model, data)
    options, _ = split_settings(assignments, [], without=["target", "task", "columns"])
    predictor = load_model(model)
    tally = Predictions(predictor, proba, keep)
    with output(out) as stream:
        for piece in tally.csv(data, options):
            stream.write(piece)

    for line in surprise_lines(tally.surprises):
        tell(line)
    if tally.new_labels:
        tell(f"Labels not seen in training, counted as errors: {listing(sorted(tally.new_labels))}")
    if tally.escaped:
        tell(f"Warning: {INERT_NOTICE}")
    if tally.unscored:
        tell(f"No score: {tally.unscored}")
    elif rows := tally.score.rows:
        value = tally.score.value
        score = f"RMSE {value:.4g}" if predictor.classes is None else f"Error {value:.2%}"
        tell(f"{score} on {rows:,} rows")
