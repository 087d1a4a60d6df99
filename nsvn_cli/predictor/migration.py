"""Reading the document of a model file of format 1 as one of today's."""

from math import isnan
from typing import Any

import numpy as np


def from_format_1(old: dict[str, Any]) -> dict[str, Any]:
    name, state, weights = old["kernel"]["name"], old["kernel"]["state"], dict(old["network"])
    embedding: dict[str, Any] = {"name": "identity", "state": {}}
    if name == "metric":  # it was one kernel, with its supports not embedded unless they were free
        own = {"axes": state["projection"], "gain": state["gain"], "scale": state.get("scale", 1.0)}
        if not state.get("free"):
            matrix = own["axes"] * (own["scale"] * own["gain"])[:, None]
            weights["supports"] = weights["supports"] @ matrix
        own["levels"] = np.zeros(0, int)
        embedding, name, state = {"name": "metric", "state": own}, "gaussian", {"quick": False}
    elif name is not None:
        state.pop("width", None)
        state = {"b1": 0.0} | state if name == "mlp" else state
    if (scaling := old["scaling"]) is not None:
        scaling["heavy_tailed"] = scaling.pop("tamed")
        scaling["low"], scaling["high"] = np.outer(
            [-np.inf, np.inf], np.ones(len(scaling["centre"]))
        )
    return old | {
        "scaling": scaling and {"name": "scaling", "state": scaling},
        "embedding": embedding,
        "kernel": {"name": name, "state": state},
        "logit_scale": weights.pop("odds"),
        "weights": weights,
        "limits": None,
        "positive": 1,
        "threshold": None,
        "bits": {},
        "lookup": False,
        **_columns(old["encoder"], old["inputs"], old["classes"]),
    }


def _columns(
    encoder: dict[str, Any], inputs: dict[str, Any], classes: list | None
) -> dict[str, Any]:
    """Labels keep their type, and missing marks hold for numbers alone, as they did."""
    columns, flagged = [], set(encoder["flagged"].tolist())
    for j, (name, fill) in enumerate(
        zip(encoder["numbers"], encoder["fill"].tolist(), strict=True)
    ):
        column = {
            "kind": "number",
            "name": name,
            "missing": inputs["missing"],
            "flagged": j in flagged,
        }
        columns.append(column if isnan(fill) else column | {"fill": fill})
    columns += [{"kind": "category", "name": k, "values": v} for k, v in encoder["categories"]]
    position = {name: j for j, name in enumerate(inputs["columns"])}
    target = {"kind": "number", "name": inputs["target"] or "", "missing": inputs["missing"]}
    if classes is not None:
        target |= {"kind": "category", "values": list(map(str, classes)), "missing": []}
    return {
        "source": None,
        "names": inputs["columns"],
        "named": inputs["named"],
        "target": target,
        "columns": sorted(columns, key=lambda column: position[column["name"]]),
        **{key: encoder[key] for key in ("centre", "factor", "left_out")},
    }
