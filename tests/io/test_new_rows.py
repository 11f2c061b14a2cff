"""New rows take the training file's types, however they are saved."""

import zipfile
from pathlib import Path

import pandas as pd
import pytest

from adanb import InputError
from adanb.io.reading import read_dataset, read_like
from adanb.io.settings import ReadSettings
from adanb.learning.columns.schema import Schema

TRAINING = """id,spend,share,plan,member,joined,y
1,1.5,10%,01,true,13/01/1970,a
2,2.5,20%,2b,false,14/01/1970,b
3,4.5,30%,01,true,15/01/1970,a
"""
NAMES = "spend,share,plan,member,joined\n"
EXPECTED = {"spend": 1234.5, "share": 0.25, "plan": "01", "member": "true", "joined": 31}


@pytest.fixture
def schema(saved):
    return Schema.from_json(read_dataset(saved(TRAINING, "train.csv"), "y").schema.to_json())


def only_row(path, schema, **settings):
    (row,) = read_like(path, schema, ReadSettings(**settings), labelled=False).features.iloc
    return row.to_dict()


@pytest.mark.parametrize(
    "text",
    [
        NAMES + "1234.5,25%,01,true,01/02/1970",
        NAMES + '"$1,234.50",0.25,1,TRUE,25600',
        "Joined;extra;MEMBER;plan;share;spend;y\n1970-02-01;x;True;1,0;25 %;1.234,5;",
    ],
)
def test_one_row(saved, schema, text):
    assert only_row(saved(text), schema) == EXPECTED


def test_the_schema_of_a_kept_project_opens():
    with zipfile.ZipFile(Path(__file__).parents[1] / "kept" / "project-0.1.0.zip") as project:
        texts = [project.read(name) for name in project.namelist() if name.endswith("schema.json")]
    assert texts
    for schema in map(Schema.from_json, texts):
        assert schema.target in schema.names
        assert {(c.first_year, c.span) for c in schema.columns} == {(1940, None)}


def test_typed_formats(tmp_path, schema):
    row = pd.DataFrame([EXPECTED]).assign(plan=1, member=True, joined=pd.Timestamp("1970-02-01"))
    row.to_parquet(tmp_path / "a.parquet")
    row.to_excel(tmp_path / "a.xlsx")
    assert only_row(tmp_path / "a.parquet", schema) == EXPECTED
    assert only_row(tmp_path / "a.xlsx", schema) == EXPECTED


def test_empty_cells_and_unseen_categories(saved, schema):
    rows = read_like(saved(NAMES + ",,gold,,\n"), schema, labelled=False)
    assert rows.features.iloc[0].dropna().to_dict() == {"plan": "gold"}
    assert rows.notes[1:3] == ["'share' is empty.", "'plan' has values new to the model: 'gold'."]


def test_cells_far_outside_the_training_rows(saved, schema):
    text = NAMES + "5,35%,01,true,16/01/1970\n2500,90%,01,true,1999-01-01\n"
    assert read_like(saved(text), schema, labelled=False).notes == [
        f"'{name}' has 1 cell far outside the training rows' {span}, such as {cell} in row 3."
        for name, span, cell in [
            ("spend", "1.5 to 4.5", "2,500"),
            ("share", "10% to 30%", "90%"),
            ("joined", "1970-01-13 to 1970-01-15", "1999-01-01"),
        ]
    ]


@pytest.fixture
def read_after(saved):
    """Read new cells of a column that had these training cells."""

    def read(training, new, **settings):
        rows = [f"{cell},{'ab'[row % 2]}" for row, cell in enumerate(training)]
        schema = read_dataset(saved("\n".join(["x,y", *rows]), "train.csv"), "y").schema
        path = saved("\n".join(["x", *new]))
        rows = read_like(path, schema, ReadSettings(**settings), labelled=False)
        return rows.features["x"].tolist()

    return read


def test_percent_signs_on_one_side_only(read_after):
    assert read_after(["0%", "3%"], ["0.006", "0.026"]) == [0.006, 0.026]
    assert read_after(["0", "0.3"], ["0.2%", "20%"]) == [0.002, 0.2]
    with pytest.raises(InputError, match="add the % signs"):
        read_after(["0%", "3%"], ["0.6", "0.2", "2.6"])
    with pytest.raises(InputError, match="remove the % signs"):
        read_after(["0", "30"], ["15%"])


def test_dates_keep_the_training_order_and_century(read_after):
    training = ["25/03/35", "14/07/52", "19/11/88"]
    assert read_after(training, ["01/02/30"]) == read_after(training, ["1930-02-01"])
    with pytest.raises(InputError, match="'01/15/70' in row 3 of 'x' is not day-first"):
        read_after(training, ["01/02/70", "01/15/70"])
    assert read_after(training, ["01/02/70", "01/15/70"], date_order="month-first") == [1, 14]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("spend,share,joined\n1,2%,", "lacks 2 columns: 'plan', 'member'"),
        ("spend,z\n1,2", "lacks 4 columns"),
        (NAMES + "lots,25%,01,true,", "'lots' in row 2 does not fit the numbers in 'spend'"),
        (NAMES + "5 lb,25%,01,true,", "'5 lb' in row 2"),
        (NAMES + "1,25,01,true,", "add the % signs"),
        (NAMES + "1,25%,01,true,soon", "does not fit the dates"),
        (NAMES.replace(",", ";") + "1,234;25%;01;true;", "set `decimal`"),
        (TRAINING.partition("\n")[2], "set `header` to false"),
    ],
)
def test_rows_that_do_not_fit(saved, schema, text, message):
    with pytest.raises(InputError, match=message):
        only_row(saved(text), schema)


def test_a_test_file_takes_the_training_labels_spelling(saved):
    schema = read_dataset(saved("x,y\n1,<=50K\n2,>50K\n"), "y").schema
    rows = read_like(saved("x,y\n1,>50K.\n2,\n3,other\n"), schema)
    assert rows.labels.tolist() == [">50K", "other"]
    assert rows.features["x"].tolist() == [1, 3]
    assert "No training row has these labels, so no model gives them: 'other'." in rows.notes
    with pytest.raises(InputError, match="none of its labels"):
        read_like(saved("x,y\n1,0\n2,1\n"), schema)


@pytest.mark.parametrize("text", ["a,5,", "5,", ",5,", "column_2,column_1\n,5"])
def test_no_header_with_or_without_the_target(saved, text):
    schema = read_dataset(saved("a,1,2\nb,3,4\na,5,6\n"), 0).schema
    row = only_row(saved(text), schema)
    assert row["column_1"] == 5
    assert pd.isna(row["column_2"])


@pytest.mark.parametrize("encoding", ["cp1250", "utf-8"])
def test_the_training_files_separator_and_code_page_are_tried(saved, encoding):
    training = saved("n:town:y\n1:Łódź:a\n2:Győr:b\n".encode("cp1250"))
    schema = read_dataset(training, "y", ReadSettings(separator=":", encoding="cp1250")).schema
    assert only_row(saved("n:town\n1:Łódź".encode(encoding)), schema) == {"n": 1, "town": "Łódź"}
