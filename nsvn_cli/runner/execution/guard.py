"""Running a job under guard: its threads, its time limit, its warnings and its failure."""

import faulthandler
import os
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import lru_cache
from typing import Any

from nsvn_cli.errors import NSVNError
from nsvn_cli.runner.execution.evaluate import compute
from nsvn_cli.runner.results import Record
from nsvn_cli.runner.spec import plugins
from nsvn_cli.runner.spec.jobs import Job
from nsvn_cli.runner.spec.methods import method_for
from nsvn_cli.runner.spec.problems import Problem
from nsvn_cli.runner.spec.versions import require_same, version


def run_job(job: Job, problem: Problem) -> Record:
    """The job's line in the results. A failure is a line too."""
    try:
        # A model's own printing must not end up among the results.
        with warnings.catch_warnings(record=True) as caught, redirect_stdout(sys.stderr):
            warnings.simplefilter("default")
            warnings.simplefilter("ignore", DeprecationWarning)
            plugins.provide(job.series.sources)
            import sklearn.svm  # noqa: F401  # so that no fit is timed with the import

            _require_same(tuple(job.series.versions.items()))
            for name in method_for(job.series.model).imports(job.series.params):
                plugins.find(name)
            with (
                _threads(len(sys.modules)).limit(limits=job.series.threads),
                _deadline(job.series.time_limit),
            ):
                details = compute(job, problem)
    except (Exception, SystemExit) as error:  # a user's model can raise anything
        if isinstance(error, NSVNError):
            return job.record("failed", error=str(error))
        message = f"{type(error).__name__}: {error}"
        return job.record("failed", error=message, traceback=traceback.format_exc())
    said = {str(warning.message).strip().partition("\n")[0] for warning in caught}
    return job.record("ok", **details, warnings=sorted(said))


@lru_cache
def _require_same(expected: tuple[tuple[str, str], ...]) -> None:
    """A worker may be on another machine, or have started after an upgrade."""
    require_same(dict(expected), {name: version(name) for name, _ in expected}, "its worker")


@lru_cache(1)
def _threads(modules_loaded: int) -> Any:
    """Looking for thread pools takes milliseconds, so it is done again only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def _deadline(seconds: float | None) -> Iterator[None]:
    """End this process when the time is up. The timer is C's, so it needs no turn at the GIL."""
    if seconds is None:
        yield
        return
    with open(os.devnull, "w") as nowhere:
        faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
