"""A project's review, with the stages that it needs run in this process."""

import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from adanb._utils.errors import InputError
from adanb.cli.init import init
from adanb.cli.review import review
from adanb.io.model_file import load
from adanb.project import paths
from adanb.project.checks import stored_checks
from adanb.project.table import load_rows

SHEET = Path("review.csv")


def run(stage, *arguments):
    runpy.run_path(f"src/{stage}.py")["main"](*arguments, "people")


@pytest.fixture
def truth(tmp_path, monkeypatch):
    cells = np.random.default_rng(0).normal(size=(500, 3)).round(3)
    truth = pd.Series(np.where(cells[:, 0] > 0, "yes", "no"), [f"P{n:03}" for n in range(500)])
    table = pd.DataFrame(cells, truth.index).add_prefix("x").rename_axis("id")
    table.assign(y=truth.where(cells[:, 1] < 0, "no")).to_csv(tmp_path / "people.csv")
    init(tmp_path / "project", tmp_path / "people.csv", "y")
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setattr("adanb.cli.review.require_current", lambda *files: None)
    run("preprocess")
    run("split")
    return truth


def fill(truth):
    sheet = pd.read_csv(SHEET)
    sheet.assign(checked=sheet["id"].map(truth)).to_csv(SHEET, index=False)
    return sheet


def test_checks_reach_the_filter_and_test_rows_train_nothing(truth):
    asked = []
    for _ in range(2):
        review(SHEET, top=50)
        asked.append(fill(truth))
    review(SHEET, top=50)
    asked = pd.concat(asked)
    assert asked["id"].nunique() == 100 and len(list(Path().glob("review-filled-*.csv"))) == 2
    assert list(pd.read_csv(paths.checks("people"))) == ["row", "given", "checked", "picked", "key"]

    for stage in ("train_adaboost", "train_nb", "filter_noise"):
        run(stage, "tuned")
    summary = json.loads(paths.review("tuned", "people").read_text())
    assert [each["checked"] for each in summary["rounds"]] == [40, 80]
    test = load_rows(paths.test_rows("people"))
    in_test = asked[asked["row"].isin(test["number"])]
    assert (in_test["picked"] == "random").all() and in_test["suggested"].isna().all()
    assert sorted(test["number"][summary["test_rows"]]) == sorted(in_test["row"])
    assert len(in_test) == 20

    report = load(paths.noise_report("tuned", "people", "nb_ada"))
    true = truth.to_numpy()[load_rows(paths.train_rows("people"))["number"] - 2]
    is_wrong = report.classes[report.labels] != true
    assert (report.mask != is_wrong).sum() < is_wrong.sum() / 3


def test_a_sheet_with_a_stray_label_is_left_as_it_is(truth):
    review(SHEET, top=10)
    fill(truth.replace("yes", "yess"))
    before = SHEET.read_bytes(), paths.checks("people").read_bytes()
    with pytest.raises(InputError, match="'yess' is not one of"):
        review(SHEET)
    assert (SHEET.read_bytes(), paths.checks("people").read_bytes()) == before


def test_a_dropped_column_keeps_the_checks_and_lost_ones_are_never_silent(truth):
    def edit(path, old, new):
        path.write_text(path.read_text().replace(old, new, 1))
        run("preprocess")
        run("split")
        return load_rows(paths.prepared("people"))

    review(SHEET, top=30)
    first = fill(truth)["id"][0]
    review(SHEET, top=30)
    rows = edit(paths.PARAMS, "    target: y\n", "    target: y\n    drop: [x2]\n")
    assert {line.key for line in stored_checks("people", rows)} <= set(rows["key"])
    review(SHEET, top=30)  # stores the new keys

    rows = edit(paths.INPUT / "people.csv", first, "P999")
    with pytest.warns(UserWarning, match="changed or gone: 1 check in"):
        stored_checks("people", rows)
    with pytest.raises(InputError, match=r"No row that checks/people\.csv names"):
        stored_checks("people", rows.assign(key=rows["key"] // 2, number=rows["number"] + 1))
