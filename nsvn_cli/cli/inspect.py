from pathlib import Path

import click

from nsvn_cli.cli.sections import as_json, as_text
from nsvn_cli.cli.terminal import FILE, output, refuse_overwrite, refuse_suffix
from nsvn_cli.errors import at


@click.command(short_help="Say what a model is, and which columns matter.")
@click.argument("model", type=FILE)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "html"]),
    help="[default: by --out's suffix, or text]",
)
@click.option("--out", type=FILE, help="Write to this file.  [default: standard output]")
def inspect(model: Path, form: str | None, out: Path | None) -> None:
    """Show MODEL's data, settings, scores and size, and each column's importance.

    As HTML it is one offline page, with each column's effect, the calibration, and loss against
    size.
    """
    from nsvn_cli.predictor.modelfile import load_model
    from nsvn_cli.report.model.facts import facts
    from nsvn_cli.report.model.sections import inspected

    refuse_suffix(out, "text, JSON or HTML", ".pdf", ".png", ".svg")
    refuse_overwrite(out, model)
    predictor, form = load_model(model), form or (out.suffix[1:].lower() if out else "text")
    with at(model):
        if form in ("html", "htm"):
            from nsvn_cli.report.model.page import page

            content = page(predictor, model.name)
        else:
            content = as_json(facts(predictor)) if form == "json" else as_text(inspected(predictor))
    with output(out) as stream:
        stream.write(content.encode(errors="replace"))
