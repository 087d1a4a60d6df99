from pathlib import Path

import click

from nsvn_cli.cli.terminal import FILE, output, refuse_overwrite, tell
from nsvn_cli.errors import listing


@click.command(short_help="Write a model as ONNX.")
@click.argument("model", type=FILE)
@click.option("--out", type=FILE, required=True, metavar="FILE.onnx", help="The file to write.")
def export(model: Path, out: Path) -> None:
    """Write MODEL as standard ONNX, with its preprocessing inside."""
    from nsvn_cli.predictor.export import INPUTS, to_onnx
    from nsvn_cli.predictor.modelfile import load_model

    refuse_overwrite(out, model)
    predictor = load_model(model)
    content = to_onnx(predictor)
    with output(out) as stream:
        stream.write(content)
    tell(f"Wrote {out}, {len(content) / 1000:,.1f} kB. Its inputs, with their columns in order:")
    forms = {
        "numbers": "double; NaN where missing",
        "categories": "string; empty where missing",
        "dates": "double, in seconds since 1970; NaN where missing",
    }
    for put, kind in INPUTS.items():
        if columns := predictor.encoder.of_kind(kind):
            tell(f"  {put} ({forms[put]}): {listing((column.name for column in columns), 30)}")
