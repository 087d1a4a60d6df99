"""The report for a terminal, for Markdown and for LaTeX. Names appear as they were typed."""

import re
import textwrap
import unicodedata
from collections.abc import Callable

from tabulate import tabulate

from nsvn_cli.report.notes import footnotes
from nsvn_cli.report.summary import Summary
from nsvn_cli.report.tables import Aside, Grid, grids

_WIDTH = 98


def terminal(summary: Summary) -> str:
    parts = [_plain(summary.title)] if summary.title else []
    for grid in grids(summary):
        table = _tabulate(grid, "simple", _plain, "({})".format)
        parts += [_fill(_plain(grid.caption)), table]
    notes = [_bullet(_plain(note)) for note in footnotes(summary)]
    return "\n\n".join([*parts, "\n".join(notes)]).rstrip() + "\n"


def markdown(summary: Summary) -> str:
    parts = [f"## {_markdown(summary.title)}"] if summary.title else []
    for grid in grids(summary):
        parts += [_fill(_markdown(grid.caption)), _tabulate(grid, "pipe", _markdown, "*{}*".format)]
    # Commands in our own notes stay code.
    notes = [
        re.sub(r"\\`(nsvn [\w -]+)\\`", r"`\1`", _markdown(note)) for note in footnotes(summary)
    ]
    return "\n\n".join([*parts, "\n".join(map(_bullet, notes))]).rstrip() + "\n"


def latex(summary: Summary) -> str:
    parts = [_LATEX_START]
    if summary.title:
        parts.append(rf"\noindent\textbf{{{_latex(summary.title)}}}")
    for grid in grids(summary):
        parts.append(rf"\noindent {_latex(grid.caption)}")
        columns = "".join("r" if j in grid.right else "l" for j in range(len(grid.headers)))
        for start in range(0, len(grid.rows), 40):  # a tabular cannot cross a page
            lines = [_latex_row(row) for row in grid.rows[start : start + 40]]
            parts.append("\n".join([
                r"\begin{center}\footnotesize\setlength{\tabcolsep}{4pt}",
                r"\renewcommand{\arraystretch}{1.2}\makebox[\linewidth]{%",
                rf"\begin{{tabular}}{{{columns}}}",
                r"\hline", _latex_row(grid.headers), r"\hline", *lines, r"\hline",
                r"\end{tabular}}",
                r"\end{center}",
            ]))  # fmt: skip
    parts += [rf"{{\noindent\footnotesize {_latex(note)}\par}}" for note in footnotes(summary)]
    return "\n\n".join([*parts, r"\nsvnend"]) + "\n"


_LATEX_START = r"""% Compile this file alone, or \input it into a document. It needs no packages.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\nsvnbegin{}\def\nsvnend{}
\else
  \def\nsvnbegin{\documentclass{article}\begin{document}}\def\nsvnend{\end{document}}
\fi\nsvnbegin"""

_LATEX = {
    **{c: "\\" + c for c in "&%$#_{}"},
    **{c: f"{{{c}}}" for c in "[]*"},  # after \\ they would be its options
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}", "-": "-{}", "–": "--", "—": "---", "−": "$-$", "±": r"$\pm$",
    "×": r"$\times$", "µ": r"$\mu$", "≤": r"$\le$", "≥": r"$\ge$", "λ": r"$\lambda$",
    "ß": r"\ss{}",
    "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}", "ł": r"\l{}", "’": "'", "²": "$^2$",
    "°": r"$^\circ$",
}  # fmt: skip


def _latex(text: str) -> str:
    return "".join(_LATEX.get(c) or _latex_letter(c) for c in _plain(text))


def _latex_letter(letter: str) -> str:
    """What pdfLaTeX has no glyph for is spelled out, so that the file still compiles."""
    base = unicodedata.normalize("NFD", letter)[0]
    if base.isascii() and (letter <= "ÿ" or letter in "čćěńňřśšťůźżžČĆŘŚŠŹŻŽőű"):
        return letter
    if letter in "αβγδεζηθικμνξπρστυφχψω":
        return f"$\\{unicodedata.name(letter).split()[-1].lower()}$"
    return f"{{[}}U+{ord(letter):04X}{{]}}"


def _latex_row(cells: list[str]) -> str:
    texts = [
        rf"\quad\emph{{{cell}}}" if isinstance(cell, Aside) else _latex(cell) for cell in cells
    ]
    return " & ".join(texts) + r" \\"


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


def _plain(text: str) -> str:
    """On one line, and with nothing that a terminal would act on."""
    return "".join(c if c.isprintable() else " " for c in text)


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", _plain(text))


def _fill(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _bullet(text: str) -> str:
    return _fill(f"- {text}", "  ")
