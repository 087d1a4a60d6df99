"""What a results folder records of the plan that was run."""

import platform
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from nsvn_cli import __version__
from nsvn_cli.runner.results.stored import VERSION
from nsvn_cli.runner.spec.plan import Part, Plan


def describe(plan: Plan) -> dict[str, Any]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "scikit-learn")}
    return {
        "nsvn_results_format": VERSION,
        "title": plan.experiment.title,
        "versions": {"nsvn": __version__, "python": platform.python_version(), **libraries},
        "datasets": [_describe_part(part, plan) for part in plan.parts],
    }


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
