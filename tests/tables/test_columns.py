"""What a column is taken to mean."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from nsvn_cli import NSVNError
from nsvn_cli.tables.columns import UNSEEN, Category, Date
from nsvn_cli.tables.load import read_dataset, read_like
from nsvn_cli.tables.raw import ReadOptions


def read(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return read_dataset(content, ReadOptions(**options))


def later(training, content, **options):
    return read_like(content.encode(), ReadOptions(**options), training).table.values[:, 0].tolist()


def with_target(labels):
    return "x,y\n" + "".join(f"{i / 7},{label}\n" for i, label in enumerate(labels))


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("t.xlsx")
    return Path("t.xlsx")


def test_a_missing_mark_matches_by_value_in_every_kind_of_column():
    table = pd.DataFrame({"x": [-999.0, 1.5, 2], "c": [7, -999, 8], "y": [0, 1, -999]})
    table["z"] = np.float32([0.1, -99.9, 3])
    for content in (table.to_csv(index=False), table.to_parquet()):
        dataset = read(content, missing=["-999", "-99.9"], columns={"c": "category"}, target="y")
        np.testing.assert_array_equal(dataset.table.values, [[np.nan, 1, 0.1], [1.5, 0, np.nan]])
        assert (dataset.table.columns[1].values, dataset.classes) == (("", "7", "8"), ["0", "1"])
    assert read(with_target([-1, 1] * 3), missing=["-1"]).classes == ["-1", "1"]


def test_na_is_a_label_unless_the_file_shows_it_to_be_a_gap():
    plain = "x,y\n1,EU\n2,NA\n3,AS\n"
    assert read(plain).classes == ["AS", "EU", "NA"]
    assert read(plain, missing=["NA"]).classes == read(plain + "NA,EU\n").classes == ["AS", "EU"]
    assert read(plain + "NA,EU\n", columns={"y": "category"}).classes == ["AS", "EU", "NA"]
    assert read(with_target([0, 1, "NA"] * 3)).notes == (
        "rows left out because they have no target: 3",
    )


def test_the_decimal_mark_is_remembered_unless_a_later_file_shows_another():
    german = read("price\tarea\ty\n2.204\t22,9\ta\n950\t7,5\tb\n")
    assert later(german, "price\tarea\ty\n9.500\t80\ta\n") == [9500]
    assert later(german, "price,area,y\n9.500,80.25,a\n") == [9.5]
    assert later(german, "price\tarea\ty\n9.500\t80\ta\n", decimal=".") == [9.5]
    assert later(read("price,y\n2.204,a\n3.100,b\n", decimal=","), "price,y\n9.500,a\n") == [9500]


def test_points_that_no_program_would_write_as_decimals_are_refused():
    assert read("x\ty\n2.204\ta\n950\tb\n").table.values[0, 0] == 2.204
    with pytest.raises(NSVNError, match=r"'2.200' can be read two ways"):
        read("x\ty\n2.200\ta\n950\tb\n")


def test_a_workbooks_typed_cells_stay_typed():
    mixed = read(workbook(["a", "b", "y"], [1.131, "0,5", 1], [2, "1.250", 0]))
    assert mixed.table.values.tolist() == [[1.131, 0.5], [2, 1250]]
    assert mixed.labels.dtype == int
    with pytest.raises(NSVNError, match=r"'9.128' can be read two ways"):
        read(workbook(["a", "y"], [570, 1], ["9.128", 0]))


def test_formulas_without_values_and_hidden_sheets():
    book = openpyxl.load_workbook(workbook(["a", "b", "y"], [1, "=A2*2", 1], [2, "=A3*2", 0]))
    book.copy_worksheet(book.active).sheet_state = "hidden"
    book.save("t.xlsx")
    assert "formulas whose values were not saved" in read(Path("t.xlsx")).left_out["b"]
    with pytest.raises(NSVNError, match="'b' is made of formulas"):
        read(Path("t.xlsx"), target="b")


@pytest.mark.parametrize(
    ("spellings", "classes"),
    [
        (["yes", "yes", "Yes", "YES", "no", "no", "No"], ["no", "yes"]),
        (["y", "y", "Y", "n", "n", "N"], ["n", "y"]),
        (["True", "True", "TRUE", "1", "False", "False", "0"], ["False", "True"]),
        (["+1", "+1", "1", "-1", "-1", "-1.0"], ["-1", "+1"]),
        (["New York", "New York", "NEW YORK", "Oslo"], ["New York", "Oslo"]),
        (["caf\u00e9", "cafe\u0301", "tea"], ["caf\u00e9", "tea"]),
        (["Le Mans", "Le\u00a0Mans", "Oslo", "Oslo.", "Ｏｓｌｏ"], ["Le Mans", "Oslo"]),
        (["a", "A", "b", "space"], ["A", "a", "b", "space"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["mW", "MW", "kWh"], ["MW", "kWh", "mW"]),
        (["T", "N", "F"], ["F", "N", "T"]),
        (["01", "1", "2"], ["01", "1", "2"]),
        (["3.1", "3.10", "3.9"], ["3.1", "3.10", "3.9"]),
    ],
)
def test_spellings_merge_unless_they_could_be_meant_apart(spellings, classes):
    assert read(with_target(spellings * 3), task="classification").classes == classes


@pytest.mark.parametrize(
    ("values", "cells", "codes"),
    [
        (("1", "2", "3"), ["1.0", 2.0, 3, "+3", "4", "yes"], [0, 1, 2, 2, UNSEEN, UNSEEN]),
        (("02134", "07030"), [2134, "7030", 7030.0], [0, 1, 1]),
        (("01", "1"), ["01", 1, "1.0"], [0, 1, UNSEEN]),
        (("False", "True"), [1, "0", "TRUE", False, "no", "WAHR", "1.0"], [1, 0, 1, 0, 0, 1, 1]),
        (("0", "1"), [True, "false"], [1, 0]),
        (("Basic", "None"), ["", "BASIC", "NA"], [1, 0, 1]),
        (("", "Basic", "None"), ["", "None", "NA", "?"], [0, 2, 0, 0]),
        (("12345678901234567890",), ["12345678901234567891"], [UNSEEN]),
    ],
)
def test_later_values_match_by_meaning(values, cells, codes):
    assert list(map(Category("c", values=values).value, cells)) == codes


def test_a_column_of_zeros_and_ones_takes_truth_values_later(nsvn):
    Path("t.csv").write_text("x,y\n" + "0,False\n1,True\n" * 20)
    nsvn("train", "t.csv")
    result = nsvn("predict", "t.nsvn", "-", input="x,y\nTRUE,1.0\nno,FALSE\n")
    assert (result.stdout, result.stderr) == (
        "prediction\nTrue\nFalse\n",
        "Error 0.00% on 2 rows\n",
    )


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["TRUE", "FALSE"], [False, True]), (["-1", "+1"], [-1, 1]), (["0.0", "1.0"], [0.0, 1.0]),
        (["01", "02"], ["01", "02"]), (["1", "x"], ["1", "x"]),
    ],
)  # fmt: skip
def test_labels_have_the_type_that_they_spell(labels, expected):
    assert repr(read(with_target(labels * 3)).labels.tolist()) == repr(expected)
    typed = pd.DataFrame({"x": [1, 2], "y": labels}).to_parquet()
    assert sorted(read(typed).labels.tolist()) == sorted(labels)


RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("values", "quantity"),
    [
        (RNG.poisson(2.5, 500), True),
        (RNG.binomial(6, 0.5, 900) + 3, True),
        (RNG.choice([13.5, 14, 14.5], 90), True),
        (RNG.integers(0, 9, 500), False),
        (np.repeat([1, 2, 3, 4, 5], [4913, 329, 28, 88, 115]), False),
        (np.repeat([1, 2, 3, 5, 6, 7], [70, 76, 17, 13, 9, 29]), False),
    ],
)
def test_a_target_is_a_quantity_where_its_values_show_one(values, quantity):
    assert (read(with_target(values)).classes is None) == quantity


def test_a_target_is_a_quantity_where_the_file_declares_one():
    start = "@relation r\n@attribute x real\n@attribute y real\n@data\n"
    assert read(start + "1,1\n2,2\n3,3\n" * 9).classes is None


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-15 14:30", "2024-03-15T14:30:00Z", "2024-03-15T16:30:00+02:00", "2024/3/15 14:30",
        "15/03/2024 14:30", "3/15/24 2:30 PM", "15.03.2024, 14:30:00", "15-Mar-24 14:30",
        "March 15th, 2024 2:30 p.m.", "Fri, 15 Mar 2024 09:30:00 -0500", "2024年3月15日 14:30",
    ],
)  # fmt: skip
def test_spellings_of_a_moment(text):
    assert Date("d").value(text) == datetime(2024, 3, 15, 14, 30, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["09:30", "23:59:59"], "date"), (["2024-01", "2024-12"], "date"),
        (["Jan 2024", "May 2025"], "date"),
        (["1.2.10", "1.3.11"], "category"), (["2011-12", "2012-13", "2013-14"], "category"),
        (["20240315", "20240316"], "number"), (["May", "June"], "category"),
    ],
)  # fmt: skip
def test_what_counts_as_a_date(cells, kind):
    assert (
        read("d,y\n" + "".join(f"{cell},a\n" for cell in cells * 2)).table.columns[0].kind == kind
    )


def test_the_order_of_day_and_month_is_never_guessed():
    unsettled, february = "d,y\n01/02/2024,a\n03/04/2024,b\n", datetime(2024, 2, 1, tzinfo=UTC)
    with pytest.raises(NSVNError, match=r"row 1: '01/02/2024' could have.*'dayfirst'"):
        read(unsettled)
    assert read(unsettled, dayfirst=True).table.values[0, 0] == february.timestamp()
    assert later(read(unsettled + "25/12/2024,a\n"), unsettled)[0] == february.timestamp()
    with pytest.raises(NSVNError, match=r"'12/25/2024' is not a date with the day first"):
        read(unsettled + "25/12/2024,a\n12/25/2024,a\n")
    with pytest.raises(NSVNError, match="'dayfirst'"):
        later(read("d,y\n2024-01-02,a\n"), unsettled)


@pytest.mark.parametrize("last", ["Total,,66,", ",13.2,66,", "Grand Total,13.2,66,"])
def test_a_row_of_totals_is_left_out_and_said(last):
    rows = "shop,x,y,z\n" + "".join(f"{i},{i / 5},{i},ab\n" for i in range(12))
    dataset = read(rows + last, target="y")
    assert dataset.y.tolist() == list(range(12)) and "totals" in dataset.notes[-1]
    assert len(read(rows + "12,2.4,66,ab", target="y")) == 13


def test_parquets_index_is_no_column_and_nested_columns_are_left_out():
    indexed = pd.DataFrame({"x": [1.5, 2], "y": ["a", "b"]}, pd.Index([9, 4], name="id"))
    assert read(indexed.to_parquet()).schema.names == ["x", "y"]
    uuids = pa.array([b"0" * 16, b"1" * 16], pa.uuid())
    pa.parquet.write_table(pa.table({"l": [[1], [2]], "u": uuids, "x": [1, 2], "y": [0, 1]}), "t")
    dataset = read(Path("t"))
    assert dataset.left_out == {"l": "holding lists, not single values"}
    assert dataset.table.columns[0].values[0].startswith("30303030-")
