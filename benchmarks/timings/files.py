"""The readers, beside the library call that a user would otherwise make."""

from functools import partial
from pathlib import Path

import pandas as pd
from scipy.io.arff import loadarff
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from nsvn_cli.tables.load import read_dataset
from nsvn_cli.tables.raw import ReadOptions
from timings.measure import beside, seconds, table


def write_arff(frame, path):
    kinds = dict.fromkeys(frame.select_dtypes("number"), "numeric")
    kinds |= {
        name: "{" + ",".join(frame[name].unique()) + "}" for name in frame if name not in kinds
    }
    head = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    Path(path).write_text(
        f"@relation r\n{head}@data\n" + frame.to_csv(index=False, header=False, na_rep="?")
    )


def write_libsvm(frame, path):
    dump_svmlight_file(frame.select_dtypes("number").fillna(0), frame.label == "yes", path)


def text(**options):
    return partial(pd.DataFrame.to_csv, index=False, na_rep="NA" * ("sep" in options), **options)


SIZES = (1000, 100_000)
# file name: (how to write it, the peer, its name, the sizes)
FORMATS = {
    "clean.csv": (text(), pd.read_csv, "`read_csv`", (*SIZES, 1_000_000)),
    "clean.csv.gz": (text(), pd.read_csv, "`read_csv`", SIZES),
    "decimal-commas.csv": (
        text(sep=";", decimal=","),
        partial(pd.read_csv, sep=";", decimal=","),
        "`read_csv`",
        SIZES,
    ),
    "spaces.txt": (text(sep=" "), partial(pd.read_csv, sep=r"\s+"), "`read_csv`", SIZES),
    "table.parquet": (pd.DataFrame.to_parquet, pd.read_parquet, "`read_parquet`", SIZES),
    "book.xlsx": (
        partial(pd.DataFrame.to_excel, index=False),
        pd.read_excel,
        "`read_excel`",
        (1000, 30_000),
    ),
    "weka.arff": (write_arff, loadarff, "SciPy's `loadarff`", SIZES),
    "sparse.libsvm": (write_libsvm, load_svmlight_file, "`load_svmlight_file`", SIZES),
}


def readers():
    yield "file", "rows", "peer", "ours", "theirs", "faster"
    for name, (write, peer, title, sizes) in FORMATS.items():
        for rows in sizes:
            write(table(rows), name)
            ours = seconds(
                partial(read_dataset, Path(name), ReadOptions()), 3 if rows > 1000 else 0.5
            )
            yield (
                name,
                f"{rows:,}",
                title,
                *beside(ours, seconds(partial(peer, name), 3 if rows > 1000 else 0.5)),
            )
