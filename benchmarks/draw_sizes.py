"""The README's plot of loss against bytes.

python benchmarks/draw_sizes.py results/benchmark-sizes docs/sizes.svg
"""

import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean

from matplotlib.figure import Figure
from tables import excess

from nsvn_cli.report.figures import COLOURS, rendered
from nsvn_cli.report.summary import View, summarize
from nsvn_cli.runner.results.folder import read_results

TITLES = {"nsvn": "nsvn's default", "lightgbm": "LightGBM", "mlp": "MLP"}


def figure():
    found = {name: defaultdict(list) for name in TITLES}
    for row in summarize(read_results(Path(sys.argv[1])), View()).rows:
        if size := row.method["params"].get("max_bytes"):
            found[row.method["name"].partition("-")[0]][size // 1000].append(excess(row))
    axes = Figure((6, 3), layout="constrained").add_subplot()
    for (name, sizes), colour, marker in zip(found.items(), COLOURS, "osD"):
        means = list(map(mean, sizes.values()))
        axes.plot(list(sizes), means, color=colour, marker=marker, label=TITLES[name])
    axes.axhline(0, color="0.4", linestyle="--", linewidth=1, label="LightGBM with no limit")
    axes.set(xscale="log", xlabel="limit on the size, kB", ylabel="mean excess loss, %")
    axes.set_xticks(list(found["nsvn"]), map(str, found["nsvn"]))
    axes.minorticks_off()
    axes.legend(frameon=False, loc="upper right", ncols=2)
    return axes.figure


if __name__ == "__main__":
    out = Path(sys.argv[2])
    out.write_bytes(rendered(figure, out.suffix[1:]))
