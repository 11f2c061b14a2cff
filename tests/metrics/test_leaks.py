import numpy as np
import pandas as pd
import pytest

from adanb.learning.metrics.leaks import find_leaks

RNG = np.random.default_rng(0)
ROWS = 2000
CHURNS = RNG.random(ROWS) < 0.25
NOISE = RNG.normal(size=ROWS)


def leaks(column, labels=CHURNS, classes=("No", "Yes")):
    table = pd.DataFrame({"age": RNG.normal(size=len(labels)), "suspect": column})
    return find_leaks(table, labels.astype(np.int8), classes)


@pytest.mark.parametrize(
    ("column", "how"),
    [
        (CHURNS, "label of 100% of rows"),
        (pd.Categorical(np.where(CHURNS, "gone", "here")), "label of 100% of rows"),
        (CHURNS * np.exp(NOISE), "value alone"),
        (np.where(np.arange(ROWS) < 10, ~CHURNS, CHURNS), "label of 99.5% of rows"),
        (np.where(CHURNS, NOISE, np.nan), "100% of the rows where it is filled in are 'Yes'"),
        (np.where(CHURNS & (NOISE > 0), NOISE, np.nan), "filled in are 'Yes'"),
        (np.where(CHURNS & (NOISE > 0), np.nan, NOISE), "empty are 'Yes'"),
        (pd.Series([f"left {n}" for n in range(ROWS)]).where(CHURNS), "filled in are 'Yes'"),
    ],
)
def test_a_column_that_gives_the_label_away_is_named(column, how):
    [sentence] = leaks(column)
    assert "'suspect'" in sentence and how in sentence


@pytest.mark.parametrize(
    "column",
    [
        NOISE + 3 * CHURNS,
        np.arange(ROWS),
        [f"note {n}" for n in range(ROWS)],
        np.where(NOISE > 0, NOISE, np.nan),
        np.full(ROWS, np.nan),
        np.ones(ROWS),
    ],
)
def test_a_strong_or_useless_column_is_not(column):
    assert leaks(column) == []


def test_a_rare_class_is_judged_by_its_own_rows():
    is_rare = np.arange(20_000) % 200 == 0
    assert leaks(is_rare, is_rare)
    assert not leaks(np.where(RNG.random(20_000) < 0.5, 1, np.nan), is_rare)


def test_one_of_many_classes_can_be_given_away():
    labels = np.arange(ROWS) % 8
    assert "value alone" in leaks(labels * 3 % 8 + NOISE / 100, labels, range(8))[0]
    assert "are 'c'" in leaks(np.where(labels % 4 == 2, NOISE, np.nan), labels % 4, "abcd")[0]


def test_copies_of_rows_are_no_leak():
    rows = np.tile(np.arange(100), 20)
    table = pd.DataFrame({"x": NOISE[rows], "y": NOISE[rows + 100], "z": NOISE[rows + 200]})
    assert find_leaks(table, CHURNS[rows], ["No", "Yes"]) == []


def test_rows_that_match_by_chance_hide_no_leak():
    table = pd.DataFrame({"sex": NOISE > 0, "left": CHURNS})
    assert len(find_leaks(table, CHURNS, ["No", "Yes"])) == 1


@pytest.mark.parametrize("n_rows", [1, 2, 8])
def test_a_few_rows_prove_nothing(n_rows):
    labels = np.arange(n_rows) % 2
    assert leaks(labels, labels) == []
