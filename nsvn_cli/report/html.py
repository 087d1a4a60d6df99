"""The report as one self-contained page."""

from contextlib import suppress
from functools import partial

from nsvn_cli.report.figures import inline, templates
from nsvn_cli.report.notes import footnotes
from nsvn_cli.report.plots import PLOTS, NothingToPlot
from nsvn_cli.report.summary import Summary
from nsvn_cli.report.tables import Aside, grids, setting


def html(summary: Summary) -> str:
    plots = {}
    for name in PLOTS:
        with suppress(NothingToPlot):
            plots[name] = inline(partial(PLOTS[name], summary))
    environment = templates()
    environment.tests["aside"] = lambda cell: isinstance(cell, Aside)
    environment.filters["setting"] = setting
    template = environment.get_template("page.jinja")
    return template.render(
        summary=summary, grids=grids(summary), notes=footnotes(summary), plots=plots
    )
