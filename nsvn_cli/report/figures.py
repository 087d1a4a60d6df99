"""What every plot and page shares. Colours are Okabe and Ito's."""

import io
import warnings
from collections.abc import Callable
from typing import Any

from jinja2 import Environment, PackageLoader
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

COLOURS = ["#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
STYLE: Any = {
    "text.parse_math": False,  # names stay text
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "svg.fonttype": "none",
    "svg.hashsalt": "nsvn",
    "pdf.fonttype": 42,
}


def rendered(make: Callable[[], Figure], form: str) -> bytes:
    """As "svg", "pdf" or "png"."""
    with rc_context(STYLE), warnings.catch_warnings(action="ignore", category=UserWarning):
        stream = io.BytesIO()
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(form)
        make().savefig(stream, format=form, dpi=150, metadata=undated)
        return stream.getvalue()


def templates() -> Environment:
    loader = PackageLoader(__package__, ".")
    return Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)


def inline(make: Callable[[], Figure]) -> str:
    """As an element of a page."""
    svg = rendered(make, "svg").decode()
    return svg[svg.index("<svg") : svg.index("<metadata>")] + svg.partition("</metadata>")[2]


def log_x(axes: Axes) -> None:
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(
        LogLocator(subs=(1,) if high > 300 * low else (1, 2, 5) if high < 60 * low else (1, 3))
    )
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
