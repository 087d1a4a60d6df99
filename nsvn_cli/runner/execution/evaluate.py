"""What a job computes: the split, the sweep, the choice on validation rows, and the test."""

from functools import lru_cache
from time import perf_counter
from typing import Any

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.metrics import METRICS, evaluate
from nsvn_cli.models.svm import Grams
from nsvn_cli.runner.results import Record
from nsvn_cli.runner.spec.jobs import Job, grid, with_changes
from nsvn_cli.runner.spec.method import FitRequest, Model, Params
from nsvn_cli.runner.spec.methods import method_for
from nsvn_cli.runner.spec.problems import Problem


class Split:
    """One repeat's rows, encoded by what the training rows alone show."""

    def __init__(self, problem: Problem, repeat: int, refit: bool, raw: bool) -> None:
        train, valid, test = problem.split(repeat)
        y, labels = problem.dataset.y, problem.training_labels(train, repeat)
        if refit:
            more = problem.training_labels(valid, repeat, "validation noise")
            train, labels, valid = np.append(train, valid), np.append(labels, more), valid[:0]
            train, labels = np.sort(train), labels[np.argsort(train)]
        seen = labels == 0 if problem.task == "novelty" else slice(None)
        encoder = self.encoder = problem.encoder(train[seen])
        self.train_rows, self.test_rows = train, test
        # Row-major whatever the file was, since the order of a sum shows in its last bit.
        encode = encoder.frame if raw else lambda table: np.ascontiguousarray(encoder(table))
        parts = {"train": (train, labels), "valid": (valid, y[valid]), "test": (test, y[test])}
        self.parts = {
            name: (encode(problem.dataset.table[rows]), truth)
            for name, (rows, truth) in parts.items()
            if len(rows)
        }
        self.problem, self.metric = problem, METRICS[problem.metric]
        self.X, self.y = self.parts["train"]
        self.present, self.classes = None, None
        if problem.task == "novelty":
            self.X, self.y = self.X[seen], self.y[seen]
        elif names := problem.dataset.classes:
            self.present, self.y = np.unique(labels, return_inverse=True)
            self.classes = [names[code] for code in self.present]
            if len(self.classes) < 2:
                raise NSVNError(f"the training rows hold only the class {self.classes[0]!r}")

    def request(self, seed: int, keeping: bool) -> FitRequest:
        problem, calibrate = self.problem, keeping or self.metric.reads != "predict"
        return FitRequest(
            self.X,
            self.y,
            self.classes,
            problem.task,
            seed,
            Grams(self.X),
            problem.objects,
            calibrate,
        )

    def output(self, model: Model, X: Array, reads: str = "") -> Array:
        """By default what the metric reads, with the model's classes put back among all of them."""
        output = model.outputs[reads := reads or self.metric.reads](X)
        if self.present is None:
            return output
        if reads == "predict":
            return self.present[output.astype(int)]
        if output.shape[1] == 1:
            output = np.hstack([-output, output])
        full = np.zeros((len(X), len(self.problem.dataset.classes or ())))
        full[:, self.present] = output
        return full

    def score(self, part: str, output: Array) -> float | None:
        if not np.isfinite(output).all():
            return None
        value = evaluate(self.metric, self.parts[part][1], output).value
        return value if np.isfinite(value) else None


_split = lru_cache(1)(Split)  # the methods of one repeat follow each other


def compute(job: Job, problem: Problem) -> Record:
    series, seed = job.series, problem.seed_for(job.repeat, "model")
    method, settings = method_for(series.model), with_changes(series.params, job.inherited)
    split = _split(problem, job.repeat, series.refit and not series.sweep, series.raw)
    request, points, seconds, calls = split.request(seed, bool(series.keep)), [], 0.0, 0
    best: tuple[Any, Record, Params, Model] | None = None
    for values, params in grid(settings, series.sweep):
        started, called = perf_counter(), request.calls
        model = method.fit(params, request)
        fit_calls = request.calls - called
        point: Record = {"params": values, "n_support": model.n_support, "n_bytes": model.n_bytes}
        point["fit_seconds"] = perf_counter() - started
        for part in ("valid", "train", "test"):
            if part in split.parts:
                point[part] = split.score(part, split.output(model, split.parts[part][0]))
            if part == "valid":  # choosing needs no more than this
                seconds += perf_counter() - started if series.sweep else point["fit_seconds"]
                calls += request.calls - called if series.sweep else fit_calls
        points.append(point)
        valid = point.get("valid", 0)
        if valid is not None:
            rank = round(split.metric.sign * valid, 12), model.n_support or 0
            if best is None or rank < best[0]:
                best = rank, point, params, model
    if best is None:
        raise NSVNError("every validation score is NaN")

    _, point, params, model = best
    if series.refit and series.sweep:
        split = _split(problem, job.repeat, True, series.raw)
        started = perf_counter()
        request = split.request(seed, bool(series.keep))
        model = method.fit(params, request)
        seconds, calls = seconds + perf_counter() - started, calls + request.calls
    X, y = split.parts["test"]
    request.forget()
    started = perf_counter()
    output = split.output(model, X)
    predict_seconds = perf_counter() - started
    if (test := split.score("test", output)) is None:
        raise NSVNError("the test score is NaN")

    sizes = {part: len(truth) for part, (_, truth) in split.parts.items()}
    record: Record = {
        "chosen": point["params"],
        "resolved": params | model.resolved,
        "n_support": model.n_support,
        "n_bytes": model.n_bytes,
        "valid": point.get("valid"),
        "test": test,
        "valid_test": None,
        "n_train": sizes["train"],
        "n_test": sizes["test"],
        "fit_seconds": seconds,
        "predict_seconds": predict_seconds,
        "points": points,
        "curve": model.curve,
    }
    if "valid" in split.parts:
        X_valid, y_valid = split.parts["valid"]
        joined = np.concatenate([split.output(model, X_valid), output])
        record["valid_test"] = evaluate(split.metric, np.append(y_valid, y), joined).value
    if job.repeat == 0 and problem.metric == "error":  # for McNemar's test
        record["wrong"] = np.packbits(output != y).tobytes().hex()
    if calls:
        record["n_calls"] = calls
    if series.keep:
        record["files"] = _files(series.keep, split, model)
    return record


def _files(suffixes: frozenset[str], split: Split, model: Model) -> dict[str, bytes]:
    from nsvn_cli.runner.execution import keeping

    files, problem, X = {}, split.problem, split.parts["test"][0]
    if ".csv" in suffixes:
        kinds = model.outputs if problem.dataset.classes else ["predict"]
        outputs = {kind: split.output(model, X, kind) for kind in kinds}
        files[".csv"] = keeping.predictions(problem, split.test_rows, outputs)
    if ".nsvn" in suffixes and model.fitted:
        files[".nsvn"] = keeping.model(
            model.fitted, problem, split.encoder, split.train_rows, split.present
        )
    return files
