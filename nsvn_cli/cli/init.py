from pathlib import Path

import click

from nsvn_cli.cli.terminal import FILE, printable, set_option, split_settings, tell
from nsvn_cli.errors import NSVNError
from nsvn_cli.files import replacing


@click.command(short_help="Start an experiment file of your own.")
@click.argument("experiment", required=False)
@click.option("--data", type=FILE, help="Write a first experiment for this table.")
@click.option("--target", metavar="COLUMN", help="With --data.  [default: the last column]")
@set_option("task=regression or sheet=Loans, for reading --data")
def init(
    experiment: str | None, data: Path | None, target: str | None, assignments: tuple[str, ...]
) -> None:
    """List the packaged experiments, or copy EXPERIMENT into this folder to edit.

    With --data, write a new one, named EXPERIMENT or after the table. No file is overwritten.
    """
    from nsvn_cli.runner.spec import starters

    if data:
        assignments += (f"target={starters.quoted(target)}",) if target else ()
        path = Path(experiment or data.name.lstrip(".").partition(".")[0])
        path = path if path.suffix in (".yaml", ".yml") else Path(f"{path}.yaml")
        files = {path: starters.first_experiment(data, split_settings(assignments, ())[0], path)}
    elif target or assignments:
        raise click.UsageError("--target and --set are for --data")
    elif experiment:
        files = starters.copy_of(experiment)
    else:
        for name, title in starters.packaged().items():
            click.echo(printable(f"{name:22}{title}"))
        return tell("\nCopy one with `nsvn init NAME`, or start from a table with --data FILE.")

    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise NSVNError(f"{path} exists already, and differs: move it away first")
    for path, content in files.items():
        with replacing(path) as stream:
            stream.write(content)
    tell(f"Wrote {', '.join(map(str, files))}. Edit it, then: nsvn run {next(iter(files))}")
