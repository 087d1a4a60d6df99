from collections import Counter
from contextlib import closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from nsvn_cli.cli.terminal import output, printable, set_option, tell

if TYPE_CHECKING:
    from nsvn_cli.runner.execution.dispatch import Pool
    from nsvn_cli.runner.results import Record
    from nsvn_cli.runner.spec.jobs import Job
    from nsvn_cli.runner.spec.plan import Plan


@click.command(short_help="Run an experiment, or what is missing of it.")
@click.argument("file")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The results folder.  [default: results/<FILE's stem>]",
)
@set_option("repeats=1 or methods.nsvn.params.draws=3")
@click.option(
    "--only", multiple=True, metavar="DATASET", help="Run this dataset alone. Can be repeated."
)
@click.option(
    "--jobs",
    "workers",
    type=click.IntRange(min=1),
    help="Worker processes.  [default: one per core]",
)
@click.option("--dry-run", is_flag=True, help="List what would run.")
@click.option("--scheduler", metavar="ADDRESS", help="Send the jobs to this Dask scheduler.")
def run(
    file: str,
    out: Path | None,
    assignments: tuple[str, ...],
    only: tuple[str, ...],
    workers: int | None,
    dry_run: bool,
    scheduler: str | None,
) -> None:
    """Run the experiment in FILE and print its table. Finished jobs are never run again.

    FILE is looked for as given, then in ./experiments, then among the packaged experiments.
    """
    from nsvn_cli.runner.execution.dispatch import missing_jobs
    from nsvn_cli.runner.results import folder as results
    from nsvn_cli.runner.spec.manifest import describe
    from nsvn_cli.runner.spec.plan import locate, make_plan

    if scheduler and workers:
        raise click.UsageError("--jobs is for this machine: a cluster has its own workers")
    path = locate(file)
    folder = out or Path("results", path.stem)
    earlier = (
        {record["dataset"] for record in results.earlier_records(folder).values()}
        if only
        else set()
    )
    plan = make_plan(path, assignments, only, earlier)
    for part in plan.parts:
        for note in part.notes:
            tell(f"{part.dataset}: {note}")

    with nullcontext() if dry_run else results.locked(folder):
        records = results.earlier_records(folder)
        jobs = missing_jobs(plan, records, only, folder)
        if dry_run:
            return _list(plan, jobs)
        manifest = describe(plan, path, folder)
        with closing(_pool(plan, jobs, workers, scheduler)) as pool:
            failures = _work(plan, jobs, records, pool, folder, manifest)

    from nsvn_cli.report.formats import render
    from nsvn_cli.report.summary import View, summarize

    with output(None) as stream:
        stream.write(render(summarize(results.Results(manifest, records), View()), "table"))
    tell(f"\nRan {len(jobs):,} jobs. The results are in {folder}.")
    if failures:
        raise click.ClickException(
            f"{failures:,} of them failed. The same command tries them again."
        )


def _pool(plan: "Plan", jobs: list["Job"], workers: int | None, scheduler: str | None) -> "Pool":
    if scheduler is None or not jobs:
        from nsvn_cli.runner.execution.workers import LocalPool

        return LocalPool(workers, max(part.settings.threads for part in plan.parts))
    from nsvn_cli.runner.execution.cluster import ClusterPool

    return ClusterPool(scheduler, {k: v for job in jobs for k, v in job.series.versions.items()})


def _work(
    plan: "Plan",
    jobs: list["Job"],
    records: dict[str, "Record"],
    pool: "Pool",
    folder: Path,
    manifest: dict,
) -> int:
    from tqdm import tqdm

    from nsvn_cli.runner.execution.dispatch import run_jobs
    from nsvn_cli.runner.results.folder import appending

    failures = 0
    bar = tqdm(total=len(jobs), unit="job", leave=False, smoothing=0.05, disable=None)
    with appending(folder, manifest) as append, bar:
        for record in run_jobs(jobs, plan, records, pool):
            append(record)
            bar.update()
            if record["status"] == "failed":
                failures += 1
                bar.clear()
                tell("Failed: {dataset}, {method}, repeat {repeat}: {error}".format(**record))
    return failures


def _list(plan: "Plan", jobs: list["Job"]) -> None:
    missing = Counter(job.series.key for job in jobs)
    for part in plan.parts:
        if part.skipped:
            click.echo(printable(f"{part.name}: not run, {part.skipped}"))
        for series in part.series:
            counts = f"{missing[series.key]} of {part.splits} repeats to run"
            click.echo(printable(f"{part.name}, {series.method}: {counts}"))
    click.echo(f"{len(jobs):,} jobs to run.")
