"""What a results folder records of the plan that was run."""

import os
import platform
from collections.abc import Iterator
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from nsvn_cli import __version__
from nsvn_cli.runner.results.stored import VERSION
from nsvn_cli.runner.spec.plan import Part, Plan


def describe(plan: Plan, path: Path, folder: Path) -> dict[str, Any]:
    """`path` is the experiment file, and `folder` is for its results."""
    libraries = {name: version(name) for name in ("numpy", "scipy", "scikit-learn")}
    return {
        "nsvn_results_format": VERSION,
        "title": plan.experiment.title,
        "versions": {"nsvn": __version__, "python": platform.python_version(), **libraries},
        "inputs": sorted({_relative(own, folder) for own in _inputs(plan, path)}),
        "datasets": [_describe_part(part, plan) for part in plan.parts],
    }


def _inputs(plan: Plan, path: Path) -> Iterator[Path]:
    yield path
    for part in plan.parts:
        for name in filter(None, (part.spec.path, part.spec.test)):
            yield path.parent / os.path.expanduser(name)
        yield from (Path(file) for series in part.series for file, _ in series.sources.values())


def _relative(path: Path, folder: Path) -> str:
    path, folder = path.resolve(), folder.resolve()
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


def _describe_part(part: Part, plan: Plan) -> dict[str, Any]:
    problem, keys = part.problem, {series.method: series.key for series in part.series}
    unset = asdict(type(part.spec)())
    return {
        "name": part.name,
        "title": part.spec.title or part.name,
        "settings": {
            k: v for k, v in asdict(part.spec).items() if v != unset[k] and k != "otherwise"
        },
        "seed": part.settings.seed,
        "repeats": part.settings.repeats,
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
                **asdict(method),
                "title": method.title or name,
                "paper": plan.experiment.paper.get(part.name, {}).get(name),
            }
            for name, method in part.methods.items()
        ],
    }
