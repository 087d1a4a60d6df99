"""A program as an ONNX graph.

The preprocessing is in doubles, since float32 would ruin timestamps. The kernel is in float32,
which is several times faster, unless α is so large that the rounding would show.
"""

import json
from itertools import count, groupby, zip_longest
from typing import Any

import numpy as np

from nsvn_cli import __version__
from nsvn_cli.errors import NSVNError
from nsvn_cli.models.embeddings.curves import Curves
from nsvn_cli.models.embeddings.lookup import padded_table
from nsvn_cli.models.kernels.gaussian import lift_centres
from nsvn_cli.predictor.export.program import Feature, Program
from nsvn_cli.tables.columns import Category, Quantity
from nsvn_cli.tables.dates import CYCLES

try:
    from onnx import TensorProto, helper, numpy_helper
except ImportError:
    raise NSVNError('export needs the onnx package: pip install ".[onnx]"') from None

INPUTS = {"numbers": "number", "categories": "category", "dates": "date"}


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, operator: str, *inputs: Any, out: str = "", **attributes: Any) -> str:
        """Add a node. An input is a node's name or an array."""
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        out = out or f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [out], **attributes))
        return out

    def double(self, value: str) -> str:
        return self("Cast", value, to=TensorProto.DOUBLE)

    def columns(self, value: str, which: Any) -> str:
        return self("Gather", value, np.array(which, np.int64), axis=1)

    def _constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"constant{len(self.constants)}"
        # Most of the model was trained in float32, and takes half the space so.
        single = (
            array.dtype == float and array.size > 64 and (array.astype(np.float32) == array).all()
        )
        self.constants.append(
            numpy_helper.from_array(array.astype(np.float32) if single else array, name)
        )
        return self.double(name) if single else name


def inputs_of(program: Program) -> dict[str, list[str]]:
    return {
        put: [c.name for c in program.columns if c.kind == kind] for put, kind in INPUTS.items()
    }


def to_onnx(program: Program) -> bytes:
    graph, decision, columns = _Graph(), program.decision, inputs_of(program)
    scores, tensor, classes = (
        _scores(graph, program),
        helper.make_tensor_value_info,
        decision.classes,
    )
    if classes is None:
        if decision.limits:
            scores = graph("Min", graph("Max", scores, decision.limits[0]), decision.limits[1])
        graph("Reshape", scores, [-1], out="prediction")
        outputs = [tensor("prediction", TensorProto.DOUBLE, ["rows"])]
    else:
        labels, ranked = classes.astype(object) if classes.dtype.kind == "U" else classes, scores
        if len(labels) == 2:
            scores = graph("Mul", scores, [0.0, 1.0])
            ranked = graph("Add", scores, [decision.cut, 0.0])
        graph("Gather", labels, graph("ArgMax", ranked, axis=1, keepdims=0), out="label")
        logits = graph("Mul", scores, float(decision.logit_scale))
        graph("Softmax", logits, axis=1, out="probabilities")
        outputs = [
            tensor("label", helper.np_dtype_to_tensor_dtype(labels.dtype), ["rows"]),
            tensor("probabilities", TensorProto.DOUBLE, ["rows", len(labels)]),
        ]

    kinds = dict.fromkeys(INPUTS, TensorProto.DOUBLE) | {"categories": TensorProto.STRING}
    inputs = [
        tensor(name, kinds[name], ["rows", len(names)]) for name, names in columns.items() if names
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "nsvn", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 2)],
        ir_version=8,
        producer_name="nsvn",
        producer_version=__version__,
    )
    about: dict[str, Any] = columns | {"classes": [] if classes is None else classes.tolist()}
    helper.set_model_props(model, {name: json.dumps(value) for name, value in about.items()})
    return model.SerializeToString()


def _scores(graph: _Graph, program: Program) -> str:
    if not len(program.centres):
        first = next(put for put, names in inputs_of(program).items() if names)
        return graph("Expand", program.bias, graph("Shape", graph.columns(first, [0])))
    parts = [
        write(graph, program)
        for write, terms in (
            (_lines, program.lines),
            (_curves, program.curves),
            (_lookups, program.lookups),
        )
        if terms
    ]
    Z = graph("Add", *parts) if parts[1:] else parts[0]
    single = program.decision.classes is not None and program.single_error < 2e-4
    dtype = np.float32 if single else np.float64
    Z = graph("Cast", Z, to=TensorProto.FLOAT) if single else Z
    ones = graph("Pad", graph("ReduceSumSquare", Z, axes=[1]), [0, 0, 0, 1], dtype(1))
    centres = lift_centres(program.centres).astype(dtype)
    K = graph("Exp", graph("MatMul", graph("Concat", Z, ones, axis=1), centres))
    return graph("Add", graph.double(graph("MatMul", K, program.alpha.astype(dtype))), program.bias)


def _lines(graph: _Graph, program: Program) -> str:
    def every(name: str) -> Any:
        return np.array([getattr(line, name) for line in program.lines])

    X = _features(graph, program, [line.feature for line in program.lines])
    X = graph("Min", graph("Max", X, every("low")), every("high"))
    X = graph("Mul", graph("Sub", X, every("centre")), every("factor"))
    if len(heavy := np.flatnonzero(every("height"))):
        # Runtimes have Asinh for floats alone, which is safe once scaled.
        tamed = graph("Asinh", graph("Cast", graph.columns(X, heavy), to=TensorProto.FLOAT))
        tamed, order = (
            graph("Mul", graph.double(tamed), every("height")[heavy]),
            np.arange(len(program.lines)),
        )
        order[heavy] = len(order) + np.arange(len(heavy))
        X = graph.columns(graph("Concat", X, tamed, axis=1), order)
    X = graph("Sub", X, every("shift"))
    return X if program.lines[0].weights is None else graph("MatMul", X, every("weights"))


def _curves(graph: _Graph, program: Program) -> str:
    curves = program.curves
    low, high = np.array([own.knots[[0, -1]] for own in curves]).T
    X = _features(graph, program, [own.feature for own in curves])
    X = graph("Sub", graph("Min", X, high), low)
    column, knots, bend, constant = Curves(
        np.array([len(own.knots) for own in curves]),
        np.concatenate([own.knots - own.knots[0] for own in curves]),
        np.zeros(0, int),
        np.vstack([own.weights for own in curves]),
    ).hinges()
    return graph("Gemm", graph("Max", graph.columns(X, column), knots), bend, constant)


def _lookups(graph: _Graph, program: Program) -> str:
    tables = [own.weights for own in program.lookups]
    table, starts = padded_table(np.vstack(tables), np.array(list(map(len, tables))))
    codes = graph("Concat", *(_code(graph, program, own.column) for own in program.lookups), axis=1)
    rows = graph("Gather", table, graph("Add", codes, starts.astype(np.int64)))
    return graph("ReduceSum", rows, [1], keepdims=0)


def _place(program: Program) -> list[int]:
    """Of each column, in its own input."""
    counters = {kind: count() for kind in INPUTS.values()}
    return [next(counters[column.kind]) for column in program.columns]


def _code(graph: _Graph, program: Program, j: int) -> str:
    column = program.columns[j]
    assert isinstance(column, Category)
    known = column.spellings()
    return graph(
        "LabelEncoder", graph.columns("categories", [_place(program)[j]]), domain="ai.onnx.ml",
        keys_strings=list(known), values_int64s=list(known.values()), default_int64=-1,
    )  # fmt: skip


def _features(graph: _Graph, program: Program, features: list[Feature]) -> str:
    """Each run of one kind, from one input, is computed together."""

    def run(feature: Feature) -> tuple[str, str, int]:
        return (
            feature.kind,
            program.columns[feature.column].kind,
            feature.column * (feature.kind == "level"),
        )

    parts, place = [], _place(program)
    for (kind, source, j), group in groupby(features, run):
        own = list(group)
        if kind == "level":
            parts.append(
                graph.double(graph("Equal", _code(graph, program, j), [f.level for f in own]))
            )
            continue
        columns = [c for f in own if isinstance(c := program.columns[f.column], Quantity)]
        X = graph.columns(f"{source}s", [place[f.column] for f in own])
        gaps = graph("Not", graph("Equal", X, X))
        for marks in zip_longest(*(c.missing_values for c in columns), fillvalue=np.nan):
            gaps = graph("Or", gaps, graph("Equal", X, np.array(marks)))
        X = (
            graph.double(gaps)
            if kind == "gap"
            else graph("Where", gaps, [c.fill for c in columns], X)
        )
        if kind in ("sin", "cos"):
            period, step = np.array([CYCLES[f.cycle] for f in own], float).T
            turns = graph("Mul", graph("Floor", graph("Div", X, step)), step / period)
            angles = graph("Mul", graph("Sub", turns, graph("Floor", turns)), 2 * np.pi)
            X = graph("Sin", graph("Add", angles, np.pi / 2 * (kind == "cos")))
        parts.append(X)
    return graph("Concat", *parts, axis=1) if parts[1:] else parts[0]
