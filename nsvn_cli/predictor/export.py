"""A predictor as an ONNX graph, preprocessing included.

It computes in doubles throughout: float32 would ruin timestamps, and where α is large its rounding
shows in the fourth decimal of a probability.
"""

import json
from typing import Any

import numpy as np

from nsvn_cli import __version__
from nsvn_cli.datasets.encoder import Encoder
from nsvn_cli.errors import NSVNError
from nsvn_cli.models.gaussian import Gaussian
from nsvn_cli.models.network import Network
from nsvn_cli.models.parts import kernel_name
from nsvn_cli.predictor.predictor import Predictor

try:
    from onnx import TensorProto, helper, numpy_helper
except ImportError:
    raise NSVNError('export needs the onnx package: pip install ".[onnx]"') from None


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
    if not isinstance(network.kernel, Gaussian):
        name = kernel_name(network.kernel) or type(network.kernel).__name__
        raise NSVNError(f"the {name} kernel cannot be exported: only metric and rbf can")

    scores = _scores(graph, _encoded(graph, encoder), network, encoder.width)
    tensor = helper.make_tensor_value_info
    if network.classes is None:
        graph("Reshape", scores, [-1], out="prediction")
        outputs = [tensor("prediction", TensorProto.DOUBLE, ["rows"])]
    else:
        labels = (
            network.classes.astype(object) if network.classes.dtype.kind == "U" else network.classes
        )
        if len(labels) == 2:
            scores = graph("Mul", scores, [0.0, 1.0])
        graph("Gather", labels, graph("ArgMax", scores, axis=1, keepdims=0), out="label")
        graph("Softmax", graph("Mul", scores, float(network.odds)), axis=1, out="probabilities")
        outputs = [
            tensor("label", helper.np_dtype_to_tensor_dtype(labels.dtype), ["rows"]),
            tensor("probabilities", TensorProto.DOUBLE, ["rows", len(labels)]),
        ]

    columns = {"numbers": encoder.numbers, "categories": list(encoder.categories)}
    kinds = {"numbers": TensorProto.DOUBLE, "categories": TensorProto.STRING}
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
    about: dict[str, Any] = columns | {
        "classes": [] if network.classes is None else network.classes.tolist()
    }
    helper.set_model_props(model, {name: json.dumps(value) for name, value in about.items()})
    return model.SerializeToString()


def _encoded(graph: _Graph, encoder: Encoder) -> str:
    parts = []
    if encoder.numbers:
        gaps = graph("Not", graph("Equal", "numbers", "numbers"))
        parts.append(graph("Where", gaps, encoder.fill, "numbers"))
        if len(encoder.flagged):
            parts.append(
                graph("Cast", graph("Gather", gaps, encoder.flagged, axis=1), to=TensorProto.DOUBLE)
            )
    for position, (name, values) in enumerate(encoder.categories.items()):
        codes = encoder.codes[name]
        code = graph(
            "LabelEncoder", graph("Gather", "categories", [position], axis=1), domain="ai.onnx.ml",
            keys_strings=list(codes), values_int64s=list(codes.values()), default_int64=-1,
        )  # fmt: skip
        parts.append(
            graph("Cast", graph("Equal", code, np.arange(len(values))), to=TensorProto.DOUBLE)
        )
    X = graph("Concat", *parts, axis=1)
    return (
        X
        if encoder.centre is None
        else graph("Mul", graph("Sub", X, encoder.centre), encoder.factor)
    )


def _scores(graph: _Graph, X: str, network: Network, width: int) -> str:
    assert isinstance(network.kernel, Gaussian)
    if not len(network.supports):
        return graph("Gemm", X, np.zeros((width, len(network.bias))), network.bias)
    if scaling := network.scaling:
        X = graph("Mul", graph("Sub", X, scaling.centre), scaling.factor)
        if len(scaling.tamed):  # runtimes have Asinh for floats alone, which is safe once scaled
            heavy = graph("Cast", graph("Gather", X, scaling.tamed, axis=1), to=TensorProto.FLOAT)
            heavy = graph(
                "Mul", graph("Cast", graph("Asinh", heavy), to=TensorProto.DOUBLE), scaling.height
            )
            order = np.arange(width)
            order[scaling.tamed] = width + np.arange(len(scaling.tamed))
            X = graph("Gather", graph("Concat", X, heavy, axis=1), order, axis=1)
        X = graph("Sub", X, scaling.shift)
    origin, linear, centres = network.kernel.embedding(network.supports)
    X = X if origin is None else graph("Sub", X, origin)
    Z = graph("MatMul" if linear.ndim else "Mul", X, linear)
    products = graph("Gemm", Z, centres, -np.vecdot(centres, centres), alpha=2.0, transB=1)
    K = graph("Exp", graph("Sub", products, graph("ReduceSumSquare", Z, axes=[1])))
    return graph("Gemm", K, network.alpha, network.bias)
