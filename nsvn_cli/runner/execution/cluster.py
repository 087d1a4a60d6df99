"""The same jobs on a Dask cluster. We are only a client, and open no port."""

import logging
import threading
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from nsvn_cli import __version__
from nsvn_cli.errors import NSVNError
from nsvn_cli.runner.results import Record
from nsvn_cli.runner.spec.jobs import Job
from nsvn_cli.runner.spec.problems import Problem

_CONNECT_SECONDS = 3
_FIRST_WORKER_SECONDS = 60
# Thread limits and warning filters belong to a process, so its jobs cannot overlap.
_ONE_AT_A_TIME = threading.Lock()


class ClusterPool:
    capacity = 1024  # the scheduler queues what its workers cannot take yet

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise NSVNError('--scheduler needs Dask: pip install ".[cluster]"') from None
        for name in ("distributed", "distributed.client", "distributed.utils"):
            logging.getLogger(name).setLevel(logging.CRITICAL)  # we report what they would
        try:
            # A client that fails on its address hangs as it closes, so the address is tried first.
            distributed.comm.get_address_host_port(address)
            if (
                address.startswith("tls:")
                and not distributed.Security().get_tls_config_for_role("client")["ca_file"]
            ):
                raise ValueError("Dask's TLS settings name no certificate authority")
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except Exception as error:  # by the address, it is any of a dozen kinds
            raise NSVNError(f"no Dask scheduler answers at {address}: {error}") from error
        self._executor = self._client.get_executor(pure=False)
        self._problems: dict[str, Any] = {}
        try:
            self._client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError:
            self.close()
            raise NSVNError(f"the scheduler at {address} has no workers") from None

    def submit(self, job: Job, problem: Problem) -> Future:
        if problem.key not in self._problems:
            # As a task, unlike scattered data, it outlives the death of the workers that hold it.
            self._problems[problem.key] = self._client.submit(
                _hold, problem, key=f"data-{problem.key}"
            )
        unlimited = replace(job, series=replace(job.series, time_limit=None))
        return self._executor.submit(_run, unlimited, self._problems[problem.key], __version__)

    def collect(self, future: Future, job: Job) -> Record:
        try:
            return future.result()
        except Exception as error:
            if self._client.status != "running":
                raise NSVNError("the scheduler is gone. Finished jobs are kept") from error
            return job.record("failed", error=f"{type(error).__name__}: {error}")

    def close(self) -> None:
        self._client.close(timeout=_CONNECT_SECONDS)


def _hold(problem: Problem) -> Problem:
    return problem


def _run(job: Job, problem: Problem, version: str) -> Record:
    from nsvn_cli.runner.execution.guard import run_job

    if version != __version__:
        return job.record("failed", error=f"its worker has nsvn {__version__}, not {version}")
    with _ONE_AT_A_TIME:
        return run_job(job, problem)
