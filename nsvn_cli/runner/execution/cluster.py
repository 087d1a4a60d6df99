"""The same jobs on a Dask cluster. We are only a client, and open no port."""

import logging
import multiprocessing
import threading
from concurrent.futures import Future
from typing import Any

from nsvn_cli.errors import NSVNError
from nsvn_cli.runner.execution.workers import LocalPool
from nsvn_cli.runner.results import Record
from nsvn_cli.runner.spec.jobs import Job
from nsvn_cli.runner.spec.problems import Problem
from nsvn_cli.runner.spec.versions import Versions, require_same, version

_CONNECT_SECONDS = 3
_FIRST_WORKER_SECONDS = 60
_own = threading.local()  # in a Dask worker: the pool of each of its threads


class ClusterPool:
    capacity = 1024  # the scheduler queues what its workers cannot take yet

    def __init__(self, address: str, versions: Versions) -> None:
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
        try:
            for worker, found in self._client.run(_versions, list(versions)).items():
                require_same(versions, found, f"the worker {worker}")
        except Exception as error:  # as when a worker has no nsvn
            self.close()
            raise NSVNError(f"the cluster must have this machine's libraries: {error}") from error

    def submit(self, job: Job, problem: Problem) -> Future:
        if problem.key not in self._problems:
            # As a task, unlike scattered data, it outlives the death of the workers that hold it.
            self._problems[problem.key] = self._client.submit(
                _hold, problem, key=f"data-{problem.key}"
            )
        return self._executor.submit(_run, job, self._problems[problem.key])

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


def _versions(names: list[str]) -> dict[str, str | None]:
    return {name: version(name) for name in names}


def _run(job: Job, problem: Problem) -> Record:
    """In a process of its own. If a job took the Dask worker down, Dask would blame every job that
    was queued there."""
    multiprocessing.current_process().daemon = False  # else it may not start a process
    if getattr(_own, "threads", None) != job.series.threads:
        _own.threads, _own.pool = job.series.threads, LocalPool(1, job.series.threads)
    while not (record := _own.pool.collect(_own.pool.submit(job, problem), job)):
        pass
    return record
