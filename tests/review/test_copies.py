import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from adanb.learning.core.copies import (
    describe_copies,
    find_annotator_column,
    find_copies,
    group_copies,
)
from adanb.learning.core.features import Features
from adanb.learning.core.hash_table import factorize
from adanb.learning.core.hashing import scramble


@pytest.fixture
def cells():
    cells = np.random.default_rng(0).normal(size=(200, 4)).round(2)
    cells[::7, 1] = np.nan
    return cells


@pytest.mark.parametrize("form", [Features, pd.DataFrame])
def test_copies_share_an_item_in_any_order(cells, form):
    order = np.random.default_rng(1).permutation(np.r_[:200, :50])
    assert np.array_equal(find_copies(form(cells[order])), pd.factorize(order)[0])
    assert group_copies(form(cells)) is None


@pytest.mark.parametrize("n_rows", [30, 300, 30_000])
def test_rows_that_match_by_chance_are_not_copies(n_rows):
    coarse = np.random.default_rng(0).integers(4, size=(n_rows, 3)).astype(float)
    assert group_copies(Features(coarse)) is None


def test_a_repeated_sentence_is_a_copy_but_a_repeated_word_is_not():
    texts = ["ok", "ok", *(f"call me on line {n}" for n in [*range(50), 0])]
    items = find_copies(pd.DataFrame({"text": pd.array(texts, dtype="str")}))
    assert items[0] != items[1] and items[2] == items[-1]


def test_sparse_cells_tell_rows_apart(cells):
    sparse = csr_array(np.nan_to_num(cells[np.r_[:200, 3]]))
    items = find_copies(Features(np.zeros((201, 1)), sparse=sparse))
    assert items.tolist() == [*range(200), 3]


def test_a_copy_joins_two_groups(cells):
    groups = group_copies(Features(cells[np.r_[:200, 0]]), np.arange(201) // 10)
    assert groups[5] == groups[200] and len(set(groups)) == 20


def test_copies_and_conflicts_are_counted(cells):
    labels = np.r_[np.zeros(202), 1]
    [line] = describe_copies(Features(cells[np.r_[:200, :3]]), labels)
    assert "3 rows of 203" in line and "in 1 of the 3 sets" in line


def test_rows_that_repeat_apart_from_one_column_name_it(cells):
    frame = pd.DataFrame(np.repeat(cells, 3, axis=0)).assign(who=list("abc") * 200)
    labels = np.random.default_rng(0).integers(2, size=600)
    assert find_annotator_column(frame, labels) == "who"
    assert find_annotator_column(frame[::3], labels[::3]) is None


@pytest.mark.parametrize("n_rows", [1, 2, 33, 5000])
def test_the_hash_table_numbers_hashes_as_pandas_does(n_rows):
    rng = np.random.default_rng(0)
    crowded = (rng.integers(40, size=n_rows).astype(np.uint64) << np.uint64(58)) - np.uint64(1)
    for hashes in crowded, scramble(rng.integers(n_rows, size=n_rows).astype(np.uint64)):
        np.testing.assert_equal(factorize(hashes), pd.factorize(hashes))
