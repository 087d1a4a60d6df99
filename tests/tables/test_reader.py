import gzip
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from nsvn_cli import NSVNError
from nsvn_cli.tables import limits
from nsvn_cli.tables.load import read_dataset, read_like
from nsvn_cli.tables.raw import ReadOptions
from nsvn_cli.tables.readers import formats, text

CLEAN = (
    "size,town,weight,label\n1.5,Zürich,1200,yes\n-2.25,Oslo,,no\n3,Oslo,950,yes\n4,Zürich,7,no\n"
)
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def read(content, **options):
    return read_dataset(
        content.encode() if isinstance(content, str) else content, ReadOptions(**options)
    )


def column(dataset, name):
    """Its numbers, or its categories as text."""
    own = dataset.table.columns[j := dataset.table.names.index(name)]
    values = dataset.table.values[:, j]
    return [own.values[int(code)] for code in values] if own.kind == "category" else values


def labels_of(dataset):
    return [dataset.classes[code] for code in dataset.y]


def assert_is_the_clean_table(dataset):
    assert dataset.table.names == ["size", "town", "weight"]
    np.testing.assert_array_equal(column(dataset, "size"), [1.5, -2.25, 3, 4])
    np.testing.assert_array_equal(column(dataset, "weight"), [1200, np.nan, 950, 7])
    assert column(dataset, "town") == ["Zürich", "Oslo", "Oslo", "Zürich"]
    assert labels_of(dataset) == ["yes", "no", "yes", "no"]


SAVED = {
    "clean": CLEAN,
    "no last line end": CLEAN.rstrip(),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "cp1252": CLEAN.encode("cp1252"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "decimal commas": SEMICOLONS,
    "grouped with points": SEMICOLONS.replace("1200", "1.200"),
    "grouped with commas": CLEAN.replace("1200", '"1,200"'),
    "currency": CLEAN.replace("1200", '"$1,200.00"').replace("950", "$950.00"),
    "sep line": "sep=;\n" + SEMICOLONS,
    "title": "Sales, by town\n\n" + CLEAN,
    "padded title": "Sales 2026,,,\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("yes\n", "yes\n\n,,,\n  \n"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "spaces before quotes": CLEAN.replace(",Oslo", ', "Oslo"'),
    "every row ends in a comma": CLEAN.replace("\n", ",\n"),
    "data rows end in a comma": CLEAN.replace("\n", ",\n").replace("label,", "label"),
    "aligned": CLEAN.replace(",,", ",?,").replace(",", "    "),
    "n/a": CLEAN.replace(",,", ",n/a,"),
    "real minus": CLEAN.replace("-", "−"),
    "accounting": CLEAN.replace("-2.25", "(2.25)"),
    "c4.5": "| a comment\n" + CLEAN.replace("\n", ".\n"),
    "arff": "% hello\n@RELATION r\n@attribute 'size' real\n@attribute town {Oslo, 'Zürich'}\n"
    "@attribute\tweight integer [0, 2000]\n@attribute label {no,yes}\n@data\n"
    "1.5,'Zürich',1200,yes\n{0 -2.25, 2 ?}\n3,Oslo,950,yes\n4,Zürich,7,no\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_is_the_clean_table(content):
    assert_is_the_clean_table(read(content))


def test_parquet_and_workbooks():
    Path("t.csv").write_text(CLEAN, "utf-8")
    frame = pd.read_csv("t.csv").set_axis([7, 3, 9, 1])
    frame.to_parquet("t.parquet")
    frame.to_excel("t.xlsx", index=False, startrow=2, startcol=1)
    for name in ("t.parquet", "t.xlsx"):
        assert_is_the_clean_table(read_dataset(Path(name), ReadOptions()))
    book = openpyxl.load_workbook("t.xlsx")
    book.copy_worksheet(book.active)
    book.save("t.xlsx")
    with pytest.raises(NSVNError, match="Set 'sheet'"):
        read_dataset(Path("t.xlsx"), ReadOptions())
    assert_is_the_clean_table(read_dataset(Path("t.xlsx"), ReadOptions(sheet="Sheet1")))


def test_blocks_can_end_anywhere(monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 101)
    monkeypatch.setattr(formats, "FIRST_BYTES", 500)
    rows = [f'{i},"two\nlines, {i % 2}",{"é" if i > 150 else "e"}\r\n' for i in range(200)]
    for encoding in ("utf-8", "cp1252"):
        dataset = read(("x,note,label\n" + "".join(rows)).encode(encoding))
        assert dataset.table.values[:, 0].tolist() == list(range(200))
        assert column(dataset, "note") == ["two\nlines, 0", "two\nlines, 1"] * 100
        assert dataset.classes == ["e", "é"]


@pytest.mark.parametrize(("late", "value"), [("$1.5", 1.5), (" n/a", np.nan), ("7 kg", None)])
def test_a_late_cell_that_is_not_plain(monkeypatch, late, value):
    monkeypatch.setattr(text, "BLOCK", 2000)
    content = "x,y\n" + "".join(f"{i / 7},0{i % 2}\n" + "\n" * (i > 150) for i in range(500))
    content += f"{late},01\n"
    if value is None:
        with pytest.raises(NSVNError, match="data row 501: '7 kg'"):
            read(content)
        return
    dataset = read(content)
    np.testing.assert_array_equal(dataset.table.values[:, 0], [*np.arange(500) / 7, value])
    assert dataset.classes == ["00", "01"]


def test_labels_stay_as_typed():
    labels = ["NA", "None", "01", "1", "1.0", "True", "Inc."]
    dataset = read("x,y\n" + "".join(f"{i},{label}\n" for i, label in enumerate(labels * 3)))
    assert labels_of(dataset) == labels * 3


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("1,2,a\n3,4,b\n5,6,a\n", ["1", "2", "3"], 3),
        ("red,round,a\nred,flat,b\nblue,flat,a\n", ["1", "2", "3"], 3),
        ("colour,shape,kind\nred,flat,b\nblue,flat,a\n", ["colour", "shape", "kind"], 2),
        ("2019,2020,2021,y\n1,5,3,0\n2,7,4,1\n", ["2019", "2020", "2021", "y"], 2),
        ("x,y\nr1,0.5,a\nr2,0.7,b\n", ["column 1", "x", "y"], 2),
    ],
)
def test_the_header_is_found_or_its_absence(content, names, rows):
    dataset = read(content)
    assert (dataset.schema.names, len(dataset)) == (names, rows)


MANY = "".join(f"{i},{i % 2}\n" for i in range(30))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"w,y\n{MANY}12 kg,1\n", r"column 'w', data row 31: '12 kg' is not a number.*columns\.w"),
        ("w,y\n" + MANY.replace(",", " kg,"), "'0 kg' is not a number"),
        (f"w,y\n{MANY}inf,1\n", "row 31: 'inf' is infinite"),
        (f"w,y\n{MANY}1 2,1\n", "'1 2' is not a number"),
        ('w,y\n"1,234",a\n"2,345",b\n', "two ways.*'decimal'"),
        ("w;y\n1.234;a\n950;b\n", "two ways.*'decimal'"),
        ("w;y\n1.5;a\n2,5;b\n3,5;a\n", "not a number with the decimal mark"),
        (f"w,y\n{MANY}1,2,3\n", "line 32 has 3 cells"),
        (f'w,y\n1,"a\n{MANY}', "never closed"),
        ("a,a,y\n1,2,3\n", "two columns are named 'a'"),
        ("5,oops,7,1\n1,2,3,0\n4,5,6,1\n", "header or data.*'header'"),
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a\n1\n2\n", "only one column"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\x81", "not text|binary"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        ("1 1:0.5\n-1 2:x\n1 1:2\n", "line 2 is not 'label index:value"),
        ("1 " + " ".join(f"{j}:1" for j in range(20_002)), "20,000 columns"),
        ("x,y\n" + "".join(f"{i},c{i}\n" for i in range(1100)), "1,000 classes"),
    ],
    ids=range(19),
)
def test_bad_input_is_named(content, message):
    with pytest.raises(NSVNError, match=message):
        read(content)


def test_options_settle_what_is_ambiguous():
    assert read('w,y\n"1,234",a\n', decimal=",").table.values[0, 0] == 1.234
    assert read('w,y\n"1,234",a\n', decimal=".").table.values[0, 0] == 1234
    assert np.isnan(read("w,y\n-999,a\n5,b\n", missing=["-999"]).table.values[0, 0])
    declared = read(CLEAN, columns={"1": "category", "town": "ignore"}).table.columns
    assert [own.kind for own in declared] == ["category", "number"]
    assert read(CLEAN, target=2).classes == ["Oslo", "Zürich"]
    assert read(f"w,y\n{MANY}", task="regression").classes is None


def test_the_task_follows_the_target():
    def classes(values):
        return read("x,y\n" + "".join(f"{i},{v}\n" for i, v in enumerate(values))).classes

    assert classes(np.linspace(0, 1, 50)) is None
    assert classes(np.random.default_rng(0).poisson(30, 900)) is None
    assert classes(np.arange(900) % 100) == [str(i) for i in range(100)]


def test_a_decompression_bomb_is_refused(monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "decompressed bytes", 2**22)
    with pytest.raises(NSVNError, match="decompressed bytes"):
        read(gzip.compress(b"1,2\n" * 2**21))


@pytest.mark.parametrize("base", [0, 1])
def test_libsvm_keeps_its_base_and_width(base):
    a, b, c = base, base + 1, base + 2
    train = read(f"\ufeff# made up\n+1 {a}:0.5 {c}:2 # note\n-1 {b}:-1e-1\n\n-1\n")
    assert train.table.values.tolist() == [[0.5, 0, 2], [0, -0.1, 0], [0, 0, 0]]
    assert train.classes == ["-1", "+1"]
    test = read_like(f"+1 {b}:3 9:1\n".encode(), ReadOptions(), train)
    assert test.table.values.tolist() == [[0, 3, 0]]


def test_libsvm_refuses_a_change_of_base():
    with pytest.raises(NSVNError, match="start from 0"):
        read_like(b"1 0:1\n", ReadOptions(), read("1 1:1\n2 2:1\n"))


def test_a_test_files_new_labels_are_named():
    train = read(CLEAN)
    test = read_like(CLEAN.replace("7,no", "7,maybe").encode(), ReadOptions(), train)
    assert train.joined(test).notes == ("labels unseen in training: maybe",)


ROWS = [f"{i}\tok\t{'ab'[i % 2]}\n" for i in range(40)]


@pytest.mark.parametrize("block", [60, 2**20])
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({30: '30\t"great\ta\n', 35: '35\the said "no" twice\ta\n'}, "line 32 swallows"),
        ({30: '30\t"great\ta\n', 31: '31\t12"\ta\n'}, "line 32 swallows"),
        ({30: '30\tok\t"a\n', 35: '35\tok\tb"\n'}, "line 32 swallows"),
        ({30: '30\t"great\ta\n'}, "line 32 is never closed"),
        ({30: '30\tok\t"a\n'}, "line 32 is never closed"),
        ({30: '30\t"great\ta\n', 35: '35\tok\tb"\n'}, "line 32 has 2 cells.*quote"),
    ],
)
def test_a_stray_quote_never_costs_rows_in_silence(monkeypatch, block, changes, message):
    monkeypatch.setattr(text, "BLOCK", block)
    monkeypatch.setattr(formats, "FIRST_BYTES", 100)
    with pytest.raises(NSVNError, match=message):
        read("x\tnote\ty\n" + "".join((dict(enumerate(ROWS)) | changes).values()))


@pytest.mark.parametrize(
    "cell", ["line\n" * 300, "word, and\n" * 30_000, "Hi, there, you\nbye, now"]
)
@pytest.mark.parametrize("row", [0, 20])
def test_a_long_quoted_cell_is_read_wherever_it_lies(monkeypatch, cell, row):
    monkeypatch.setattr(text, "BLOCK", 2**15)
    rows = [f'{i},5" disk,{i % 2}\n' for i in range(30)]
    rows[row] = f'{row},"{cell}",0\n'
    dataset = read("x,note,y\n" + "".join(rows))
    assert column(dataset, "x").tolist() == list(range(30))
    assert column(dataset, "note")[row] == cell.strip()


def test_arff_with_row_weights_keeps_them_and_a_bad_line_is_named():
    start = "@relation r\n@attribute x real\n@attribute y {a,b}\n@data\n"
    dataset = read(start + "1,a,{2}\n{0 5,1 b}, {0.5}\n")
    assert column(dataset, "x").tolist() == [1, 5] and dataset.weights.tolist() == [2, 0.5]
    with pytest.raises(NSVNError, match=r"line 6 is not valid ARFF.*'2,c'"):
        read(start + "1,a\n2,c\n")


def test_libsvms_other_forms():
    assert read("1 1:0.5 47236:1\n0 1:2\n").table.names == ["1", "47236"]
    with pytest.raises(NSVNError, match="multi-label"):
        read("1,2 1:1 2:0\n0 1:1\n")
    with pytest.raises(NSVNError, match="precomputed kernel"):
        read("1 0:1 1:4 2:1\n0 0:2 1:1 2:3\n")
    assert read("2024-03-01 10:30\ta\n2024-03-02 11:30\tb\n").table.columns[0].kind == "date"


def test_json_rows_may_lack_keys_and_a_bad_line_is_named():
    dataset = read('{"x": 1, "y": "a"}\n\n{"y": "b", "z": 2.5}\n')
    np.testing.assert_array_equal(dataset.table.values, [[1, np.nan], [np.nan, 2.5]])
    with pytest.raises(NSVNError, match="line 2 is not JSON"):
        read('{"x": 1, "y": "a"}\n{"x": \n')


@pytest.mark.parametrize("word", ["ÄÖÜ", "€", "ÿ", "naïve café", "Š"])
def test_a_few_letters_of_windows_1252(word):
    assert column(read(f"k,y\n{word},a\n{word},b\n".encode("cp1252")), "k") == [word] * 2


def test_files_that_spell_one_label_differently_are_pooled():
    pooled = read_dataset(b"6.0000 1\n5.0000 2\n", ReadOptions(target=1), [b"6 3\n"])
    assert pooled.y.tolist() == [1, 0, 1]
