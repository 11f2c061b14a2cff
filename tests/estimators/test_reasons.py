import numpy as np
import pandas as pd
import pytest

from adanb import AdaBoostClassifier, NaiveBayesClassifier, NBAdaClassifier
from adanb.learning.core.reasons import explain


@pytest.fixture(scope="module")
def members():
    """A member leaves over any one of three things: the plan, the debt, or a word in the note."""
    rng, n = np.random.default_rng(0), 1500
    words = ["the", "app", "was", "fine", "today", "thanks", "call", "me", "soon", "please"]
    asks = rng.random(n) < 0.1
    X = pd.DataFrame(rng.normal(size=(n, 30))).add_prefix("noise")
    X["plan"] = rng.choice(["trial", "plus", "pro"], n, p=[0.1, 0.5, 0.4])
    X["debt"] = np.where(rng.random(n) < 0.1, 900, rng.integers(100, size=n))
    X["note"] = [
        " ".join(rng.permutation([*rng.choice(words, 6), *["refund"] * a])) for a in asks.tolist()
    ]
    return X, np.column_stack([X["plan"] == "trial", X["debt"] == 900, asks])


@pytest.mark.parametrize(
    "model",
    [NaiveBayesClassifier(), NBAdaClassifier(learner=AdaBoostClassifier(30), random_state=0)],
    ids=["nb", "nb_ada"],
)
def test_the_first_reason_is_the_rows_own_cause(model, members):
    X, causes = members
    model.fit(X, causes.any(axis=1))
    rows = np.flatnonzero(causes.sum(axis=1) == 1)[:100]
    reasons = explain(model, X.iloc[rows], np.ones(len(rows), dtype=int))
    wanted = np.array(["plan = trial", "debt = 900", 'note has "refund"'])[causes[rows].argmax(1)]
    assert np.mean(list(map(str.startswith, reasons, wanted))) > 0.9


def test_cells_are_quoted_as_typed_and_the_input_is_left_alone():
    X = np.array([[0.0], [0], [0], [0], [0], [0], [9], [np.nan]] * 10)
    model = AdaBoostClassifier(5, max_depth=2).fit(X, X[:, 0] != 0)
    typed = {"x0": ["$0", "$9\n", ""]}
    assert explain(model, X[5:8], np.array([1, 1, 1]), cells=typed.get) == [
        "",
        "x0 = $9",
        "x0 is empty",
    ]
    assert X[6, 0] == 9


def test_typical_cells_do_not_follow_the_order_of_the_rows():
    y = np.arange(400) % 2
    X = np.random.default_rng(0).normal(size=(400, 3)) + np.outer(y, [6, 0, 0])
    reasons = explain(NaiveBayesClassifier().fit(X, y), X, y)
    assert np.mean([reason.startswith("x0") for reason in reasons]) > 0.95


def test_a_very_wide_table_is_explained_by_the_column_that_matters():
    X = np.random.default_rng(0).normal(size=(200, 600))
    y = (X[:, 500] > 0).astype(int)
    model = AdaBoostClassifier(5, max_depth=1).fit(X, y)
    assert all(reason.startswith("x500 = ") for reason in explain(model, X[:5], y[:5]))
