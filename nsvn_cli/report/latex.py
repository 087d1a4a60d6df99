"""The report for LaTeX. It needs no packages, and names appear as they were typed."""

import re
import unicodedata

from nsvn_cli.errors import NSVNError
from nsvn_cli.report.cells import Aside, Grid
from nsvn_cli.report.notes import code_marked, footnotes
from nsvn_cli.report.summary import Summary
from nsvn_cli.report.tables import grids
from nsvn_cli.report.text import plain

_SMALL = r"\footnotesize\setlength{\tabcolsep}{4pt}\renewcommand{\arraystretch}{1.2}"
_FITTED = r"""% Under graphicx, a table that is too wide shrinks to the column.
\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi
\usebox0"""


def latex(summary: Summary) -> str:
    if summary.view.table and summary.groups:
        return _float(grids(summary)[0], summary.view.label or f"tab:{summary.view.table}")
    parts = [_LATEX_START]
    if summary.title:
        parts.append(rf"\noindent\textbf{{{_latex(summary.title)}}}")
    for grid in grids(summary):
        parts.append(rf"\noindent {_latex(grid.caption)}")
        for start in range(0, len(grid.rows), 40):  # a tabular cannot cross a page
            tabular = _tabular(grid, grid.rows[start : start + 40])
            parts.append(
                f"\\begin{{center}}{_SMALL}\n\\makebox[\\linewidth]{{%\n{tabular}}}\n\\end{{center}}"
            )
    notes = (code_marked(note, _latex, r"\texttt{%s}") for note in footnotes(summary))
    parts += [rf"{{\noindent\footnotesize {note}\par}}" for note in notes]
    return "\n\n".join([*parts, r"\nsvnend"]) + "\n"


def _float(grid: Grid, label: str) -> str:
    if not re.fullmatch(r"[\w:.+/-]+", label, re.ASCII):
        raise NSVNError(f"a label takes letters, digits and : . + / - _, not {label!r}")
    head = [
        r"\begin{table}\centering",
        rf"\caption{{{_latex(grid.caption)}}}",
        rf"\label{{{label}}}",
    ]
    boxed = f"\\sbox0{{%\n{_tabular(grid, grid.rows)}}}"
    return "\n".join([*head, _SMALL, boxed, _FITTED, r"\end{table}"]) + "\n"


def _tabular(grid: Grid, rows: list[list[str]]) -> str:
    columns = "".join("r" if j in grid.right else "l" for j in range(len(grid.headers)))
    lines = [r"\hline", _latex_row(grid.headers), r"\hline", *map(_latex_row, rows), r"\hline"]
    return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *lines, r"\end{tabular}"])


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
    return "".join(_LATEX.get(c) or _latex_letter(c) for c in plain(text))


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
