"""The tables of docs/benchmark.md, from a benchmark experiment's results.

python benchmarks/headline.py results/benchmark
"""

import json
import subprocess
import sys
from statistics import geometric_mean, mean, median

from tabulate import tabulate


def score(row):
    value = row[f"test_{row['metric']}"]["mean"]
    return 100 * value if row["metric"] == "error" else value


def cell(row):
    if row is None or row["status"] != "ok":
        return row["status"] if row else ""
    shown = f"{score(row):.2f}" if row["metric"] == "error" else f"{score(row):.4g}"
    return shown + (f" @ {row['n_support']['median']:,}" if row["n_support"] else "")


def main(folder):
    command = [sys.executable, "-m", "nsvn_cli", "report", folder, "--format", "json", "--times"]
    datasets = {}
    for row in json.loads(subprocess.check_output(command))["rows"]:
        datasets.setdefault(row["dataset"], {})[row["method"]] = row
    methods = list(dict.fromkeys(name for rows in datasets.values() for name in rows))
    shown = [name for name in methods if name != "sklearn-svc"]
    table = [[name, *(cell(rows.get(m)) for m in shown)] for name, rows in datasets.items()]
    print(tabulate(table, ["dataset", *shown], "github", disable_numparse=True), end="\n\n")

    table = []
    for name, rows in datasets.items():
        svm, ours = rows[methods[0]], rows["nsvn"]
        gap = score(ours) - score(svm)
        slower = [svm, *([rows["sklearn-svc"]] if "sklearn-svc" in rows else [])]
        table.append(
            [
                name,
                gap if ours["metric"] == "error" else 100 * gap / score(svm),
                svm["n_support"]["median"] / max(ours["n_support"]["median"], 1),
                svm["fit_seconds"],
                ours["fit_seconds"],
                svm["fit_seconds"] / ours["fit_seconds"],
                *(r["predict_seconds_per_row"] / ours["predict_seconds_per_row"] for r in slower),
            ]
        )
    _, gaps, fewer, _, _, *speeds = zip(*table)
    table.append(
        ["**overall**", mean(gaps), median(fewer), None, None, *map(geometric_mean, speeds)]
    )
    headers = ["dataset", "gap", "× fewer", "SVM fit s", "our fit s", "× fit", "× predict"]
    headers += ["× predict, scikit-learn"]
    formats = ["", "+.2f", ".1f", ".2f", ".2f", ".1f", ".0f", ".0f"]
    print(tabulate(table, headers[: len(table[0])], "github", floatfmt=formats))


if __name__ == "__main__":
    main(sys.argv[1])
