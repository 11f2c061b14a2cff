"""What a workbook, Parquet or ARFF stores with a type stands as it is."""

from datetime import datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from adanb import InputError, read_table
from adanb.io.limits import LIMITS
from adanb.io.reading import read_dataset

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def workbook(tmp_path):
    def save(rows, change=lambda sheet: None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        change(book.active)
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return save


def test_a_workbooks_numbers_dates_and_durations(workbook):
    path = workbook(
        [
            ["x", "mixed", "commas", "day", "took", "y"],
            [1.234, 1.234, "0,5", datetime(1970, 1, 2, 12), timedelta(hours=36), "a"],
            [2.125, "2,5", "7,1", datetime(9999, 12, 31), timedelta(hours=6), "b"],
            [7, "n/a", "3", None, None, "b"],
        ]
    )
    np.testing.assert_array_equal(
        read_table(path, "y")[0],
        [
            [1.234, 1.234, 0.5, 1.5, 1.5],
            [2.125, 2.5, 7.1, 2932896, 0.25],
            [7, np.nan, 3, np.nan, np.nan],
        ],
    )


def test_merged_cells_fill_their_rows(workbook):
    def merge(sheet):
        for cells in ("B1:D1", "B3:B4", "B5:B6", "B7:D7"):
            sheet.merge_cells(cells)

    rows = [["Sales"], ["region", "x", "y"], ["N", 1, "a"], [None, 2, "b"], ["S", 3, "a"]]
    rows += [[None, 4, "b"], ["A footnote"]]
    features, _ = read_table(workbook([[None, *row] for row in rows], merge), "y")
    assert features["region"].tolist() == ["N", "N", "S", "S"]


@pytest.mark.parametrize("cell", ["Z1048576", "XFD300"])
def test_a_far_cell_is_named_before_its_sheet_is_loaded(workbook, cell):
    rows = [["x", "y"], *([row % 5, row % 2] for row in range(300))]
    with pytest.raises(InputError, match=f"cell {cell} lies far from the others"):
        read_table(workbook(rows, lambda sheet: sheet.__setitem__(cell, "x")), "y")

    def elsewhere(sheet):
        sheet.parent.create_sheet("Scratch")[cell] = "x"
        sheet[cell].number_format = "0.0"  # formatted, but empty

    assert len(read_table(workbook(rows, elsewhere), "y", sheet="Sheet")[1]) == 300


@pytest.mark.parametrize("unit", ["s", "us", "ns"])
def test_parquets_times_are_days_in_any_unit(tmp_path, unit):
    took = pd.to_timedelta([6, 36], "h").as_unit(unit)
    day = (pd.Timestamp(0, tz="UTC").as_unit(unit) + took).tz_convert("Asia/Tokyo")
    pd.DataFrame({"took": took, "day": day, "y": [0, 1]}).to_parquet(tmp_path / "a.parquet")
    features, _ = read_table(tmp_path / "a.parquet", "y")
    assert features.to_dict("list") == {"took": [0.25, 1.5], "day": [0.25, 1.5]}


@pytest.mark.parametrize(
    ("cell", "options"),
    [
        ("x" * 1000, {}),
        (["x" * 1000], {}),
        ({"a": "x" * 1000}, {}),
        ([0] * 200, {}),
        ("x" * 1000, {"use_dictionary": False, "column_encoding": {"x": "DELTA_BYTE_ARRAY"}}),
    ],
    ids=["text", "list", "record", "numbers", "delta"],
)
def test_parquets_repeated_values_count_towards_the_limit(tmp_path, monkeypatch, cell, options):
    table = pa.table({"x": [cell] * 1000, "z": [1.5] * 1000, "y": [0, 1] * 500})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet", **options)
    assert len(read_table(tmp_path / "a.parquet", "y")[1]) == 1000
    monkeypatch.setitem(LIMITS, "bytes unpacked", 500_000)
    with pytest.raises(InputError, match="limit of 500,000 bytes unpacked"):
        read_table(tmp_path / "a.parquet", "y")


def test_sparse_formats_count_the_cells_that_they_leave_out(saved, monkeypatch):
    monkeypatch.setitem(LIMITS, "bytes unpacked", 50_000)
    records = "".join(f'{{"a{row}": 1}}\n' for row in range(100))
    attributes = "".join(f"@attribute a{row} real\n" for row in range(100))
    sparse = f"@relation r\n{attributes}@data\n" + "{}\n" * 100
    for path in (saved(records, "a.jsonl"), saved(sparse, "a.arff")):
        with pytest.raises(InputError, match="limit of 50,000 bytes unpacked"):
            read_table(path, -1)


def test_arff_dense_sparse_and_quoted(saved):
    text = (
        "% about\n@RELATION r\n@attribute 'a b' integer\n@attribute grade {1,2}\n"
        "@attribute\tday date 'yyyy-MM-dd'\n@attribute class {'no, never',yes}\n@data\n"
        "1.5,2,1970-01-03,'no, never'\n% a comment\n{2 1970-01-02,3 yes}\n?,1,?,yes\n"
    )
    dataset = read_dataset(saved(text, "a.arff"), -1)
    assert dataset.features["a b"].fillna(-1).tolist() == [1.5, 0, -1]
    assert dataset.features["grade"].tolist() == ["2", "1", "1"]
    assert dataset.features["day"].fillna(-1).tolist() == [2, 1, -1]
    assert dataset.labels.tolist() == ["no, never", "yes", "yes"]
    assert dataset.row_numbers.tolist() == [8, 10, 11]


def arff(kind, *rows, classes="a,b"):
    return "\n".join(
        ["@relation r", f"@attribute x {kind}", f"@attribute y {{{classes}}}", "@data", *rows]
    )


@pytest.mark.parametrize(
    ("kind", "rows", "expected"),
    [
        ("numeric", ["1\ta", "2 b"], [1, 2]),
        ("numeric", ["1,a,{5}", "{0 2, 1 b}, {0.5}"], [1, 2]),
        ("numeric % a note", ["1,a % a note, too", "2,b,"], [1, 2]),
        ("integer [0,9]", ["1, a", "2, b"], [1, 2]),
        ('date "yy-MM-dd"', ["70-01-15,a", "70-03-04,b"], [14, 62]),
        ("date \"d MMM yyyy'T'HH:mm\"", ["'2 Jan 1970T12:00',a", '"3 Jan 1970T00:00",b'], [1.5, 2]),
        ("date", ["1970-01-02T12:00:00,a", "1970-01-03T00:00:00,b"], [1.5, 2]),
        ("string", ["007,a", r"'it\'s 5%',b"], ["007", "it's 5%"]),
        ("{NA,'?'}", ["NA,a", "'?',b"], ["NA", "?"]),
        ("{New York, Rome}", ["New York,a", "Rome,b"], ["New York", "Rome"]),
    ],
)
def test_arff_as_declared(saved, kind, rows, expected):
    features, labels = read_table(saved(arff(kind, *rows), "a.arff"), "y")
    assert (features["x"].tolist(), labels.tolist()) == (expected, ["a", "b"])


def test_only_a_bare_question_mark_is_missing_in_arff(saved):
    text = arff("real", "1,a", "2,null", "3,?", classes="null,a")
    assert read_table(saved(text, "a.arff"), "y")[1].tolist() == ["a", "null"]


def test_keel(saved):
    text = arff("real [0.0, 9.0]", "0.5, a", "<null>, b").replace("@data", "@inputs x\n@data")
    assert read_table(saved(text, "a.dat"), "y")[0]["x"].fillna(0).tolist() == [0.5, 0]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("'15%',b", "'15%' in row 6 does not fit the declaration of 'x'"),
        ("'5%'", "row 6 has 1 cell for 2 attributes"),
        ("{7 a}", "row 6 is not pairs"),
    ],
)
def test_a_bad_arff_row_is_named(saved, row, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(arff("{'5%'}", "'5%',a", row), "a.arff"), "y")
