import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_digits, make_blobs, make_classification
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

from adanb import (
    AdaBoostClassifier,
    AdaNBClassifier,
    NaiveBayesClassifier,
    NBAdaClassifier,
    NoiseFilteredClassifier,
)
from adanb.learning.noise.rules import SYMMETRIC_RULES

RULES = ["posterior", "misclassified", "consensus"]


def flip(y, rates, seed=0):
    """Move each class's rows to the next class at its own rate."""
    is_flipped = np.random.default_rng(seed).random(len(y)) < np.array(rates)[y]
    return np.where(is_flipped, (y + 1) % len(rates), y)


@pytest.fixture(scope="module")
def digits():
    X, y = load_digits(return_X_y=True)
    return X[::2], y[::2], X[1::2], y[1::2]


@pytest.fixture(scope="module")
def blobs():
    return make_blobs(3000, centers=[[0, 0], [3, 3]], random_state=0)


def test_the_default_finds_flipped_rows_and_learns_past_them(digits):
    X, y, X_test, y_test = digits
    rng = np.random.default_rng(0)
    given = np.where(rng.random(len(y)) < 0.3, (y + rng.integers(1, 10, len(y))) % 10, y)
    model = NBAdaClassifier(random_state=0).fit(X, given)
    assert model.noise_rate_ == pytest.approx(np.mean(given != y), abs=0.03)
    assert f1_score(given != y, model.noise_mask_) > 0.92
    assert (
        model.noise_scores_[model.noise_mask_].min() > model.noise_scores_[~model.noise_mask_].max()
    )
    assert model.score(X_test, y_test) > 0.94

    suspects = model.noise_report_.suspects()
    assert np.all(np.diff(model.noise_scores_[suspects["row"]]) <= 0)
    assert np.mean(suspects["suggested"] == y[suspects["row"]]) > 0.88


def test_clean_labels_lose_next_to_nothing(digits):
    report = NBAdaClassifier(random_state=0).find_noise(*digits[:2])
    assert report.rate is None and report.noise_range[1] < 0.03 and not report.changes_rows


@pytest.mark.parametrize("rates", [(0.3, 0.05), (0.0, 0.2), (0.2, 0.2)])
def test_each_class_gets_its_own_rate(blobs, rates):
    X, y = blobs
    report = NBAdaClassifier(random_state=0).find_noise(X, flip(y, rates))
    np.testing.assert_allclose(1 - np.diag(report.transition_matrix), rates, atol=0.04)


def test_a_rare_class_is_not_dropped_for_being_hard():
    X, y = make_classification(3000, weights=[0.95], class_sep=0.4, flip_y=0, random_state=0)
    assert NBAdaClassifier(random_state=0).find_noise(X, y).mask[y == 1].mean() < 0.02


def test_near_chance_there_is_no_rate_and_nothing_is_dropped():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 5))
    model = NBAdaClassifier(random_state=0).fit(X, X[:, 0] * 0.3 + rng.logistic(size=2000) > 0)
    assert model.noise_rate_ is None and not model.noise_mask_.any()


def test_copies_of_a_row_do_not_vouch_for_each_other(blobs):
    X, y = blobs[0][:400], blobs[1][:400]
    given, copies = flip(y, (0.2, 0.2)), np.repeat(np.arange(400), 5)
    report = NBAdaClassifier(random_state=0).find_noise(X[copies], given[copies], groups=copies)
    assert f1_score((given != y)[copies], report.mask) > 0.8


def test_the_papers_rule_drops_what_the_judge_gets_wrong(digits):
    X, y, X_test, _ = digits
    learner = AdaBoostClassifier(10, max_depth=3, random_state=0)
    model = NBAdaClassifier(learner=learner, rule="misclassified").fit(X, y)
    is_right = NaiveBayesClassifier().fit(X, y).predict(X) == y
    np.testing.assert_array_equal(model.noise_mask_, ~is_right)
    expected = learner.fit(X[is_right], y[is_right]).predict_proba(X_test)
    np.testing.assert_array_equal(model.predict_proba(X_test), expected)
    assert len(model.predict(X_test)) == len(X_test)


@pytest.mark.parametrize("rule", RULES)
def test_any_two_classifiers_make_a_hybrid(blobs, rule):
    X, y = blobs
    given = np.array(["no", "yes"])[flip(y, (0.2, 0.2))]
    learner = RandomForestClassifier(10, class_weight={"no": 1, "yes": 1})
    model = NoiseFilteredClassifier(LinearSVC(), learner, rule, random_state=0).fit(X, given)
    assert f1_score((given == "yes") != y, model.noise_mask_) > 0.8
    assert np.mean((model.predict(X) == "yes") == y) > 0.92


@pytest.mark.parametrize("hybrid", [AdaNBClassifier, NBAdaClassifier])
def test_judging_first_gives_the_same_model_on_any_threads(blobs, hybrid):
    X, y = blobs[0][:600], flip(blobs[1][:600], (0.2, 0.1))
    whole = hybrid(random_state=0, n_jobs=1).fit(X, y)
    in_steps = hybrid(random_state=0, n_jobs=3)
    in_steps.fit(X, y, noise=in_steps.find_noise(X, y))
    np.testing.assert_array_equal(whole.predict_proba(X), in_steps.predict_proba(X))
    with pytest.raises(ValueError, match="other rows"):
        in_steps.fit(X[1:], y[1:], noise=whole.noise_report_)
    with pytest.raises(ValueError, match="other rows or labels"):
        in_steps.fit(X, y + 5, noise=whole.noise_report_)
    with pytest.raises(TypeError, match="what `find_noise` returns"):
        in_steps.fit(X, y, noise=whole.noise_mask_)


@pytest.mark.parametrize("rule", SYMMETRIC_RULES)
@pytest.mark.parametrize("depth", ["auto", 2])
def test_one_report_serves_both_hybrids(blobs, rule, depth):
    X, y = blobs[0][:600], flip(blobs[1][:600], (0.2, 0.1))
    boosting, bayes = AdaBoostClassifier(20, max_depth=depth), NaiveBayesClassifier()
    first = AdaNBClassifier(boosting, bayes, rule, random_state=0).find_noise(X, y)
    second = NBAdaClassifier(bayes, boosting, rule, random_state=0).find_noise(X, y)
    assert first.mask.any()
    np.testing.assert_equal(vars(first), vars(second))


def test_adaboost_stops_naive_bayes_counting_a_repeated_column():
    rng = np.random.default_rng(0)
    y = np.arange(3000) % 2
    weak, strong = y + rng.normal(0, 2, 3000), y + rng.normal(0, 0.5, 3000)
    X = np.column_stack([strong, *[weak] * 15, np.ones(3000)])
    plain = NaiveBayesClassifier().fit(X[:2000], y[:2000])
    hybrid = AdaNBClassifier(random_state=0).fit(X[:2000], y[:2000])
    assert hybrid.score(X[2000:], y[2000:]) > plain.score(X[2000:], y[2000:]) + 0.1
    assert hybrid.learner_.attribute_weights_[-1] == 0


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("hybrid", [AdaNBClassifier, NBAdaClassifier])
def test_a_class_of_one_row_is_kept_with_one_warning(hybrid, rule):
    X, y = make_blobs([20, 20, 1], centers=[[0, 0], [5, 5], [0, 0]], random_state=0)
    y = np.array(["cat", "dog", "emu"])[y]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = hybrid(rule=rule, random_state=0).fit(X, y)
    assert len(caught) == 1 and "'emu'" in str(caught[0].message)
    assert not model.noise_mask_[y == "emu"].any()


@pytest.mark.parametrize("rule", RULES)
def test_no_class_is_emptied_and_removals_are_told_by_class(rule):
    X, y = np.random.default_rng(0).normal(size=(100, 2)), np.repeat(["common", "rare"], [95, 5])
    model = NoiseFilteredClassifier(DummyClassifier(), DummyClassifier(), rule, random_state=0)
    counts = model.fit(X, y).noise_report_.by_class()
    assert counts[["class", "rows", "dropped"]].to_numpy().tolist() == [
        ["common", 95, 0],
        ["rare", 5, 0],
    ]


@pytest.mark.filterwarnings("ignore:No round of boosting")
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("can_learn", [True, False])
def test_only_a_judge_that_learns_something_drops_rows(rule, can_learn):
    x, is_flipped = np.arange(400) % 2, np.arange(400) < 40
    part = AdaBoostClassifier(10, max_depth=1)
    model = NoiseFilteredClassifier(part, part, rule, random_state=0)
    model.fit(can_learn * x[:, np.newaxis], x ^ is_flipped)
    np.testing.assert_array_equal(model.noise_mask_, is_flipped & can_learn)


@pytest.mark.filterwarnings("ignore:No round of boosting")
def test_with_nothing_to_learn_a_hybrid_gives_the_priors():
    model = NBAdaClassifier(random_state=0).fit(np.zeros((120, 1)), np.arange(120) < 36)
    np.testing.assert_allclose(model.predict_proba([[0]]), [[0.7, 0.3]], atol=0.02)


@pytest.mark.parametrize("seed", [1, 8, 10])
def test_a_small_class_does_not_hide_flips_between_large_ones(seed):
    rng, y = np.random.default_rng(seed), np.repeat([0, 1, 2], [400, 400, 20])
    X = rng.normal(size=(820, 4)) + np.array([[0, 0, 0, 0], [5, 0, 0, 0], [0, 2, 0, 0]])[y]
    is_flipped = (rng.random(820) < 0.1) & (y < 2)
    report = NBAdaClassifier(random_state=0).find_noise(X, np.where(is_flipped, 1 - y, y))
    assert f1_score(is_flipped, report.mask) > 0.8


def test_a_clean_rare_class_with_a_weak_signal_is_kept():
    X, y = np.random.default_rng(6).normal(size=(2000, 5)), np.arange(2000) < 40
    X[:, 0] += y
    assert not NBAdaClassifier(random_state=0).find_noise(X, y).mask.any()


def test_a_weak_signal_in_few_rows_is_not_called_noise():
    rng = np.random.default_rng(7)
    X = rng.normal(size=(1100, 5))
    y = 0.5 * X[:, 0] + rng.logistic(size=1100) > 0
    assert not NBAdaClassifier(random_state=0).find_noise(X[:100], y[:100]).mask.any()


def test_a_pipeline_gets_text_to_encode_itself():
    X = pd.DataFrame({"size": np.arange(90) % 7, "kind": ["a", "b", "c"] * 30})
    text = make_column_selector(dtype_include=["str"])
    learner = make_pipeline(make_column_transformer((OneHotEncoder(), text)), LogisticRegression())
    model = NoiseFilteredClassifier(learner=learner, random_state=0).fit(X, X["kind"] == "b")
    assert model.score(X, X["kind"] == "b") == 1


@pytest.mark.filterwarnings("ignore:Classes with fewer")
@pytest.mark.parametrize("n_second", [1, 20])
def test_another_librarys_classifier_takes_any_labels(n_second):
    X = np.arange(40.0)[:, None]
    y = pd.Series(pd.cut(X[:, 0], [-1, 39 - n_second, 39]))
    model = NoiseFilteredClassifier(learner=LogisticRegression(), random_state=0).fit(X, y)
    assert model.score(X, y) > 0.9


def test_users_with_two_rows_each_are_not_called_noise():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"user": rng.integers(750, size=1500).astype(str), "x": rng.normal(size=1500)})
    report = NBAdaClassifier(random_state=0).find_noise(X, X["x"] + rng.logistic(size=1500) > 0)
    assert report.noise_range[0] == 0 and not report.changes_rows


def test_predictions_are_of_the_true_class_not_of_the_label(blobs):
    X, y = blobs
    model = NBAdaClassifier(random_state=0).fit(X[:2000], flip(y[:2000], (0.2, 0.2)))
    confidence = model.predict_proba(X[2000:]).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(X[2000:], y[2000:]), abs=0.02)
