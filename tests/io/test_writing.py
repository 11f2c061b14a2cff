import csv

import pandas as pd
import pytest

from adanb.io.writing import write_csv


def test_formulas_become_text_and_nothing_else_changes(tmp_path):
    formulas = ["=1+1", "@SUM(A1)", "+A1", "-1+2", " =A1", "\t=A1"]
    others = ["-5", "-1,5", "+1e-3", "-$3", "-", "<=50K", 'a "b", c', "two\nlines", "a;=1", "é", ""]
    write_csv(pd.DataFrame({"=name": formulas + others, "n": -0.5}), tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as file:
        texts, numbers = zip(*csv.reader(file), strict=True)
    assert list(texts) == ["'=name", *(f"'{text}" for text in formulas), *others]
    assert set(numbers[1:]) == {"-0.5"}


def test_categories_missing_cells_and_no_rows(tmp_path):
    frame = pd.DataFrame({"a": pd.Categorical(["x", None]), "b": [None, 2.5]})
    write_csv(frame, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "a,b\nx,\n,2.5\n"
    write_csv(frame[:0], tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "a,b\n"


@pytest.mark.parametrize("text", ["-A1", "-1+2", "-1.5-B2", " -x", "\t=1", "+x", "@x", "--1"])
def test_a_formula_among_negative_numbers_is_still_defused(text, tmp_path):
    write_csv(pd.DataFrame({"cell": ["-1.5", "-2", text]}), tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv", dtype=str)["cell"]
    assert written.tolist() == ["-1.5", "-2", f"'{text}"]
