import os
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from nsvn_cli.cli.terminal import PATH, tell
from nsvn_cli.errors import NSVNError

if TYPE_CHECKING:
    from nsvn_cli.datasets.catalogue import Entry


@click.command(short_help="Get datasets, and verify them.")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--from", "source", type=PATH, help="Take your own copy: a file, folder or archive.")
@click.option("--offline", is_flag=True, help="Use no network. NSVN_OFFLINE=1 does the same.")
@click.option(
    "--list", "show", is_flag=True, help="Show each dataset's state, origin, licence and citation."
)
def fetch(names: tuple[str, ...], source: Path | None, offline: bool, show: bool) -> None:
    """Get datasets into your cache folder, or NSVN_DATA_DIR. With no NAME, get Table 1's."""
    from nsvn_cli.datasets.catalogue import entries, entry

    items = [entry(name) for name in names] or [e for e in entries().values() if show or e.bundled]
    if show:
        click.echo("\n\n".join(map(_describe, items)))
        return
    if source and not names and not source.is_dir():
        raise click.UsageError("say which dataset this is: nsvn fetch NAME --from PATH")
    offline |= os.environ.get("NSVN_OFFLINE", "").lower() not in ("", "0", "false", "no")
    failures = []
    for item in items:
        try:
            tell(f"{item.name}: {_get(item, source, offline)}")
        except NSVNError as error:
            failures.append(f"{item.name}: {error}")
    if failures:
        raise NSVNError("\n".join(failures))


def _get(item: "Entry", source: Path | None, offline: bool) -> str:
    from tqdm import tqdm

    from nsvn_cli.datasets import cache, download

    if item.sklearn:
        return "comes with scikit-learn"
    if source:
        download.fetch_from(item, source)
        return f"verified, and stored from {source}"
    if item.cached.exists():
        try:
            cache.load(item)
            return "already fetched"
        except NSVNError:
            tell(f"{item.name}: the stored copy is damaged, and will be replaced")
    with tqdm(
        desc=item.name, unit="B", unit_scale=True, leave=False, disable=offline or None
    ) as bar:

        def progress(done: int, total: int | None) -> None:
            bar.total = total
            bar.update(done - bar.n)

        def failed(message: str) -> None:
            bar.clear()
            tell(f"{item.name}: {message}")

        return download.fetch(item, offline, progress, failed)


def _describe(item: "Entry") -> str:
    details = {"origin": item.origin, "licence": item.licence, "cite": item.citation}
    lines = [
        textwrap.fill(f"  {key:8}{text}", 98, subsequent_indent=" " * 10)
        for key, text in details.items()
    ]
    return "\n".join([f"{item.name}: {item.state}", *lines])
