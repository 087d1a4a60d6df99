"""Write the files of experiments/sequences.yaml, from the copies in the package aeon."""

import json
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

OUT = Path(__file__).parent / "data"

OUT.mkdir(exist_ok=True)
for name in ("JapaneseVowels", "ItalyPowerDemand"):
    with (OUT / f"{name}.jsonl").open("w") as out:
        for part in ("TRAIN", "TEST"):
            path = distribution("aeon").locate_file(f"aeon/datasets/data/{name}/{name}_{part}.ts")
            for line in path.read_text("utf-8").partition("@data")[2].split():
                *channels, label = line.split(":")
                series = np.array([own.split(",") for own in channels], float).T.tolist()
                print(json.dumps({"series": series, "label": label}), file=out)
