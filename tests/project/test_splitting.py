import numpy as np
import pandas as pd
import pytest

from adanb import InputError
from adanb.project.preparing import remarks
from adanb.project.splitting import dependent_rows, split, with_noise
from adanb.project.table import Table


def table_of(labels, **columns):
    rows = pd.DataFrame({"label": pd.Categorical(list(labels)), **columns})
    return Table(pd.DataFrame({"x": range(len(rows))}), rows)


def test_each_class_gives_its_share_and_the_seed_picks_the_rows():
    table = table_of("a" * 900 + "b" * 100)
    train, test = split(table, 0.3, seed=0)
    assert np.bincount(test.codes).tolist() == [270, 30]
    assert sorted([*train.features.x, *test.features.x]) == list(range(1000))
    assert split(table, 0.3, seed=0)[1].features.equals(test.features)
    assert not split(table, 0.3, seed=1)[1].features.equals(test.features)


@pytest.mark.parametrize("test_size", [0.1, 0.3, 0.9])
def test_classes_of_one_or_two_rows_stay_in_training(test_size):
    train, _ = split(table_of("a" * 20 + "bbc"), test_size, seed=0)
    assert set(train.rows.label) == set("abc")


@pytest.mark.parametrize("labels", ["aab" * 200, "ab" * 300], ids=["mixed", "always a first"])
def test_a_group_stays_on_one_side(labels):
    train, test = split(table_of(labels, group=np.arange(600) // 4), 0.3, seed=0)
    assert not set(train.rows.group) & set(test.rows.group)
    assert len(test.rows) == pytest.approx(180, abs=4)


def test_copies_and_groups_are_marked_among_the_test_rows():
    table = table_of("ab" * 30)
    assert dependent_rows(table, "together") is None
    assert dependent_rows(table_of("abab", group=[7, 3, 7, 5]), "anywhere") == [0, 1, 0, 2]
    table.features = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)).repeat(3, axis=0))
    assert dependent_rows(table, "together") == list(np.arange(60) // 3)
    assert dependent_rows(table, "anywhere") is None


def test_copies_stay_on_one_side_unless_they_may_go_anywhere():
    table = table_of("ab" * 300)
    table.features = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)).repeat(3, axis=0))
    for copies, is_shared in ("together", False), ("anywhere", True):
        train, test = split(table, 0.3, seed=0, copies=copies)
        assert bool(set(train.features[0]) & set(test.features[0])) == is_shared
    assert remarks(table)[0].startswith("Copies: 400 rows of 600")


def test_a_test_file_replaces_the_split():
    _, test = split(table_of("ababab", in_test_file=[False] * 5 + [True]), 0.5, seed=0)
    assert test.features.x.tolist() == [5]


def test_one_group_cannot_be_split():
    with pytest.raises(InputError, match="too few groups"):
        split(table_of("abab", group=0), 0.3, seed=0)


def test_noise_marks_the_rows_that_it_flips():
    clean = table_of("abc" * 1000)
    noisy = with_noise(clean, 0.2, "uniform", seed=0)
    assert noisy.rows.flipped.equals(noisy.rows.label != clean.rows.label)
    assert noisy.rows.flipped.mean() == pytest.approx(0.2, abs=0.03)
