from dataclasses import replace
from pathlib import Path

import click

from nsvn_cli.cli.sections import as_json, as_text
from nsvn_cli.cli.terminal import FILE, output, set_option, split_settings


@click.command(short_help="Score a model on labelled rows, and check for drift.")
@click.argument("model", type=FILE)
@click.argument("data", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option(
    "--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True
)
@click.option("--target", metavar="COLUMN", help="Its name in DATA.  [default: as in training]")
@set_option("header=false or decimal=,")
def evaluate(
    model: Path, data: Path, form: str, target: str | None, assignments: tuple[str, ...]
) -> None:
    """Score MODEL on DATA: the confusion table, precision and recall by threshold, and the columns
    that have drifted since training. DATA may be - for standard input."""
    from nsvn_cli.predictor.evaluation import evaluation
    from nsvn_cli.predictor.modelfile import load_model
    from nsvn_cli.report.model.evaluation import evaluated

    options, _ = split_settings(assignments, [], without=["target", "task", "columns"])
    found = evaluation(load_model(model), data, replace(options, target=target))
    with output(None) as stream:
        stream.write(
            (as_json(found) if form == "json" else as_text(evaluated(found))).encode(
                errors="replace"
            )
        )
