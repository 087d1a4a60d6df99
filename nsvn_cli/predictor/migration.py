"""Reading the document of a model file of format 1 as one of today's."""

from typing import Any


def from_format_1(old: dict[str, Any]) -> dict[str, Any]:
    name, state, weights = old["kernel"]["name"], old["kernel"]["state"], dict(old["network"])
    embedding: dict[str, Any] = {"name": "identity", "state": {}}
    if name == "metric":  # it was one kernel, with its supports not embedded unless they were free
        own = {"axes": state["projection"], "gain": state["gain"], "scale": state.get("scale", 1.0)}
        if not state.get("free"):
            matrix = own["axes"] * (own["scale"] * own["gain"])[:, None]
            weights["supports"] = weights["supports"] @ matrix
        embedding, name, state = {"name": "metric", "state": own}, "gaussian", {}
    elif name is not None:
        state.pop("width", None)
        state = {"b1": 0.0} | state if name == "mlp" else state
    if (scaling := old["scaling"]) is not None:
        scaling["heavy_tailed"] = scaling.pop("tamed")
    return old | {
        "scaling": scaling and {"name": "scaling", "state": scaling},
        "embedding": embedding,
        "kernel": {"name": name, "state": state},
        "logit_scale": weights.pop("odds"),
        "weights": weights,
    }
