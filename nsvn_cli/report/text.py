"""The report for a terminal and for Markdown. Names appear as they were typed."""

import re
import textwrap
from collections.abc import Callable

from tabulate import tabulate

from nsvn_cli.report.cells import Aside, Grid
from nsvn_cli.report.notes import code_marked, footnotes
from nsvn_cli.report.summary import Summary
from nsvn_cli.report.tables import grids

_WIDTH = 98
# Only what Markdown would act on is escaped, so that it reads well as plain text too.
_MARKUP = re.compile(
    r"""[\\`*|~$] | (?<![^\W_])_ | _(?![^\W_]) | &(?=\#?\w+;) | <(?=[^\s=])
    | (?<!\S)[>\#] | \](?=[(\[:])""",
    re.VERBOSE,
)


def terminal(summary: Summary) -> str:
    parts = [plain(summary.title)] if summary.title and not summary.view.table else []
    for grid in grids(summary):
        table = _tabulate(grid, "simple", plain, "({})".format)
        parts += [_fill(plain(grid.caption)), table]
    notes = [_bullet(plain(note)) for note in footnotes(summary)]
    return "\n\n".join([*parts, "\n".join(notes)]).rstrip() + "\n"


def markdown(summary: Summary) -> str:
    parts = [f"## {_markdown(summary.title)}"] if summary.title and not summary.view.table else []
    for grid in grids(summary):
        parts += [_fill(_markdown(grid.caption)), _tabulate(grid, "pipe", _markdown, "*{}*".format)]
    notes = [code_marked(note, _markdown, "`%s`") for note in footnotes(summary)]
    return "\n\n".join([*parts, "\n".join(map(_bullet, notes))]).rstrip() + "\n"


def _tabulate(
    grid: Grid, form: str, escape: Callable[[str], str], aside: Callable[[str], str]
) -> str:
    rows = [[aside(c) if isinstance(c, Aside) else escape(c) for c in row] for row in grid.rows]
    align = ["right" if j in grid.right else "left" for j in range(len(grid.headers))]
    # tabulate pads every header by two, which would take Table 1 past 100 columns.
    table = tabulate(
        [list(map(escape, grid.headers)), *rows],
        tablefmt=form,
        colalign=align,
        disable_numparse=True,
    )
    rule, header, *body = table.split("\n")
    return "\n".join([header, rule, *body[: len(rows)]])


def plain(text: str) -> str:
    """On one line, and with nothing that a terminal would act on."""
    return "".join(c if c.isprintable() else " " for c in text)


def _markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", plain(text))


def _fill(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _bullet(text: str) -> str:
    return _fill(f"- {text}", "  ")
