"""A predictor as an ONNX graph, preprocessing included.

The preprocessing is in doubles, since float32 would ruin timestamps. The kernel is in float32,
which is several times faster, unless α is so large that the rounding would show.
"""

import json
from itertools import zip_longest
from typing import Any

import numpy as np

from nsvn_cli import __version__
from nsvn_cli.arrays import Array
from nsvn_cli.errors import NSVNError
from nsvn_cli.models.embeddings.base import Embedding
from nsvn_cli.models.embeddings.curves import Curves
from nsvn_cli.models.embeddings.lookup import padded_table
from nsvn_cli.models.embeddings.scaling import Scaling
from nsvn_cli.models.kernels.gaussian import RBF, Gaussian, lift_centres
from nsvn_cli.models.network import Network
from nsvn_cli.models.parts import kernel_name
from nsvn_cli.predictor.predictor import Predictor
from nsvn_cli.tables.columns import Category, Column, Date, Number, Quantity
from nsvn_cli.tables.encoder import Encoder

try:
    from onnx import TensorProto, helper, numpy_helper
except ImportError:
    raise NSVNError('export needs the onnx package: pip install ".[onnx]"') from None

INPUTS: dict[str, type[Column]] = {"numbers": Number, "categories": Category, "dates": Date}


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

    def _constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"constant{len(self.constants)}"
        # Most of the model was trained in float32, and takes half the space so.
        single = (
            array.dtype == float and array.size > 64 and (array.astype(np.float32) == array).all()
        )
        self.constants.append(
            numpy_helper.from_array(array.astype(np.float32) if single else array, name)
        )
        return self("Cast", name, to=TensorProto.DOUBLE) if single else name


def to_onnx(predictor: Predictor) -> bytes:
    network, encoder, graph = predictor.network, predictor.encoder, _Graph()
    if not isinstance(network.kernel, Gaussian | RBF):
        name = kernel_name(network.kernel) or type(network.kernel).__name__
        raise NSVNError(f"the {name} kernel cannot be exported: only metric and rbf can")

    scores = _scores(graph, _encoded(graph, encoder), network, encoder.width)
    if limits := network.decision.limits:
        scores = graph("Min", graph("Max", scores, limits[0]), limits[1])
    tensor, classes = helper.make_tensor_value_info, predictor.classes
    if classes is None:
        graph("Reshape", scores, [-1], out="prediction")
        outputs = [tensor("prediction", TensorProto.DOUBLE, ["rows"])]
    else:
        labels = classes.astype(object) if classes.dtype.kind == "U" else classes
        if len(labels) == 2:
            scores = graph("Mul", scores, [0.0, 1.0])
        graph("Gather", labels, graph("ArgMax", scores, axis=1, keepdims=0), out="label")
        graph(
            "Softmax",
            graph("Mul", scores, float(network.decision.logit_scale)),
            axis=1,
            out="probabilities",
        )
        outputs = [
            tensor("label", helper.np_dtype_to_tensor_dtype(labels.dtype), ["rows"]),
            tensor("probabilities", TensorProto.DOUBLE, ["rows", len(labels)]),
        ]

    columns = {put: [c.name for c in encoder.of_kind(kind)] for put, kind in INPUTS.items()}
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


def _encoded(graph: _Graph, encoder: Encoder) -> str:
    parts, cycles, codes, own = [], [], [], encoder.layout
    if quantities := encoder.of_kind(Quantity):
        values, gaps = _quantities(graph, quantities)
        values = graph("Where", gaps, own.fill, values)
        parts.append(graph("Min", graph("Max", values, own.low), own.high) if own.dated else values)
        if len(own.flagged):
            flags = graph("Gather", gaps, own.flagged, axis=1)
            parts.append(graph("Cast", flags, to=TensorProto.DOUBLE))
        if len(own.cyclic):
            steps = graph("Div", graph("Gather", values, own.cyclic, axis=1), own.step)
            turns = graph("Mul", graph("Floor", steps), own.step / own.period)
            angles = graph("Mul", graph("Sub", turns, graph("Floor", turns)), 2 * np.pi)
            cycles = [graph("Sin", angles), graph("Sin", graph("Add", angles, np.pi / 2))]
    for position, column in enumerate(encoder.of_kind(Category)):
        known = column.spellings()
        code = graph(
            "LabelEncoder", graph("Gather", "categories", [position], axis=1), domain="ai.onnx.ml",
            keys_strings=list(known), values_int64s=list(known.values()), default_int64=-1,
        )  # fmt: skip
        if encoder.lookup:
            codes.append(graph("Cast", code, to=TensorProto.DOUBLE))
        else:
            one_hot = graph("Equal", code, np.arange(len(column.values)))
            parts.append(graph("Cast", one_hot, to=TensorProto.DOUBLE))
    X = graph("Concat", *parts, *cycles, *codes, axis=1)
    return (
        X
        if encoder.centre is None
        else graph("Mul", graph("Sub", X, encoder.centre), encoder.factor)
    )


def _quantities(graph: _Graph, columns: list[Quantity]) -> tuple[str, str]:
    """The numbers and dates in the columns' order, and which of them are gaps."""
    dated = np.array([isinstance(column, Date) for column in columns])
    values = "dates" if dated.all() else "numbers"
    if 0 < dated.sum() < len(dated):
        order = dated.argsort(kind="stable").argsort()
        values = graph("Gather", graph("Concat", "numbers", "dates", axis=1), order, axis=1)
    gaps = graph("Not", graph("Equal", values, values))
    for marks in zip_longest(*(column.missing_values for column in columns), fillvalue=np.nan):
        gaps = graph("Or", gaps, graph("Equal", values, np.array(marks)))
    return values, gaps


def _scores(graph: _Graph, X: str, network: Network, width: int) -> str:
    if not len(network.supports):
        return graph("Gemm", X, np.zeros((width, len(network.bias))), network.bias)
    X, centres = (
        X if network.scaling is None else _scaled(graph, X, network.scaling),
        network.supports,
    )
    if isinstance(network.kernel, RBF):
        factor = np.sqrt(float(network.kernel.gamma))
        Z = graph("Mul", graph("Sub", X, centres[0]), factor)
        centres = (centres - centres[0]) * factor
    else:
        Z = _embedded(graph, X, network.embedding, width)
    single = _single_is_enough(network, centres)
    dtype = np.float32 if single else np.float64
    if single:
        Z = graph("Cast", Z, to=TensorProto.FLOAT)
    ones = graph("Pad", graph("ReduceSumSquare", Z, axes=[1]), [0, 0, 0, 1], dtype(1))
    K = graph(
        "Exp",
        graph("MatMul", graph("Concat", Z, ones, axis=1), lift_centres(centres).astype(dtype)),
    )
    scores = graph("Cast", graph("MatMul", K, network.alpha.astype(dtype)), to=TensorProto.DOUBLE)
    return graph("Add", scores, network.bias)


def _scaled(graph: _Graph, X: str, scaling: Scaling) -> str:
    X = graph("Min", graph("Max", X, scaling.low), scaling.high)
    X = graph("Mul", graph("Sub", X, scaling.centre), scaling.factor)
    if len(columns := scaling.heavy_tailed):
        # Runtimes have Asinh for floats alone, which is safe once scaled.
        heavy = graph("Cast", graph("Gather", X, columns, axis=1), to=TensorProto.FLOAT)
        heavy = graph(
            "Mul", graph("Cast", graph("Asinh", heavy), to=TensorProto.DOUBLE), scaling.height
        )
        order = np.arange(len(scaling.centre))
        order[columns] = len(order) + np.arange(len(columns))
        X = graph("Gather", graph("Concat", X, heavy, axis=1), order, axis=1)
    return graph("Sub", X, scaling.shift)


def _embedded(graph: _Graph, X: str, embedding: Embedding, width: int) -> str:
    levels, weights, parts = embedding.levels, embedding.weights.astype(float), []
    numbers, first_level = width - len(levels), len(weights) - levels.sum()
    if isinstance(embedding, Curves) and first_level:
        column, knots, bend, constant = embedding.hinges()
        hinges = graph("Max", graph("Gather", X, column, axis=1), knots)
        parts.append(graph("Gemm", hinges, bend, constant))
    elif first_level:
        parts.append(
            graph("MatMul", graph("Gather", X, np.arange(numbers), axis=1), weights[:numbers])
        )
    if len(levels):
        table, starts = padded_table(weights[first_level:], levels)
        codes = graph("Add", graph("Gather", X, np.arange(numbers, width), axis=1), starts)
        rows = graph("Gather", table, graph("Cast", codes, to=TensorProto.INT64))
        parts.append(graph("ReduceSum", rows, [1], keepdims=0))
    return graph("Add", *parts) if parts[1:] else parts[0]


def _single_is_enough(network: Network, centres: Array) -> bool:
    """Whether float32 keeps probabilities to 5e-5 at the supports, where it rounds worst."""
    if network.decision.classes is None:
        return False
    some, scores = centres[:1000], []
    for dtype in (np.float32, np.float64):
        K = Gaussian()(some.astype(dtype), centres.astype(dtype))
        scores.append(K @ network.alpha.astype(dtype))
    return bool(np.abs(scores[0] - scores[1]).max() * network.decision.logit_scale < 2e-4)
