"""Where a message advises a setting, following it works."""

import re
from pathlib import Path

import pandas as pd
import pytest

import adanb
from adanb import InputError
from adanb.io.reading import read_dataset, read_like
from adanb.io.settings import ReadSettings

ADVISED = re.compile(r"(?:set|or) `(\w+)`")


def table(cells, labels="ab"):
    return "x,y\n" + "".join(f"{x},{labels[row % len(labels)]}\n" for row, x in enumerate(cells))


def two_sheets(path):
    with pd.ExcelWriter(path) as book:
        for name in ("2023", "2024"):
            pd.DataFrame({"x": [5, 7], "y": ["a", "b"]}).to_excel(
                book, sheet_name=name, index=False
            )


# The file, its rows, and each way to follow the message.
TRAINING = {
    "one column": ("x~y\n5~a\n7~b\n", 2, [{"separator": "~"}]),
    "ragged": ("x,z:y\np,q:a\nq,p:b\np,q,r:a\n", 3, [{"separator": ":"}]),
    "names or data": ("1,2,3\n5,9,1\n7,4,3\n", None, [{"header": True}, {"header": False}]),
    "not that encoding": (table(["é", "e"]).encode("cp1252"), 2, [{"encoding": "cp1252"}]),
    "sheets": (two_sheets, 2, [{"sheet": "2023"}]),
    "open quote": (table([5, 6, 7], ["a", '"b', "c"]), 3, [{"quotes": False}]),
    "ragged quotes": ('x,z,y\n5,a,a\n"6,b,b\n7,a",a\n5,b,b\n5,a,a\n', 5, [{"quotes": False}]),
    "two quotes": (
        table(["a", "b", '"a', "b", 'a"', "b"]),
        None,
        [{"quotes": False}, {"quotes": True}],
    ),
    "decimal": ("x;y\n1,234;a\n987;b\n", 2, [{"decimal": "."}, {"decimal": ","}]),
    "choices": (table(['"1,2"', 3]), 2, [{"types": {"x": "category"}}, {"decimal": ","}]),
    "date order": (
        table(["01/02/2024", "03/04/2024"]),
        2,
        [{"date_order": "day-first"}, {"date_order": "month-first"}],
    ),
    "stray number": (
        table([*range(5, 35), "<5"]),
        31,
        [{"types": {"x": "number"}}, {"types": {"x": "category"}}],
    ),
    "stray date": (
        table(["2024-01-01", "2024-01-02", "2024-13-45"]),
        3,
        [{"types": {"x": "date"}}],
    ),
    "no feature": (table(f"c{row}" for row in range(20)), 20, [{"types": {"x": "category"}}]),
    "NA label": (
        table([5, 7, 9], ["cat", "dog", "NA"]),
        None,
        [{"missing": []}, {"missing": ["NA"]}],
    ),
    "continuous": (table([5, 7], [0.5, 1.5]), 2, [{"types": {"y": "category"}}]),
}
NEW = {
    "no header": ("13/01/2024\n14/01/2024\n", {"header": False}),
    "other order": ("x\n01/15/2024\n", {"date_order": "month-first"}),
}


@pytest.mark.parametrize("case", TRAINING)
def test_advice_on_a_training_file(saved, tmp_path, case):
    content, n_rows, ways = TRAINING[case]
    if callable(content):
        content(path := tmp_path / "a.xlsx")
    else:
        path = saved(content)
    with pytest.raises(InputError) as caught:
        read_dataset(path, -1, ReadSettings(encoding="utf-8"))
    advised = set(ADVISED.findall(str(caught.value)))
    assert advised == {next(iter(way)) for way in ways}
    sizes = {len(read_dataset(path, -1, ReadSettings(**way)).labels) for way in ways}
    assert sizes == {n_rows} if n_rows else len(sizes) == len(ways)


@pytest.mark.parametrize("case", NEW)
def test_advice_on_new_rows(saved, case):
    schema = read_dataset(saved(table(["13/01/2024", "14/01/2024"]), "train.csv"), "y").schema
    text, way = NEW[case]
    with pytest.raises(InputError) as caught:
        read_like(saved(text), schema, labelled=False)
    assert ADVISED.findall(str(caught.value)) == list(way)
    rows = read_like(saved(text), schema, ReadSettings(**way), labelled=False)
    assert rows.features["x"].between(19735, 19737).all()


def test_every_setting_that_is_advised_has_a_case():
    package = Path(adanb.__file__).parent
    sources = [*package.glob("io/*.py"), *package.glob("learning/columns/*.py")]
    advised = {name for file in sources for name in ADVISED.findall(file.read_text("utf-8"))}
    followed = {name for _, _, ways in TRAINING.values() for way in ways for name in way}
    assert advised & ReadSettings.model_fields.keys() == followed
