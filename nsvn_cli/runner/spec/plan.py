"""From an experiment file to its jobs. Everything is checked here, before any work starts."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field, replace
from importlib.resources import files
from math import prod
from pathlib import Path
from typing import Any

from nsvn_cli import __version__
from nsvn_cli.datasets.catalogue import Unavailable, entry
from nsvn_cli.errors import NSVNError, at, listing, unknown
from nsvn_cli.metrics import METRICS
from nsvn_cli.runner.spec import plugins
from nsvn_cli.runner.spec.document import MAX_BYTES, Document, assigned
from nsvn_cli.runner.spec.jobs import Series, grid, with_changes
from nsvn_cli.runner.spec.methods import METHODS, method_for
from nsvn_cli.runner.spec.problems import Problem, digest, pose
from nsvn_cli.runner.spec.schema import DatasetSpec, Experiment, MethodSpec, validate

MAX_POINTS = 10_000  # in one sweep
MAX_JOBS = 1_000_000
MAX_FITS = 10_000_000


@dataclass
class Part:
    """One dataset's share of the experiment."""

    name: str
    spec: DatasetSpec
    settings: Experiment  # after the dataset's own `set`
    problem: Problem | None = None
    series: list[Series] = field(default_factory=list)
    skipped: str | None = None  # why it is not run
    notes: list[str] = field(default_factory=list)

    @property
    def methods(self) -> dict[str, MethodSpec]:
        every = self.settings.methods.items()
        return {name: m for name, m in every if m and self.name in (m.datasets or [self.name])}


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    parts: list[Part]


def locate(name: str) -> Path:
    """As given, then in ./experiments, then among the packaged experiments."""
    packaged = Path(str(files("nsvn_cli.experiments")))
    for folder in (Path(), Path("experiments"), packaged):
        for path in (folder / name, folder / f"{name}.yaml"):
            if path.is_file():
                return path
    known = sorted(path.name for path in packaged.glob("*.yaml"))
    raise NSVNError(f"no experiment file {name!r}. The packaged ones are: {listing(known, 20)}")


def make_plan(
    path: Path, assignments: Sequence[str], only: Collection[str], earlier: Collection[str] = ()
) -> Plan:
    """Datasets outside `only` are loaded if they have `earlier` results, to tell if those hold."""
    with path.open("rb") as file:
        document = Document.parse(file.read(MAX_BYTES + 1), path.name)
    document.set(assignments)
    experiment = validate(Experiment, document)
    _check_names(experiment, document, only)
    parts = [_part(name, spec, experiment, document) for name, spec in experiment.datasets.items()]
    _check_size(parts)

    for part in parts:
        if only and part.name not in only and part.name not in earlier:
            part.skipped = "left out by --only"
            continue
        try:
            with at(document.where(("datasets", part.name))):
                _load(part, experiment, document, path.parent)
        except NSVNError as error:
            if only and part.name not in only:
                part.skipped = str(error)
                continue
            raise
        for name, method in part.methods.items():
            with at(document.where(("methods", name))):
                if part.problem:
                    part.series.append(_series(name, method, part, part.problem, path.parent))
    return Plan(experiment, parts)


def _check_names(experiment: Experiment, document: Document, only: Collection[str]) -> None:
    def require(what: str, names: Collection[str], valid: Collection[str], *place: str) -> None:
        for name in names:
            if name not in valid:
                raise NSVNError(
                    f"{document.where(place) if place else '--only'}: {unknown(what, name, valid)}"
                )

    require("dataset", only, experiment.datasets)
    require("dataset", experiment.paper, experiment.datasets, "paper")
    for dataset, figures in experiment.paper.items():
        require("method", figures, experiment.methods, "paper", dataset)
    for name, method in experiment.methods.items():
        named = (method and method.datasets) or ()
        require("dataset", named, experiment.datasets, "methods", name, "datasets")


def _part(name: str, spec: DatasetSpec | None, experiment: Experiment, document: Document) -> Part:
    spec = spec or DatasetSpec()
    with at(document.where(("datasets", name))):
        if spec.path is None:
            entry(spec.source or name)
        if not spec.set:
            return Part(name, spec, experiment)
        data = document.data
        for key, value in spec.set.items():
            if key.partition(".")[0] not in ("methods", "repeats", "seed", "threads"):
                raise NSVNError(f"'set' can change methods, repeats, seed and threads, not {key!r}")
            data = assigned(data, key, value)[0]
        return Part(name, spec, validate(Experiment, Document("set", data)))


def _check_size(parts: list[Part]) -> None:
    sizes = [
        (part.settings.repeats, prod(map(len, method.sweep.values())))
        for part in parts
        for method in part.methods.values()
    ]
    for what, count, most in (
        ("points in one sweep", max((points for _, points in sizes), default=0), MAX_POINTS),
        ("jobs", sum(repeats for repeats, _ in sizes), MAX_JOBS),
        ("fits", sum(repeats * points for repeats, points in sizes), MAX_FITS),
    ):
        if count > most:
            raise NSVNError(f"the experiment has more than {most:,} {what}, which is the limit")


def _load(part: Part, experiment: Experiment, document: Document, folder: Path) -> None:
    try:
        problem = pose(part.name, part.spec, folder, part.settings)
    except Unavailable as error:
        if (other := part.spec.otherwise) is None:
            part.skipped = str(error)
            return
        part.spec = replace(other, title=other.title or part.spec.title)
        part.settings = _part(part.name, part.spec, experiment, document).settings
        return _load(part, experiment, document, folder)
    part.problem, part.notes = problem, list(problem.dataset.notes)
    train = problem.split(0)[0]
    encoder = problem.encoder(train)
    if part.spec.path:
        target = f"target: {problem.dataset.target.name} ({problem.task})"
        part.notes += [target, *encoder.describe(problem.dataset.left_out)]


def _series(name: str, method: MethodSpec, part: Part, problem: Problem, folder: Path) -> Series:
    if method.sweep and not problem.counts[1]:
        raise NSVNError(f"a sweep needs validation rows, and {part.name} has none")
    if method.raw and method.model in list(METHODS):
        raise NSVNError(
            "'raw' is for an estimator that takes a DataFrame, named by its dotted name"
        )
    inherit = {setting: _parent(setting, text, part) for setting, text in method.inherit.items()}
    adapter, versions = method_for(method.model), {}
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
        for dotted in adapter.imports(params):
            if dotted not in versions:
                sources |= plugins.gather(dotted, folder.resolve())
                plugins.provide(sources)
                plugins.find(dotted)
                versions[dotted] = plugins.version(dotted)
        adapter.check(params, problem.task, METRICS[problem.metric].reads)

    # Titles, notes and limits change no number, so they are not in the key.
    settings: dict[str, Any] = {
        k: asdict(method)[k] for k in ("model", "params", "sweep", "refit", "raw")
    }
    settings["inherit"] = {
        setting: (parent.key, taken) for setting, (parent, taken) in inherit.items()
    }
    settings["threads"] = part.settings.threads
    code = {module: source.hex() for module, (_, source) in sources.items()}
    names = [part.name, name, list(method.sweep)]
    key = digest(__version__, problem.key, names, settings, code, versions)
    return Series(part.name, name, key, time_limit=method.time_limit, sources=sources, **settings)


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
