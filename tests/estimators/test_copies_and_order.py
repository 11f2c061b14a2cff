import numpy as np
import pytest
from sklearn.datasets import make_classification

from adanb import (
    AdaBoostClassifier,
    AdaNBClassifier,
    CARTClassifier,
    NBAdaClassifier,
    flip_labels,
    load,
    save,
)

X, TRUE = make_classification(300, 6, n_informative=4, class_sep=2, flip_y=0, random_state=0)
GIVEN = flip_labels(TRUE, 0.2, random_state=0)


@pytest.fixture(scope="module")
def once():
    return NBAdaClassifier(random_state=0).fit(X, GIVEN)


def test_the_order_of_the_rows_changes_nothing(once):
    order = np.random.default_rng(0).permutation(len(X))
    shuffled = NBAdaClassifier(random_state=0).fit(X[order], GIVEN[order])
    np.testing.assert_allclose(shuffled.noise_range_, once.noise_range_, atol=1e-4)
    np.testing.assert_allclose(shuffled.noise_scores_, once.noise_scores_[order], atol=1e-3)


def test_a_table_twice_over_has_the_same_rate_and_suspects(once):
    twice = NBAdaClassifier(random_state=0).fit(np.tile(X, (2, 1)), np.tile(GIVEN, 2))
    np.testing.assert_allclose(twice.noise_range_, once.noise_range_, atol=0.005)
    assert once.noise_range_[0] > 0.05
    suspects = [set(model.noise_report_.suspects()["row"] % len(X)) for model in (once, twice)]
    assert len(suspects[0] ^ suspects[1]) <= 1


def test_copies_do_not_make_random_labels_look_learnable():
    labels = np.tile(np.random.default_rng(0).integers(2, size=len(X)), 3)
    copies = np.tile(X, (3, 1))
    validation = AdaBoostClassifier(random_state=0).fit(copies, labels).validation_
    assert np.mean(validation.scores.argmax(axis=1) == labels[validation.rows]) < 0.62
    assert CARTClassifier(random_state=0).fit(copies, labels).pruning_table().cv_error.min() > 0.38


@pytest.mark.parametrize("jitter", [0, 1e-6], ids=["copies", "groups"])
def test_rows_that_recur_do_not_make_ada_nb_sure_of_random_labels(jitter):
    rng, customer = np.random.default_rng(0), np.arange(8 * len(X)) % len(X)
    visits = X[customer] + jitter * rng.normal(size=(len(customer), 1))
    labels, groups = rng.integers(2, size=len(X))[customer], customer if jitter else None
    model = AdaNBClassifier(random_state=0).fit(visits, labels, groups=groups)
    assert np.abs(model.predict_proba(rng.normal(size=X.shape)) - 0.5).mean() < 0.08


def test_copies_do_not_change_the_voters(once):
    thrice = NBAdaClassifier(random_state=0).fit(np.tile(X, (3, 1)), np.tile(GIVEN, 3))
    assert once.judge_ is not None
    assert np.abs(thrice.judge_.predict_proba(X) - once.judge_.predict_proba(X)).mean() < 0.04


def test_an_item_weighs_the_mean_of_its_votes():
    who = np.repeat(["first", "second"], len(X))
    by_first, by_second = (
        NBAdaClassifier(random_state=0).fit(
            np.tile(X, (2, 1)), np.tile(TRUE, 2), annotators=who, sample_weight=who == name
        )
        for name in ("first", "second")
    )
    np.testing.assert_array_equal(by_first.predict_proba(X), by_second.predict_proba(X))
    assert by_first.score(X, TRUE) > 0.95


def test_votes_are_weighed_by_who_gave_them(tmp_path):
    """One careful annotator is outvoted by two who guess."""
    guesses = np.random.default_rng(0).integers(2, size=2 * len(X))
    votes, who = np.append(TRUE, guesses), np.repeat(["careful", "first", "second"], len(X))
    model = NBAdaClassifier(random_state=0).fit(np.tile(X, (3, 1)), votes, annotators=who)
    assert np.mean((model.noise_scores_ > 0.5) == (votes != np.tile(TRUE, 3))) > 0.95
    save(model, tmp_path / "model")
    assert load(tmp_path / "model").score(X, TRUE) > 0.95
