"""The results folder: run.json says what was asked, and jobs.jsonl gains a line per job."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nsvn_cli.errors import NSVNError, at
from nsvn_cli.files import replacing
from nsvn_cli.runner.results import Record
from nsvn_cli.runner.results import stored as form

MANIFEST, JOBS = "run.json", "jobs.jsonl"
KEPT = {"predictions": ".csv", "models": ".nsvn"}


@dataclass(frozen=True)
class Results:
    manifest: dict[str, Any]
    records: dict[str, Record]  # by key, those of earlier settings too


def read_results(folder: Path) -> Results:
    if not (folder / MANIFEST).is_file():
        raise NSVNError(f"{folder} is not a results folder: it has no {MANIFEST}")
    try:
        stored = json.loads((folder / MANIFEST).read_bytes())
        newer = stored["nsvn_results_format"] > form.VERSION
        manifest = None if newer else form.MANIFEST.validate_json(json.dumps(stored))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise NSVNError(f"{folder / MANIFEST} is damaged, or is not nsvn's") from None
    if manifest is None:
        raise NSVNError(f"{folder} is from a newer nsvn: upgrade nsvn to read it")

    records = {}
    for line in (folder / JOBS).read_bytes().split(b"\n")[:-1] if (folder / JOBS).exists() else []:
        with suppress(ValueError):  # a damaged line is a job not done
            record = form.RECORD.validate_json(line)
            records[record["key"]] = record
    return Results(manifest, records)


def inputs_of(results: Results, folder: Path, near: Path | None) -> list[Path]:
    """The run's own files. Where it did not record them, those beside `near` that could be."""
    if "inputs" in results.manifest:
        return [folder / name for name in results.manifest["inputs"]]
    settings = [dataset["settings"] for dataset in results.manifest["datasets"]]
    names = {Path(str(own.get(key))).name for own in settings for key in ("path", "test")}
    return [near] if near and (near.name in names or near.suffix in (".yaml", ".yml")) else []


def earlier_records(folder: Path) -> dict[str, Record]:
    if (folder / JOBS).exists() or (folder / MANIFEST).exists():
        return read_results(folder).records
    return {}


def kept_folder(dataset: str, method: str, key: str) -> str:
    """Within the results folder. The key keeps the files of other settings apart."""
    return "kept/" + re.sub(r"[^\w=.]+", "-", f"{dataset[:40]}-{method[:40]}-{key}").strip("-.")


def kept_file(folder: Path, record: Record, suffix: str) -> Path:
    series = kept_folder(record["dataset"], record["method"], record["key"].rpartition("-")[0])
    return folder / series / f"{record['repeat']}{suffix}"


def latest(root: Path) -> Path:
    manifests = list(root.glob(f"*/{MANIFEST}"))
    if not manifests:
        raise NSVNError(
            f"no run under {root}/. Start one with `nsvn run table1.yaml`, or name its folder"
        )
    return max(manifests, key=lambda path: path.stat().st_mtime_ns).parent


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise NSVNError(f"another run is using {folder}: wait for it, or give --out") from None
    with lock:
        yield


@contextmanager
def appending(folder: Path, manifest: dict[str, Any]) -> Iterator[Callable[[Record], None]]:
    """Nothing finished is ever rewritten. Only a line that a crash left torn is cut off."""
    with at(folder / MANIFEST), replacing(folder / MANIFEST) as stream:
        stream.write(json.dumps(manifest, indent=1).encode())
    with (folder / JOBS).open("a+b", buffering=0) as file:
        file.seek(0)
        file.truncate(file.readall().rfind(b"\n") + 1)

        def append(record: Record) -> None:
            for suffix, content in record.pop("files", {}).items():
                with replacing(kept_file(folder, record, suffix)) as stream:
                    stream.write(content)
            line = json.dumps(record, separators=(",", ":")).encode() + b"\n"
            with at(folder / JOBS):
                while line:
                    line = line[file.write(line) :]

        yield append
