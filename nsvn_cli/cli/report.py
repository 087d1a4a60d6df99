from pathlib import Path
from typing import Any

import click

from nsvn_cli.cli.terminal import FILE, PATH, output, refuse_overwrite, refuse_suffix
from nsvn_cli.report.formats import FORMATS, PICTURES, PLOTS, TABLES, format_for, render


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
    type=click.Choice(PLOTS),
    help="Which plot svg, pdf and png hold.  [default: supports]",
)
@click.option(
    "--width",
    type=click.FloatRange(1.5, 40),
    metavar="INCHES",
    help="Of the plot, such as 3.3 for one column of two.",
)
@click.option("--table", type=click.Choice(TABLES), help="This table alone. In LaTeX, as a float.")
@click.option("--caption", help="Of the one table.  [default: what it shows]")
@click.option("--label", help="Of the one table, in LaTeX.  [default: tab:TABLE]")
@click.option(
    "--baseline", metavar="METHOD", help="Compare the others with this.  [default: the first]"
)
@click.option(
    "--only",
    multiple=True,
    metavar="DATASET",
    help="Report on this dataset alone. Can be repeated.",
)
@click.option("--times", is_flag=True, help="Add the times to fit and to predict.")
def report(folder: Path | None, form: str | None, out: Path | None, **options: Any) -> None:
    """Report on the run in DIR, finished or not. With no DIR, take the latest under results/."""
    from nsvn_cli.report.summary import View, summarize
    from nsvn_cli.runner.results.folder import JOBS, MANIFEST, inputs_of, latest, read_results

    form = form or format_for(out.suffix if out else "")
    refuse_suffix(out, f"in the format {form!r}")
    if form in ("pdf", "png") and out is None:
        raise click.UsageError(f"a {form} needs --out")
    given = {name: value for name, value in options.items() if value is not None}
    for names, forms in (
        (("plot", "width"), PICTURES),
        (("table", "caption"), ("table", "markdown", "latex", "html")),
        (("label",), ("latex",)),
    ):
        for name in given.keys() & names if form not in forms else ():
            raise click.UsageError(f"--{name} goes with --format {' or '.join(forms)}")
    if given.keys() & {"caption", "label"}:
        given.setdefault("table", TABLES[0])
    folder = folder or latest(Path("results"))
    results = read_results(folder)
    refuse_overwrite(out, folder / MANIFEST, folder / JOBS, *inputs_of(results, folder, out))
    content = render(summarize(results, View(**given)), form)
    with output(out) as stream:
        stream.write(content)
