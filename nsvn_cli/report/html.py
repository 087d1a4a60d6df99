"""The report as one self-contained page."""

from contextlib import suppress
from importlib.resources import files

from jinja2 import Environment

from nsvn_cli.report.notes import footnotes
from nsvn_cli.report.plots import PLOTS, NothingToPlot, draw
from nsvn_cli.report.summary import Summary
from nsvn_cli.report.tables import Aside, grids, setting


def html(summary: Summary) -> str:
    plots = {}
    for name in PLOTS:
        with suppress(NothingToPlot):
            svg = draw(summary, name, "svg").decode()
            plots[name] = (
                svg[svg.index("<svg") : svg.index("<metadata>")] + svg.partition("</metadata>")[2]
            )
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.tests["aside"] = lambda cell: isinstance(cell, Aside)
    environment.filters["setting"] = setting
    template = environment.from_string(files(__package__).joinpath("page.jinja").read_text("utf-8"))
    return template.render(
        summary=summary, grids=grids(summary), notes=footnotes(summary), plots=plots
    )
