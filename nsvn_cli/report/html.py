"""The report as one self-contained page."""

from contextlib import suppress
from functools import partial
from html import escape

from nsvn_cli.report.cells import Aside, setting
from nsvn_cli.report.figures import inline, templates
from nsvn_cli.report.notes import code_marked, footnotes
from nsvn_cli.report.panels import NothingToPlot
from nsvn_cli.report.plots import PLOTS
from nsvn_cli.report.summary import Summary
from nsvn_cli.report.tables import grids


def html(summary: Summary) -> str:
    plots = {}
    for name in () if summary.view.table else PLOTS:
        with suppress(NothingToPlot):
            plots[name] = inline(partial(PLOTS[name], summary))
    environment = templates()
    environment.tests["aside"] = lambda cell: isinstance(cell, Aside)
    environment.filters["setting"] = setting
    template = environment.get_template("page.jinja")
    return template.render(
        summary=summary,
        grids=grids(summary),
        notes=[code_marked(note, escape, "<code>%s</code>") for note in footnotes(summary)],
        plots=plots,
    )
