import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from adanb._utils.errors import InputError
from adanb.cli.audit import audit
from adanb.io.settings import ReadSettings

TABLE, FIRST, SECOND, CLEANED = map(Path, ["table.csv", "first.csv", "second.csv", "cleaned.csv"])


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def table():
    """`true` is not saved. Every eleventh label is flipped."""
    truth, flipped = np.random.default_rng(1).integers(2, size=400), np.arange(400) % 11 == 0
    cells = np.random.default_rng(0).normal(size=(400, 3)) + [6, 0, 0] * truth[:, None]
    table = pd.DataFrame(cells.round(3)).add_prefix("x")
    table.insert(0, "id", [f"C{n:04}" for n in range(400)])
    names = np.array(["No", "Yes"])
    return saved(table.assign(y=names[truth ^ flipped], true=names[truth]))


def saved(table):
    table.drop(columns="true").to_csv(TABLE, index=False)
    return table


def read(path):
    if path.suffix == ".csv":
        return pd.read_csv(path)
    header, *rows = (
        CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    return pd.DataFrame(rows, columns=header).replace("", np.nan)


def fill(path, table):
    sheet = read(path)
    sheet["checked"] = sheet["id"].map(table.set_index("id")["true"])
    return sheet


def test_flipped_rows_come_first_under_their_numbers_in_the_file(table, capsys):
    TABLE.write_text("A title\n\n" + TABLE.read_text())
    audit(TABLE, "y", FIRST)
    sheet = read(FIRST)
    assert list(sheet)[:4] == ["row", "given", "suggested", "probability"]
    first_row = 4  # below the title, an empty row and the header
    assert sheet["id"].tolist() == table["id"][sheet["row"] - first_row].tolist()
    wrong = table["id"][table["y"] != table["true"]]
    assert sheet["id"][:25].isin(wrong).all()
    assert sheet["reason"][:25].str.startswith("x0 = ").all()
    assert set(sheet["picked"]) == {"suspect", "random"} and sheet["checked"].isna().all()
    printed = capsys.readouterr().out
    low, high = map(float, re.search(r"slips: (.*)% to (.*?)%", printed).groups())
    assert 0 < low < 100 * len(wrong) / 400 < high and "follow a pattern" in printed


def test_random_labels_get_a_list_but_no_rate(table, capsys):
    saved(table.assign(y=np.random.default_rng(0).choice(["No", "Yes"], 400)))
    audit(TABLE, "y", FIRST, top=20)
    assert "slips: 0.0% to" in capsys.readouterr().out
    assert len(read(FIRST)) == 20


def test_a_table_twice_and_shuffled_gives_the_same_findings(table, capsys):
    audit(TABLE, "y", FIRST)
    once = capsys.readouterr().out
    saved(pd.concat([table, table]).sample(frac=1, random_state=0))
    audit(TABLE, "y", SECOND, ReadSettings(drop=["id"]))
    twice = capsys.readouterr().out
    assert re.search("Random slips.*", once)[0] in twice and "Copies: 400 rows" in twice
    assert read(FIRST)["id"].tolist() == read(SECOND)["id"].tolist()


def test_a_conflicting_copy_is_a_reason(table):
    saved(pd.concat([table, table[1:2].assign(id="C9999", y="No")]))
    audit(TABLE, "y", FIRST)
    assert read(FIRST).set_index("id")["reason"]["C9999"] == "its copy in row 3 says Yes"


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_checks_add_up_when_sheets_and_the_table_are_rearranged(table, capsys, suffix):
    saved(table[:380])
    checked, asked = [], set()
    for number in range(3):
        output = Path(f"sheet{number}{suffix}")
        audit(TABLE, "y", output, top=20, checked=checked, cleaned=CLEANED)
        sheet = read(output)
        assert set(sheet["id"][sheet["checked"].notna()]) == asked
        asked |= set(sheet["id"])
        assert len(asked) == 20 * (number + 1)
        checked = [Path(f"filled{number}.csv")]
        filled = fill(output, table).sort_values("x1")
        filled["checked"] = filled["checked"].str.upper() + " "
        filled.to_csv(checked[0], index=False, sep=";", decimal=",", encoding="utf-8-sig")
        saved(table.sample(frac=1, random_state=number))
    assert "Checked: 40 rows, 10 of them drawn at random" in capsys.readouterr().out
    cleaned = read(CLEANED).set_index("id").loc[table["id"]]
    assert (cleaned["y"] == table["true"].to_numpy()).mean() > 0.99
    assert (cleaned["label_source"] == "checked").sum() == 40
    assert np.array_equal(cleaned["x0"], table["x0"])


def test_correcting_the_checked_rows_in_the_table_hides_neither_pattern_nor_rate(table, capsys):
    table = saved(table.assign(y=table["true"].mask(table["x1"] > 0.3, "No")))
    audit(TABLE, "y", FIRST, top=120)
    fill(FIRST, table).to_csv(FIRST, index=False)
    audit(TABLE, "y", SECOND, checked=[FIRST], cleaned=CLEANED)
    best = read(CLEANED)["y"]
    assert (best != table["true"]).sum() < (table["y"] != table["true"]).sum() / 3

    is_checked = table["id"].isin(read(FIRST)["id"])
    table = saved(table.assign(y=table["y"].mask(is_checked, table["true"])))
    capsys.readouterr()
    with pytest.warns(UserWarning, match="leaves out 30 random rows"):
        audit(TABLE, "y", SECOND, checked=[FIRST], cleaned=CLEANED)
    printed = capsys.readouterr().out
    assert "Checked: 120 rows" in printed and "interval" not in printed
    assert read(CLEANED)["y"].equals(best)

    fill(SECOND, table).to_csv(SECOND, index=False)
    with pytest.warns(UserWarning, match="leaves out 30 random rows"):
        audit(TABLE, "y", Path("third.csv"), checked=[SECOND])
    low, high = re.search(r"interval (.*)% to (.*)%", capsys.readouterr().out).groups()
    assert float(low) - 0.1 < 100 * (table["y"] != table["true"]).mean() < float(high)


def test_checks_survive_other_columns_but_are_not_guessed_onto_other_rows(table, capsys):
    audit(TABLE, "y", FIRST, top=20)
    fill(FIRST, table).to_csv(FIRST, index=False)
    saved(table := table.drop(columns="x2").assign(added=np.arange(400) % 7))
    audit(TABLE, "y", SECOND, checked=[FIRST])
    assert "Checked: 20 rows" in capsys.readouterr().out
    assert set(read(SECOND).dropna(subset="checked")["id"]) == set(read(FIRST)["id"])
    saved(table[::-1])
    with pytest.raises(InputError, match="No checked row is in"):
        audit(TABLE, "y", SECOND, checked=[FIRST], force=True)


def test_a_blank_is_unchecked_and_a_stray_label_is_named(table, capsys):
    audit(TABLE, "y", FIRST, top=20)
    sheet = fill(FIRST, table)
    sheet.loc[:1, "checked"] = ["", "Maybe"]
    sheet.to_csv(FIRST, index=False)
    audit(TABLE, "y", SECOND, checked=[FIRST])
    printed = capsys.readouterr().out
    assert f"line 3 (row {sheet['row'][1]}): 'Maybe' is not one of" in printed
    assert "Checked: 18 rows" in printed


def test_only_outputs_that_hold_no_work_are_replaced(table):
    for _ in range(2):
        audit(TABLE, "y", FIRST, top=10, cleaned=CLEANED)
    fill(FIRST, table).to_csv(FIRST, index=False)
    for _ in range(2):
        audit(TABLE, "y", SECOND, checked=[FIRST])
    before = FIRST.read_bytes(), TABLE.read_bytes()
    for output, more in [
        (FIRST, {}),
        (FIRST, {"checked": [FIRST], "force": True}),
        (TABLE, {"force": True}),
        (Path("new.csv"), {"cleaned": TABLE}),
        (Path("new.csv"), {"cleaned": FIRST}),
    ]:
        with pytest.raises(InputError, match="choose another output"):
            audit(TABLE, "y", output, **more)
    assert (FIRST.read_bytes(), TABLE.read_bytes()) == before


def test_a_newer_format_is_refused(table):
    FIRST.write_text("checked,key\nYes,v2-abc\n")
    with pytest.raises(InputError, match="newer adanb"):
        audit(TABLE, "y", SECOND, checked=[FIRST])


def test_annotators_are_hinted_at_and_rated(table, capsys):
    votes = table.drop(columns="id").loc[table.index.repeat(3)].assign(who=list("abc") * 400)
    guesses = np.random.default_rng(0).choice(["No", "Yes"], 1200)
    saved(votes.assign(y=np.where(votes["who"] == "c", guesses, votes["true"])))
    audit(TABLE, "y", FIRST)
    assert "Rows repeat apart from 'who'" in capsys.readouterr().out
    audit(TABLE, "y", FIRST, ReadSettings(annotator="who"), cleaned=CLEANED)
    rates = dict(re.findall(r" ([abc]) +400 +(.*)%", capsys.readouterr().out))
    assert float(rates["a"]) < 1 and 44 < float(rates["c"]) < 56
    assert read(CLEANED)["y"].tolist() == votes["true"].tolist()
