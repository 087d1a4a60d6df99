from pathlib import Path

import click

from nsvn_cli.cli.terminal import FILE, PATH, output, refuse_overwrite
from nsvn_cli.report.formats import FORMATS, PICTURES, format_for, render


@click.command(short_help="Write a run's tables, page or plots.")
@click.argument("folder", type=PATH, required=False, metavar="[DIR]")
@click.option(
    "--format",
    "form",
    type=click.Choice([*FORMATS, *PICTURES]),
    help="[default: by --out's suffix, or table]",
)
@click.option("--out", type=FILE, help="Write to this file.  [default: standard output]")
@click.option(
    "--plot",
    type=click.Choice(["supports", "sweeps", "differences"]),
    help="Which plot svg, pdf and png hold.  [default: supports]",
)
@click.option("--times", is_flag=True, help="Add the times to fit and to predict.")
def report(
    folder: Path | None, form: str | None, out: Path | None, plot: str | None, times: bool
) -> None:
    """Report on the run in DIR, finished or not. With no DIR, take the latest under results/."""
    from nsvn_cli.report.summary import summarize
    from nsvn_cli.runner.results.folder import JOBS, MANIFEST, inputs_of, latest, read_results

    form = form or format_for(out.suffix if out else "")
    if form in ("pdf", "png") and out is None:
        raise click.UsageError(f"a {form} needs --out")
    if plot and form not in PICTURES:
        raise click.UsageError(f"--plot is for the formats {', '.join(PICTURES)}")
    folder = folder or latest(Path("results"))
    results = read_results(folder)
    refuse_overwrite(out, folder / MANIFEST, folder / JOBS, *inputs_of(results, folder, out))
    content = render(summarize(results, times), form, plot or "supports")
    with output(out) as stream:
        stream.write(content)
