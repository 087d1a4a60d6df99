"""The command line. Each command imports what it needs when it runs, so that --help is instant."""

import io
import os
import signal
import sys
import threading
import warnings
from typing import Any

import click

from nsvn_cli import __version__
from nsvn_cli.cli.evaluate import evaluate
from nsvn_cli.cli.export import export
from nsvn_cli.cli.fetch import fetch
from nsvn_cli.cli.init import init
from nsvn_cli.cli.inspect import inspect
from nsvn_cli.cli.predict import predict
from nsvn_cli.cli.report import report
from nsvn_cli.cli.run import run
from nsvn_cli.cli.terminal import tell
from nsvn_cli.cli.train import train
from nsvn_cli.errors import NSVNError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in order of use

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="replace")
        if (
            threading.current_thread() is threading.main_thread()
        ):  # so that partial files are removed
            before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            ctx.call_on_close(lambda: signal.signal(signal.SIGTERM, before))
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: tell(f"Warning: {message}")
                return super().invoke(ctx)
        except NSVNError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:  # as under `| head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(1)
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from error
        except MemoryError as error:
            raise click.ClickException("there is not enough memory for this data") from error
        except KeyboardInterrupt:
            tell("\nInterrupted.")
            ctx.exit(130)


@click.group(
    cls=_Commands,
    commands=[fetch, init, run, report, train, inspect, evaluate, predict, export],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="nsvn")
def main() -> None:
    """Neural Support Vector Networks (Vincent & Bengio, 2000).

    \b
    Reproduce the paper's Table 1:
      nsvn fetch
      nsvn run table1.yaml
      nsvn report --format markdown

    \b
    Make a small model of your own data:
      nsvn train data.csv --target label
      nsvn predict data.nsvn new.csv
    """
