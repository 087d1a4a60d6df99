"""Titled lines and tables in a terminal, and the same facts as JSON."""

import json
import textwrap
from typing import TYPE_CHECKING, Any

from nsvn_cli.cli.terminal import printable

if TYPE_CHECKING:
    from nsvn_cli.report.model.scores import Sections

_INDENT = 11


def as_text(sections: "Sections") -> str:
    found = []
    for title, parts in sections.items():
        lines: list[str] = []
        for part in parts:
            if isinstance(part, str):
                lines += textwrap.wrap(
                    printable(part), 110 - _INDENT, subsequent_indent="  ", break_on_hyphens=False
                )
                continue
            rows = [[printable(cell.replace("\n", " "))[:40] for cell in row] for row in part.rows]
            widths = [max(map(len, column)) for column in zip(*rows)]
            lines += ["  ".join(map(str.ljust, row, widths)) for row in rows]
        found += [f"{'' if n else title:{_INDENT}}{line}".rstrip() for n, line in enumerate(lines)]
    return "\n".join(found) + "\n"


def as_json(facts: dict[str, Any]) -> str:
    return json.dumps(facts, indent=2) + "\n"
