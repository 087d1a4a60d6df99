"""From an experiment file to its jobs. Everything is checked here, before any work starts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from math import prod
from pathlib import Path

from nsvn_cli.datasets.catalogue import Unavailable, entry
from nsvn_cli.errors import NSVNError, at, listing, unknown
from nsvn_cli.runner.spec.document import MAX_BYTES, Document, assigned
from nsvn_cli.runner.spec.jobs import grid
from nsvn_cli.runner.spec.part import Part
from nsvn_cli.runner.spec.problems import pose
from nsvn_cli.runner.spec.schema import DatasetSpec, Experiment, validate
from nsvn_cli.runner.spec.series import series_of

PACKAGED = Path(str(files("nsvn_cli.experiments")))
SWEPT = ("label_noise", "train_rows", "standardize")  # by a dataset: they move no test row
MAX_POINTS = 10_000  # in one sweep
MAX_JOBS = 1_000_000
MAX_FITS = 10_000_000


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    parts: list[Part]


def locate(name: str) -> Path:
    """As given, then in ./experiments, then among the packaged experiments."""
    for folder in (Path(), Path("experiments"), PACKAGED):
        for path in (folder / name, folder / f"{name}.yaml"):
            if path.is_file():
                return path
    known = sorted(path.name for path in PACKAGED.glob("*.yaml"))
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

    points: list[Part] = []
    for part in parts:
        ran = any(own.name in earlier for own in _points(part))
        try:
            with at(document.where(("datasets", part.dataset))):
                if part.among(only) or ran:
                    part = _loaded(part, experiment, document, path.parent)
                else:
                    part.skipped = "left out by --only"
                points += _points(part)
        except NSVNError as error:
            if part.among(only):
                raise
            points += _points(replace(part, problem=None, skipped=str(error)))
    if len({part.name for part in points}) < len(points):
        raise NSVNError("two datasets have one name: does a sweep repeat a value?")
    for part in points:
        for name, method in part.methods.items():
            with at(document.where(("methods", name))):
                if part.problem:
                    part.series.append(series_of(name, method, part, part.problem, path.parent))
    return Plan(experiment, points)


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
        for key, values in spec.sweep.items():
            if key not in SWEPT:
                raise NSVNError(f"a dataset can sweep {listing(SWEPT)}, not {key!r}")
            for value in values:
                validate(DatasetSpec, Document("sweep", {key: value}))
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
        (
            part.splits * prod(map(len, part.spec.sweep.values())),
            prod(map(len, method.sweep.values())),
        )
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


def _loaded(part: Part, experiment: Experiment, document: Document, folder: Path) -> Part:
    try:
        problem = pose(part.dataset, part.spec, folder, part.settings)
    except Unavailable as error:
        if (other := part.spec.otherwise) is None:
            return replace(part, skipped=str(error))
        spec = replace(other, title=other.title or part.spec.title)
        return _loaded(
            _part(part.dataset, spec, experiment, document), experiment, document, folder
        )
    notes, encoder = list(problem.dataset.notes), problem.encoder(problem.split(0)[0])
    if part.spec.path:
        notes.append(f"target: {problem.dataset.target.name} ({problem.task})")
        notes += [] if problem.objects else encoder.describe(problem.dataset.left_out)
    return replace(part, problem=problem, notes=notes)


def _points(part: Part) -> list[Part]:
    """One for each point of the dataset's sweep. The first has the notes."""
    found: list[Part] = []
    for point, _ in grid({}, part.spec.sweep):
        spec, notes = replace(part.spec, **point), [] if found else part.notes
        problem = part.problem and part.problem.varied(spec)
        found.append(replace(part, spec=spec, point=point, problem=problem, series=[], notes=notes))
    return found
