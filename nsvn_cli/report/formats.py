"""The report's formats by name. Each module loads only when its format is asked for."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nsvn_cli.report.summary import Summary

# name: (file suffix, module, function from a Summary to text)
FORMATS = {
    "table": (".txt", "text", "terminal"),
    "markdown": (".md", "text", "markdown"),
    "latex": (".tex", "latex", "latex"),
    "csv": (".csv", "data", "as_csv"),
    "json": (".json", "data", "as_json"),
    "html": (".html", "html", "html"),
}
PICTURES = ("svg", "pdf", "png")
TABLES = ("results", "comparisons", "paper", "ranks", "pairs")
PLOTS = ("supports", "sweeps", "differences", "curves", "ranks")


def format_for(suffix: str) -> str:
    known = {own: name for name, (own, _, _) in FORMATS.items()} | {f".{p}": p for p in PICTURES}
    return known.get(suffix.lower(), "table")


def render(summary: "Summary", name: str) -> bytes:
    if name in PICTURES:
        from nsvn_cli.report.plots import draw

        return draw(summary, name)
    _, module, function = FORMATS[name]
    return getattr(import_module(f"{__package__}.{module}"), function)(summary).encode()
