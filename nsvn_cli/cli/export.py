from pathlib import Path

import click

from nsvn_cli.cli.terminal import FILE, output, spare, tell
from nsvn_cli.errors import listing


@click.command(short_help="Write a model as ONNX.")
@click.argument("model", type=FILE)
@click.option("--out", type=FILE, required=True, metavar="FILE.onnx", help="The file to write.")
def export(model: Path, out: Path) -> None:
    """Write MODEL as standard ONNX, with its preprocessing inside."""
    from nsvn_cli.predictor.export import to_onnx
    from nsvn_cli.predictor.modelfile import load_model

    spare(out, model)
    predictor = load_model(model)
    content = to_onnx(predictor)
    with output(out) as stream:
        stream.write(content)
    tell(f"Wrote {out}, {len(content) / 1000:,.1f} kB. Its inputs, with their columns in order:")
    if numbers := predictor.encoder.numbers:
        tell(f"  numbers (double; NaN where missing): {listing(numbers, 30)}")
    if categories := predictor.encoder.categories:
        tell(f"  categories (string; empty where missing): {listing(categories, 30)}")
