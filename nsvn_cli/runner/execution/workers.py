"""Worker processes on this machine. Each has an executor of its own, so a death costs one job."""

import gc
import os
import signal
import threading
import time
import warnings
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # a worker sets up its signals and its watch before the slow imports
    from nsvn_cli.runner.spec.jobs import Job
    from nsvn_cli.runner.spec.problems import Problem

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_held: list["Problem"] = []  # in a worker: the dataset that it was last sent


class LocalPool:
    def __init__(self, workers: int | None, threads: int) -> None:
        from loky import cpu_count

        warnings.filterwarnings("ignore", "A worker .* while some jobs")  # see _run
        self.capacity = workers or max(1, cpu_count() // threads)
        self._env = dict.fromkeys(_THREAD_VARIABLES, str(threads))
        # Else glibc hands every freed block back to the system, and faults it in again.
        self._env["MALLOC_TOP_PAD_"] = str(2**26)
        self._idle: list[tuple[Any, Problem | None]] = []  # each with the dataset that it holds
        self._busy: dict[Future, tuple[Any, Problem, float]] = {}

    def submit(self, job: "Job", problem: "Problem") -> Future:
        from loky import BrokenProcessPool, ProcessPoolExecutor

        executor, held = self._idle.pop() if self._idle else (None, None)
        executor = executor or ProcessPoolExecutor(
            1, initializer=_start, initargs=(os.getpid(),), env=self._env
        )
        try:
            future = executor.submit(_run, job, None if held is problem else problem)
        except BrokenProcessPool:  # it died while it had no job
            return self.submit(job, problem)
        self._busy[future] = executor, problem, time.monotonic()
        return future

    def collect(self, future: Future, job: "Job") -> dict[str, Any] | None:
        from loky import BrokenProcessPool

        executor, problem, started = self._busy.pop(future)
        try:
            record = future.result()
        except BrokenProcessPool:
            executor.shutdown()
            limit = job.series.time_limit
            if limit and time.monotonic() - started >= limit:
                return job.record("failed", error=f"it passed its time limit of {limit:g} s")
            return job.record("failed", error="its worker died: killed, crashed or out of memory")
        self._idle.append((executor, problem if record else None))
        return record

    def close(self) -> None:
        for executor in [w[0] for w in self._idle] + [w[0] for w in self._busy.values()]:
            executor.shutdown(kill_workers=True)


def _start(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    os.dup2(2, 1)  # standard output is for the results, whatever a model prints
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()


def _follow(parent: int) -> None:
    """Exit when the parent is gone. POSIX shows that in the parent's id, Windows does not."""
    import psutil

    adopted_by = os.getppid()
    while os.getppid() == adopted_by and psutil.pid_exists(parent):
        time.sleep(0.2)
    os._exit(1)


def _load_libraries() -> None:
    """Their objects live for ever, so the collector need not scan them."""
    gc.disable()
    import sklearn.svm  # noqa: F401

    gc.freeze()
    gc.enable()


def _run(job: "Job", problem: "Problem | None") -> dict[str, Any] | None:
    if not _held:
        _load_libraries()
    from nsvn_cli.runner.execution.guard import run_job

    if problem is not None:
        _held[:] = [problem]
    # loky replaces a worker whose memory has grown, and the new one holds nothing.
    return run_job(job, _held[0]) if _held else None
