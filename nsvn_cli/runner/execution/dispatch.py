"""Running the jobs that a results folder lacks, each after those that it inherits from."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Protocol

from nsvn_cli.runner.results import Record
from nsvn_cli.runner.results.folder import kept_file
from nsvn_cli.runner.spec.jobs import Job
from nsvn_cli.runner.spec.plan import Plan
from nsvn_cli.runner.spec.problems import Problem


class Pool(Protocol):
    capacity: int

    def submit(self, job: Job, problem: Problem) -> Future: ...

    def collect(self, future: Future, job: Job) -> Record | None:
        """None if the job did not start, and has to be submitted again."""

    def close(self) -> None: ...


def missing_jobs(
    plan: Plan, records: dict[str, Record], only: Collection[str], folder: Path
) -> list[Job]:
    def done(job: Job) -> bool:
        kept = (kept_file(folder, job.record("ok"), suffix) for suffix in job.series.keep)
        return records.get(job.key, {}).get("status") == "ok" and all(map(Path.exists, kept))

    jobs = (
        Job(series, repeat)
        for part in plan.parts
        if part.among(only)
        for repeat in range(part.splits)
        for series in part.series
    )
    return [job for job in jobs if not done(job)]


def run_jobs(
    jobs: list[Job], plan: Plan, records: dict[str, Record], pool: Pool
) -> Iterator[Record]:
    """Each job's record as it ends. `records` is kept up to date."""
    problems = {part.name: part.problem for part in plan.parts if part.problem}
    queue, unfinished = deque(jobs), {job.key for job in jobs}
    waiting: dict[str, list[Job]] = defaultdict(list)
    ended: SimpleQueue[Future] = SimpleQueue()
    running: dict[Future, Job] = {}

    def finish(record: Record) -> Record:
        records[record["key"]] = record
        unfinished.remove(record["key"])
        queue.extendleft(reversed(waiting.pop(record["key"], [])))
        return record

    while unfinished:
        while queue and len(running) < pool.capacity:
            job = queue.popleft()
            parents = [f"{key}-{job.repeat}" for key, _ in job.series.inherit.values()]
            if pending := [key for key in parents if key in unfinished]:
                waiting[pending[0]].append(job)
            elif failed := [records[key] for key in parents if records[key]["status"] != "ok"]:
                reason = f"it inherits from {failed[0]['method']}, which failed"
                yield finish(job.record("failed", error=reason))
            else:
                inherited = {
                    setting: _offered(records[parent]).get(taken)
                    for parent, (setting, (_, taken)) in zip(parents, job.series.inherit.items())
                }
                job = replace(job, inherited=inherited)
                future = pool.submit(job, problems[job.series.dataset])
                running[future] = job
                future.add_done_callback(ended.put)
        try:
            future = ended.get(timeout=0.5 if running else 0)  # on Windows, Ctrl-C ends no wait
        except Empty:
            continue
        job = running.pop(future)
        if record := pool.collect(future, job):
            yield finish(record)
        else:
            queue.appendleft(job)


def _offered(record: Record) -> Record:
    return {**record.get("resolved", {}), "n_support": record.get("n_support")}
