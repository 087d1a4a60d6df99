"""A method on a dataset: checked, and given the key that covers all that its numbers depend on."""

from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from nsvn_cli.errors import NSVNError, unknown
from nsvn_cli.runner.results.folder import KEPT
from nsvn_cli.runner.spec import plugins
from nsvn_cli.runner.spec.jobs import Series, grid, with_changes
from nsvn_cli.runner.spec.methods import METHODS, method_for
from nsvn_cli.runner.spec.part import Part
from nsvn_cli.runner.spec.problems import Problem, digest
from nsvn_cli.runner.spec.schema import MethodSpec
from nsvn_cli.runner.spec.versions import versions


def series_of(name: str, method: MethodSpec, part: Part, problem: Problem, folder: Path) -> Series:
    if method.sweep and not problem.counts[1]:
        raise NSVNError(f"a sweep needs validation rows, and {part.name} has none")
    if method.raw and (problem.objects or method.model in list(METHODS)):
        raise NSVNError(
            "'raw' is for an estimator that takes a DataFrame, named by its dotted name"
        )
    inherit = {setting: _parent(setting, text, part) for setting, text in method.inherit.items()}
    adapter = method_for(method.model)
    imported: set[str] = set()
    modules: set[str] = set()
    train = problem.split(0)[0]
    sample = cache(lambda: problem.encoder(train)(problem.dataset.table[train[:20]]))
    method = replace(method, params=adapter.defaults | method.params)
    sources: plugins.Sources = {}
    # Inherited values are not known yet, so the first that each could take is checked.
    guesses = {
        setting: value
        for setting, (parent, taken) in inherit.items()
        if (value := next(grid(parent.params, parent.sweep))[1].get(taken)) is not None
    }
    for parent, _ in inherit.values():
        sources |= parent.sources
    for _, params in grid(with_changes(method.params, guesses), method.sweep):
        for dotted in set(names := adapter.imports(params)) - imported:
            own, others = plugins.gather(dotted, folder.resolve())
            plugins.provide(sources := sources | own)
            modules |= (others | plugins.homes(plugins.find(dotted))) - sources.keys()
            imported.add(dotted)
        adapter.check(params, problem, sample() if names else np.zeros((0, 0)))

    # Titles, notes and limits change no number, so they are not in the key.
    settings: dict[str, Any] = {
        k: asdict(method)[k] for k in ("model", "params", "sweep", "refit", "raw")
    }
    settings["inherit"] = {
        setting: (parent.key, taken) for setting, (parent, taken) in inherit.items()
    }
    settings["threads"] = part.settings.threads
    code = {module: source.hex() for module, (_, source) in sources.items()}
    libraries = versions(modules)
    for parent, _ in inherit.values():  # whose kernel it may be handed
        libraries |= parent.versions
    key = digest(problem.key, [part.name, name, list(method.sweep)], settings, code, libraries)
    keep = {KEPT[what] for what in part.settings.keep if what != "models" or adapter.is_nsvn}
    return Series(
        part.name, name, key, time_limit=method.time_limit, sources=sources, versions=libraries,
        keep=frozenset(keep), **settings,
    )  # fmt: skip


def _parent(setting: str, text: str, part: Part) -> tuple[Series, str]:
    """The series that `text` names, as METHOD or METHOD.SETTING, and the setting to take."""
    earlier = {series.method: series for series in part.series}
    method, taken = (text, setting) if text in earlier or "." not in text else text.rsplit(".", 1)
    if method not in earlier:
        raise NSVNError(f"inherit: {unknown('earlier method', method, earlier)}")
    parent = earlier[method]
    offered = [*next(grid(parent.params, parent.sweep))[1], *parent.inherit, "n_support"]
    if taken not in offered:
        raise NSVNError(f"inherit: {unknown(f'setting of {method}', taken, offered)}")
    return parent, taken
