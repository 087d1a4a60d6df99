"""What a job keeps on request, as the content of files."""

from dataclasses import replace

import numpy as np

from nsvn_cli.arrays import Array
from nsvn_cli.files import csv_text, inert
from nsvn_cli.models.network import Network
from nsvn_cli.predictor.modelfile import model_file
from nsvn_cli.predictor.precomputed import in_order, of_similarities
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.runner.spec.problems import Problem
from nsvn_cli.tables.columns import Category
from nsvn_cli.tables.encoder import Encoder


def predictions(problem: Problem, rows: Array, outputs: dict[str, Array]) -> bytes:
    """CSV with a line for each test row, from those of the model's `outputs` that it has."""
    dataset, classes = problem.dataset, problem.dataset.classes

    def named(y: Array) -> Array:
        return np.array(list(map(inert, classes)))[y.astype(int)] if classes else y

    columns = {"row": dataset.data_rows[rows] + 1, "target": named(dataset.y[rows])}
    if "predict" in outputs:
        columns["prediction"] = named(outputs["predict"])
    if classes and (kind := next((own for own in ("proba", "scores") if own in outputs), None)):
        prefix, found = "p" if kind == "proba" else "score", outputs[kind]
        names = classes[-found.shape[1] :]  # one score is for the second of two classes
        columns |= {f"{prefix}_{name}": own for name, own in zip(names, found.T)}
    lines = zip(*(column.tolist() for column in columns.values()))
    return csv_text([list(columns), *lines]).encode()


def model(
    fitted: Network | Predictor,
    problem: Problem,
    encoder: Encoder,
    train: Array,
    present: Array | None,
) -> bytes:
    """A model file, which reads the dataset's own columns and gives its own labels."""
    dataset, network = problem.dataset, getattr(fitted, "network", fitted)
    assert isinstance(network, Network)
    target = dataset.target
    if isinstance(target, Category):
        assert present is not None
        target = replace(target, values=tuple(target.values[code] for code in present))
        typed = dataset.labels is not None and len(dataset.labels) > present.max()
        labels = dataset.labels[present] if typed else np.array(target.values)  # type: ignore[index]
        network = replace(network, decision=replace(network.decision, classes=labels))
    if problem.objects:  # a column for each data row, since the supports are named by theirs
        assert network.indices is not None
        network = in_order(replace(network, indices=dataset.data_rows[train[network.indices]]))
        return model_file(of_similarities(network, target, int(dataset.data_rows.max()) + 1))
    own = fitted if isinstance(fitted, Predictor) else Predictor(network, encoder, dataset.schema)
    return model_file(replace(own, network=network, schema=replace(own.schema, target=target)))
