"""What a results folder records of the plan that was run."""

import os
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from nsvn_cli.runner.results.folder import kept_folder
from nsvn_cli.runner.results.stored import VERSION
from nsvn_cli.runner.spec.part import Part
from nsvn_cli.runner.spec.plan import Plan
from nsvn_cli.runner.spec.sources import files_of
from nsvn_cli.runner.spec.versions import versions


def describe(plan: Plan, path: Path, folder: Path) -> dict[str, Any]:
    """`path` is the experiment file, and `folder` is for its results."""
    libraries = versions()
    for part in plan.parts:
        for series in part.series:
            libraries |= series.versions
    return {
        "nsvn_results_format": VERSION,
        "title": plan.experiment.title,
        "versions": libraries,
        "inputs": sorted({_relative(own, folder) for own in _inputs(plan, path)}),
        "datasets": [_describe_part(part, plan) for part in plan.parts],
    }


def _inputs(plan: Plan, path: Path) -> Iterator[Path]:
    yield path
    for part in plan.parts:
        yield from files_of(part.spec, path.parent).values()
        yield from (Path(file) for series in part.series for file, _ in series.sources.values())


def _relative(path: Path, folder: Path) -> str:
    path, folder = path.resolve(), folder.resolve()
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


def _describe_part(part: Part, plan: Plan) -> dict[str, Any]:
    problem, keys = part.problem, {series.method: series.key for series in part.series}
    keeping = [series.method for series in part.series if series.keep]
    unset = asdict(type(part.spec)())
    return {
        "name": part.name,
        "title": part.named(title := part.spec.title or part.dataset),
        "sweep": {"name": part.dataset, "title": title, "point": part.point}
        if part.point
        else None,
        "settings": {
            k: v for k, v in asdict(part.spec).items() if v != unset[k] and k != "otherwise"
        },
        "seed": part.settings.seed,
        "repeats": part.splits,
        "folds": part.spec.folds,
        "threads": part.settings.threads,
        "skipped": part.skipped,
        "stand_in": part.spec.stand_in,
        "fingerprint": problem and problem.fingerprint,
        "task": problem and problem.task,
        "metric": problem and problem.metric,
        "split": problem and problem.counts,
        "same_test_rows": bool(problem and (problem.own_test or not problem.shuffle)),
        "notes": part.notes,
        "methods": [
            {
                "name": name,
                "key": keys.get(name),
                "kept": kept_folder(part.name, name, keys[name]) if name in keeping else None,
                **asdict(method),
                "title": method.title or name,
                "paper": plan.experiment.paper.get(part.dataset, {}).get(name),
            }
            for name, method in part.methods.items()
        ],
    }
