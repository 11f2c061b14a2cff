"""One table, saved in many ways, reads the same."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile

import ncompress
import pandas as pd
import pyarrow as pa
import pytest

from adanb import InputError, read_table
from adanb.io.limits import LIMITS
from adanb.io.reading import read_dataset
from adanb.io.settings import ReadSettings

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
HEADER = "age,spend,city,churn\n"
BODY = "31,12.5,Köln,Yes\n45,-3.25,New York,No\n28,,Köln,No\n52,1040.0,New York,Yes\n"
CLEAN = HEADER + BODY
FRAME = pd.DataFrame(
    {
        "age": [31, 45, 28, 52],
        "spend": [12.5, -3.25, None, 1040],
        "city": pd.Categorical(["Köln", "New York"] * 2),
    }
)
LABELS = ["Yes", "No", "No", "Yes"]
QUOTED = re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN)


def assert_clean(path, target="churn", **settings):
    features, labels = read_table(path, target, **settings)
    pd.testing.assert_frame_equal(features, FRAME)
    assert labels.tolist() == LABELS


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1040", "1.040"),
    "quoted decimal commas": QUOTED.replace(".", ","),
    "aligned": QUOTED.replace(",,", ",?,").replace(",", "   "),
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16": CLEAN.encode("utf-16"),
    "separate accent": CLEAN.replace("ö", "o\u0308", 1),
    "padding": CLEAN.replace(",", " , "),
    "padded quotes": QUOTED.replace(",", ", "),
    "empty rows": CLEAN.replace("No\n", "No\n\n  \n,,,\n"),
    "title": "Customers, by churn\n\n" + CLEAN,
    "padded title": "churn,,,\nExported,2024,,\n" + CLEAN,
    "group names": "person,money,place,outcome\n" + CLEAN,
    "units": HEADER + "years,EUR,,\n" + BODY,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "totals": CLEAN + "Total,1049.25,,2\n",
    "totals and a note": CLEAN + "Total,1049.25,,2\nMean,349.75,,0.5\nSource: sales,,,\n",
    "comments": "# made on Monday, by a script, v2\n" + CLEAN,
    "footnote": CLEAN + "\n(4 rows)\n",
    "repeated header": CLEAN.replace("28", HEADER + "28"),
    "joined files": "\ufeff" + CLEAN.replace("28", "\ufeff" + HEADER.upper() + "28"),
    "survey questions": HEADER + 'Age?,Spent?,Where?,Gone?\n"{""Id"":1}",{2},{3},{4}\n' + BODY,
    "a rule": HEADER + "---,-----,----,-----\n" + BODY,
    "one unit": HEADER + "years,,,class\n" + BODY,
    "R's write.csv": '"",' + re.sub(r"\n(\d\d)", r'\n"\1",\1', CLEAN),
    "R's write.table": re.sub(
        r'\n("\d\d")', r"\n\1 \1", QUOTED.replace(",,", ",NA,").replace(",", " ")
    ),
    "spilled cells": CLEAN.replace("\n", ",,,\n").replace("No,,,", "No,p,q,r", 1),
    "closing separators": CLEAN.replace("\n", ",\n"),
    "closing separators below the header": HEADER + BODY.replace("\n", ",\n"),
    "target in capitals": CLEAN.replace("churn", "CHURN"),
    **{marker: CLEAN.replace(",,", f",{marker},") for marker in ["?", "NA", " ", "#DIV/0!", "inf"]},
}


@pytest.mark.parametrize("form", FORMS)
def test_text_forms(saved, form):
    assert_clean(saved(FORMS[form]))


@pytest.mark.parametrize(
    "form",
    [
        *["clean", "title", "padded title", "group names", "units", "comments"],
        *["repeated header", "joined files", "survey questions", "R's write.table"],
    ],
)
def test_the_header_is_found_without_the_targets_name(saved, form):
    assert_clean(saved(FORMS[form]), -1)


@pytest.mark.parametrize(
    ("suffix", "pack"),
    [
        ("gz", gzip.compress),
        ("bz2", bz2.compress),
        ("xz", lzma.compress),
        ("Z", ncompress.compress),
        ("zst", lambda text: pa.compress(text, "zstd", asbytes=True)),
        ("zip", lambda text: zipped(**{"a.csv": text, "__MACOSX/._a.csv": "x"})),
    ],
)
def test_compression(saved, monkeypatch, suffix, pack):
    assert_clean(saved(pack(CLEAN.encode()), f"a.csv.{suffix}"))
    with pytest.raises(InputError, match="cannot open or unpack"):
        read_table(saved(CLEAN, f"a.csv.{suffix}"), "churn")
    monkeypatch.setitem(LIMITS, "bytes unpacked", 10_000)
    with pytest.raises(InputError, match="limit of 10,000 bytes unpacked"):
        read_table(saved(pack(CLEAN.encode() * 1000), f"a.csv.{suffix}"), "churn")


@pytest.mark.parametrize("lines", [True, False])
def test_json_records(tmp_path, lines):
    frame = FRAME.assign(churn=LABELS, tags=[[1], [], [2], [1]])
    frame.to_json(tmp_path / "a.json", orient="records", lines=lines)
    assert_clean(tmp_path / "a.json")


def test_json_with_inner_records_and_absent_fields(saved):
    text = '{"a": {"b": 1.234}, "y": true}\n{"y": false}\n{"y": true, "a": {"b": "2,5"}}'
    features, labels = read_table(saved(text, "a.jsonl"), "y")
    assert features["a.b"].fillna(0).tolist() == [1.234, 0, 2.5]
    assert labels.tolist() == ["True", "False", "True"]


def test_a_surveys_second_header_above_texts_alone(saved):
    text = "id,smoke,y\n,Response,Response\n101,Yes,Yes\n102,No,No\n103,Yes,No\n"
    assert read_table(saved(text), "y")[1].tolist() == ["Yes", "No", "No"]


@pytest.mark.parametrize("at", range(3))
@pytest.mark.parametrize("last", [4, 5, 17])
def test_stray_quotes_swallow_no_row(saved, at, last):
    rows = [[str(row % 7), "ab"[row % 2], "pq"[row % 2]] for row in range(20)]
    rows[3][at], rows[last][at] = '"' + rows[3][at], rows[last][at] + '"'
    with pytest.raises(InputError, match=f"quote in row 5 makes one cell of {last - 2} lines"):
        read_table(saved("\n".join(["x,z,y", *map(",".join, rows)])), "y")


def test_lines_of_prose_in_quotes_are_one_cell(saved):
    text = 'y,note\na,"Hi\nthanks, Ann"\nb,"One\ntwo, three\nfour, five\nsix, 7"\na,ok\n'
    assert len(read_table(saved(text), "y")[1]) == 3


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ('x,w,y\n"1,2",1.5,a\n3,2.5,b\n', "category"),
        ('x,w,y\n"1,2",1,a\n"1,3,4",2,b\n3,2,b\n', "category"),
        ('x,w,y\n"1,2","0,5",a\n3,2,b\n', "float64"),
        ('x,w,y\n"1,2",1,a\n"3,1",2,b\n', "float64"),
        ("x;w;y\n1,2;1;a\n3;2;b\n", "float64"),
    ],
)
def test_ticked_boxes_are_not_decimals(saved, text, kind):
    assert read_table(saved(text), "y")[0]["x"].dtype == kind


def test_what_is_left_out_is_a_warning_unless_it_was_asked_for(saved, recwarn):
    read_table(saved(CLEAN), "churn", drop=["age"], group="city")
    assert not recwarn
    with pytest.warns(UserWarning, match=r"Left out 1 row with no label \(row 6\)"):
        read_table(saved(CLEAN + "1,2,Köln,\n"), "churn")


def test_reading_leaves_the_csv_modules_limit_alone(saved):
    assert len(read_table(saved(CLEAN.replace("Köln", "x" * 200_000)), "churn")[1]) == 4
    assert csv.field_size_limit() == 131_072


@pytest.mark.parametrize("name", [None, "visit"])
def test_parquet_leaves_out_its_index_and_lists(tmp_path, name):
    frame = FRAME.assign(churn=LABELS, tags=[[1], [], [2], [1]]).set_axis([7, 3, 9, 3])
    frame.rename_axis(name).to_parquet(tmp_path / "a.parquet")
    assert_clean(tmp_path / "a.parquet")


def test_the_sheet_with_the_target_is_read(tmp_path):
    path, table = tmp_path / "a.xlsx", FRAME.assign(churn=LABELS)
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"column": table.columns, "about": "text"}).to_excel(book, sheet_name="Notes")
        table.to_excel(book, sheet_name="2023", index=False, startrow=2, startcol=1)
    assert_clean(path)
    assert read_dataset(path, "churn").row_numbers.tolist() == [4, 5, 6, 7]

    with pd.ExcelWriter(path, engine="openpyxl", mode="a") as book:
        table[:2].to_excel(book, sheet_name="2024", index=False)
    with pytest.raises(InputError, match="set `sheet` to one of '2023', '2024'"):
        read_table(path, "churn")
    assert_clean(path, sheet=2023)


def test_typed_formats_with_no_rows(tmp_path):
    FRAME[:0].to_excel(tmp_path / "a.xlsx", index=False)
    FRAME[:0].to_parquet(tmp_path / "a.parquet")
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="no rows of data"):
            read_table(path, "city")


@pytest.mark.parametrize(
    "text", [BODY, "a title\n" + BODY, BODY.replace("\n", ",\n"), "a,x,p\nb,x,q\na,y,q\nb,y,p\n"]
)
def test_a_file_with_no_header_keeps_its_first_row(saved, text):
    features, labels = read_table(saved(text), -1)
    assert len(labels) == 4
    assert features.columns[0] == "column_0"


def test_numbers_as_names(saved):
    rows = "5,0.5,1\n7,0.1,0\n6,0.7,1\n8,0.2,0\n"
    assert read_table(saved("0,1,2\n" + rows), -1)[1].tolist() == [1, 0, 1, 0]
    assert read_table(saved("2019,2020,y\n" + rows), -1)[1].tolist() == [1, 0, 1, 0]

    path = saved("2019,2020,y\n5,9,a\n7,1,b\n6,7,a\n")
    with pytest.raises(InputError, match="names or data: set `header`"):
        read_table(path, -1)
    assert list(read_table(path, -1, header=True)[0]) == ["2019", "2020"]


def test_a_name_that_is_also_a_position(saved):
    path = saved("a,b,0\n5,1.5,x\n7,2.5,y\n5,3.5,x\n")
    assert read_table(path, "0")[1].tolist() == ["x", "y", "x"]
    with pytest.raises(InputError, match="both a column's name and the position of 'a'"):
        read_table(path, 0)


def test_empty_and_repeated_names_become_distinct(saved):
    features, _ = read_table(saved("a,a,a_2,,y\n1,2,3,4,p\n5,6,7,8,q\n"), "y")
    assert features.iloc[0].to_dict() == {"a": 1, "a_2_": 2, "a_2": 3, "column_3": 4}


def test_row_numbers_are_a_spreadsheets(saved):
    text = 'Title\n\nx,note,y\n1,"two\nlines",a\n\n2,n,\n3,n,b\n \n4,n,a\n'
    dataset = read_dataset(saved(text), "y")
    assert dataset.row_numbers.tolist() == [4, 7, 9]
    assert "Left out 1 row with no label (row 6)." in dataset.summary()
    notes = read_dataset(saved(CLEAN.replace("28", ",,,\n28") + ",,,\n\n"), "churn").notes
    assert notes == ["Left out 1 row with no cell filled (row 4)."]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "it is empty"),
        ("\n \n", "a.csv", "it is empty"),
        (HEADER, "a.csv", "no rows of data"),
        (CLEAN.replace("28,", "28,1,"), "a.csv", "row 4 has 5 cells where others have 4"),
        (CLEAN + "60,1.5\n", "a.csv", "row 6 has 2 cells"),
        (CLEAN.replace("28,", "junk\n28,"), "a.csv", "row 4 has 1 cell"),
        (CLEAN.replace(",No", ',"No', 1), "a.csv", "quote in row 3 is never closed"),
        (HEADER + BODY.replace("\n", ",1\n"), "a.csv", "header has 4 names but its rows have 5"),
        (CLEAN.replace("churn", "churned"), "a.csv", "closest names are 'churned'"),
        (CLEAN.replace("city", "churn"), "a.csv", "several columns are called 'churn'"),
        (BODY, "a.csv", "no header, so give a position"),
        (CLEAN.replace(",", "~"), "a.csv", "only one column"),
        (CLEAN + "spend,age,city,churn\n" + BODY, "a.csv", "row 6 names the columns again"),
        ("+1 1:0.5 2:0\n-1 1:0.1 2:1\n", "a.txt", "LIBSVM's format"),
        ('{"a": 1}\n\n{"a": \n', "a.jsonl", "row 3 is not a JSON record"),
        ("[1, 2]", "a.json", "row 1 is not a JSON record"),
        (CLEAN, "a.xlsx", "not a readable workbook"),
        (CLEAN, "a.parquet", "not a readable Parquet"),
        (CLEAN, "a.arff", "not valid ARFF"),
        (bytes(range(256)) * 9, "a.csv", "not text"),
        (zipped(a="x", b="y"), "a.zip", "holds 2 files"),
    ],
)
def test_bad_files_get_one_line(saved, content, name, message):
    with pytest.raises(InputError, match=message) as caught:
        read_table(saved(content, name), "churn")
    assert name in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: no such file"):
        read_table(tmp_path / "absent.csv", 0)


@pytest.mark.parametrize("what", ["rows", "columns", "cells", "classes"])
def test_limits(saved, monkeypatch, what):
    monkeypatch.setitem(LIMITS, what, 1)
    with pytest.raises(InputError, match=f"limit of 1 {what}"):
        read_table(saved(CLEAN), "churn")


def test_settings(saved):
    assert_clean(saved(CLEAN.replace(",", "~").encode("cp850")), separator="~", encoding="cp850")
    assert_clean(saved("a,b,c,d\n1,2,3,4\n" + CLEAN), -1, header=3)
    with pytest.raises(InputError, match="`seperator`: the settings are types, drop"):
        read_table(saved(CLEAN), "churn", seperator=";")
    options = ReadSettings.from_options(["decimal=,", "drop=[a, 2]", "header=false"])
    assert options == ReadSettings(decimal=",", drop=["a", "2"], header=False)
    options = ReadSettings.from_options(
        ["drop=[No, 1.50]", "types={0: date, on: text}", "missing=?"]
    )
    assert (options.drop, options.missing) == (["No", "1.50"], ["?"])
    assert options.types == {"0": "date", "on": "text"}
    with pytest.raises(InputError, match="setting `drop`"):
        read_table(saved(CLEAN), "churn", drop=[False])
