"""One table gives the same matrix and the same predictions, however it is saved or handed over."""

import gzip
import io
import lzma
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from nsvn_cli import NSVNClassifier, load_model, save_model
from nsvn_cli.tables import arrow, cells
from nsvn_cli.tables.columns import Date, Number
from nsvn_cli.tables.encoder import Encoder
from nsvn_cli.tables.load import read_dataset
from nsvn_cli.tables.raw import ReadOptions
from nsvn_cli.tables.readers import formats, text

pytestmark = pytest.mark.filterwarnings("ignore::nsvn_cli.errors.NSVNWarning")


def made_up(seed, n=90):
    rng = np.random.default_rng(seed)
    words = rng.choice(["café", 'say "hi"', "a, b", "two\nlines", "x;y", "5 kg", "o'k"], 3, False)
    start = np.datetime64("2021-03-01T00:00:00")
    table = pd.DataFrame({
        "amount": rng.normal(0, 10.0 ** rng.integers(0, 5), n).round(rng.integers(1, 5)),
        "count": rng.integers(0, 5000, n),
        "kind": rng.choice(words, n),
        "cover": rng.choice(["None", "Basic", "Full"], n),
        "active": rng.random(n) < 0.5,
        "day": start + rng.integers(0, 800, n) * np.timedelta64(1, "D"),
        "moment": start + rng.integers(0, 10**7, n) * np.timedelta64(1, "s"),
    })  # fmt: skip
    label = np.where((table.amount > 0) == table.active, "yes", "no")
    for name in ("amount", "count", "kind", "day"):
        table[name] = table[name].mask(rng.random(n) < 0.1)
    return table.assign(label=label)


def saved(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def as_csv(table, encoding="utf-8", **options):
    return table.to_csv(index=False, **options).encode(encoding)


def as_zip(table):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/._t.csv", "junk")
        archive.writestr("t.csv", as_csv(table))
    return stream.getvalue()


def as_arff(table):
    def cell(value):
        quoted = str(value).replace("'", "\\'").replace("\n", "\\n")
        return "?" if pd.isna(value) else quoted if isinstance(value, float) else f"'{quoted}'"

    kinds = dict.fromkeys(table, "string") | {"amount": "real", "count": "integer"}
    kinds |= dict.fromkeys(("day", "moment"), "date 'yyyy-MM-dd HH:mm:ss'")
    lines = ["@relation r", *(f"@attribute {name} {kinds[name]} % why" for name in table), "@data"]
    return "\n".join([*lines, *("\t".join(map(cell, row)) for row in table.values)]).encode()


def through_pandas(table):
    return pd.read_csv(io.BytesIO(as_csv(table)))


FILES = {
    "csv": as_csv,
    "german": lambda t: as_csv(t, "cp1252", sep=";", decimal=",", date_format="%d.%m.%Y %H:%M:%S"),
    "american": lambda t: as_csv(t, date_format="%m/%d/%y %I:%M:%S %p", lineterminator="\r\n"),
    "month names": lambda t: as_csv(t, "utf-16", sep="\t", date_format="%a, %d %b %Y %H:%M:%S GMT"),
    "from R": lambda t: as_csv(t.assign(active=t.active.astype(str).str.upper()), na_rep="NA"),
    "gzip": lambda t: gzip.compress(as_csv(t)),
    "xz": lambda t: lzma.compress(as_csv(t)),
    "zip": as_zip,
    "xlsx": lambda t: saved(lambda stream: t.to_excel(stream, index=False)),
    "parquet": lambda t: t.astype({"kind": "category"}).rename_axis("n").to_parquet(index=True),
    "feather": lambda t: saved(t.to_feather),
    "json lines": lambda t: t.to_json(orient="records", lines=True, date_format="iso").encode(),
    "json": lambda t: t.to_json(orient="records", date_format="iso").encode(),
    "arff": as_arff,
}  # fmt: skip
FRAMES = {
    "pandas": lambda t: t,
    "nullable": lambda t: t.convert_dtypes(),
    "arrow-backed": lambda t: t.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda t: t.astype(object),
    "categorical": lambda t: t.astype({"kind": "category", "cover": "category"}),
    "zoned": lambda t: t.assign(moment=t.moment.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
    "polars": pl.from_pandas,
}


def matrix(content):
    dataset = read_dataset(content, ReadOptions())
    return np.column_stack([Encoder.learn(dataset.table, False, 90)(dataset.table), dataset.y])


@pytest.mark.parametrize("seed", range(4))
def test_every_format_and_block_size_gives_the_same_matrix(seed, monkeypatch):
    table = made_up(seed)
    expected = matrix(as_csv(table))
    assert expected.shape == (90, 4 + 3 + 4 + 3 + 2 + 2 * 4 + 1)
    monkeypatch.setattr(formats, "FIRST_BYTES", 2000)
    for name, write in FILES.items():
        monkeypatch.setattr(text, "BLOCK", 2 * np.random.default_rng(len(name)).integers(20, 900))
        np.testing.assert_array_equal(matrix(write(table)), expected, name)


@pytest.mark.parametrize("seed", range(3))
def test_a_model_predicts_each_row_the_same_through_every_interface(seed, nsvn, monkeypatch):
    Path("t").write_bytes(list(FILES.values())[seed](made_up(seed)))
    nsvn("train", "t", "--set", "m=6", "--set", "supports=random", "--set", "learn=weights")
    model, new = (
        load_model("t.nsvn"),
        made_up(seed).drop(columns="label")[::-1].reset_index(drop=True),
    )
    new.loc[5, ["amount", "count", "kind", "day"]] = None
    expected = model.predict_proba(new)[:, 1]
    assert len(set(expected)) == 90

    monkeypatch.setattr(formats, "FIRST_BYTES", 2000)
    monkeypatch.setattr(text, "BLOCK", 300)
    for name, write in (FILES | {"pandas' own": lambda t: as_csv(through_pandas(t))}).items():
        printed = nsvn("predict", "t.nsvn", "-", "--proba", input=write(new)).stdout
        found = pd.read_csv(io.StringIO(printed)).proba_yes
        np.testing.assert_allclose(found, expected, atol=1e-8, err_msg=name)
    others = {"read": through_pandas, "array": pd.DataFrame.to_numpy}
    others |= {form: lambda t, form=form: t.to_dict(form) for form in ("list", "records")}
    for name, make in (FRAMES | others).items():
        np.testing.assert_allclose(model.predict_proba(make(new))[:, 1], expected, err_msg=name)
    typed = FILES["german" if seed == 1 else "csv"](new)  # one row shows no decimal mark of its own
    options = {"sep": ";", "encoding": "cp1252"} if seed == 1 else {}
    for rows in (new, through_pandas(new), pd.read_csv(io.BytesIO(typed), dtype=str, **options)):
        alone = [model.predict_proba(row)[0, 1] for row in rows.to_dict("records")]
        np.testing.assert_allclose(alone, expected)


@pytest.mark.parametrize("make", FRAMES.values(), ids=FRAMES)
def test_fitting_a_frame_equals_training_on_its_file(make, nsvn):
    table = made_up(0)
    Path("t.csv").write_bytes(as_csv(table))
    nsvn("train", "t.csv", "--set", "m=4", "--set", "supports=random", "--test", "t.csv")
    X = make(table.drop(columns="label"))
    model = NSVNClassifier(4, supports="random", random_state=0).fit(X, table.label)
    save_model(model, "frame.nsvn")
    assert model.support_vectors_.shape == (4, 7)
    np.testing.assert_array_equal(model.predict_proba(X), load_model("t.nsvn").predict_proba(table))
    ours, theirs = (nsvn("predict", name, "t.csv", "--proba") for name in ("frame.nsvn", "t.nsvn"))
    assert (ours.stdout, ours.stderr) == (theirs.stdout, theirs.stderr)


def test_libsvm_is_the_same_table_of_numbers():
    X = np.random.default_rng(0).normal(size=(40, 3)).round(2) * (
        np.arange(120).reshape(40, 3) % 4 > 0
    )
    sparse = [
        f"{i % 2} " + " ".join(f"{j}:{x}" for j, x in enumerate(row, 1) if x)
        for i, row in enumerate(X)
    ]
    dense = [",".join(map(str, [*row, i % 2])) for i, row in enumerate(X)]
    np.testing.assert_array_equal(*(matrix("\n".join(lines).encode()) for lines in (sparse, dense)))


@pytest.mark.parametrize(
    "column",
    [Number("x", ("-999", "none!"), decimal=mark) for mark in (None, ".", ",")]
    + [Date("x", ("1900-01-01",))],
    ids=repr,
)
def test_the_short_cut_agrees_with_the_cell_by_cell_path(column):
    pieces = [
        *"0159+-.,e ",
        "",
        "NA",
        "nan",
        "inf",
        "-999",
        "none!",
        "2024-02-29",
        "1900-01-01",
        "T10:30",
        ":59",
    ]
    rng, taken = np.random.default_rng(0), 0
    for _ in range(1500):
        cell = "".join(rng.choice(pieces, rng.integers(1, 4)))
        raw = arrow.pa.chunked_array([[cell]])
        if (quick := column.read_plain(raw)) is not None:
            taken += 1
            with warnings.catch_warnings(action="error"):
                np.testing.assert_array_equal(quick, [column.value(cells.scalar(cell))], repr(cell))
    assert taken > 40
