import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from adanb import flip_labels
from adanb.learning.metrics.measures import confusion_matrix, measure
from adanb.learning.metrics.significance import (
    corrected_t_test,
    exact_interval,
    further_measures,
    holm,
    mcnemar,
    symmetry_test,
)


@pytest.mark.parametrize(
    ("by_prediction", "caret"),
    [
        (
            [[43, 0, 9], [2, 22, 4], [35, 1, 24]],
            [0.5502, 0.7153, 0.5714, 0.0725235, 0.4323, 0.0002529],
        ),
        (
            [[25, 1, 20], [0, 25, 11], [12, 10, 36]],
            [0.5284, 0.6953, 0.4786, 0.0008569, 0.4055, 0.3843414],
        ),
    ],
)
def test_the_published_confusion_matrices(by_prediction, caret):
    found = further_measures(np.transpose(by_prediction))
    decimals = {
        "accuracy_low": 4,
        "accuracy_high": 4,
        "no_information_rate": 4,
        "no_information_p": 7,
        "kappa": 4,
        "symmetry_p": 7,
    }
    assert [round(found[name], places) for name, places in decimals.items()] == caret


def test_measures_equal_scikit_learns():
    true, predicted = np.random.default_rng(0).choice(["c", "a", "b"], (2, 200), p=[0.6, 0.3, 0.1])
    found = measure(true, predicted, ["c", "a", "b"])
    found |= further_measures(confusion_matrix(true, predicted, ["c", "a", "b"]))
    others = [(true != name, predicted != name) for name in "abc"]
    expected = {
        "accuracy": metrics.accuracy_score(true, predicted),
        "precision": metrics.precision_score(true, predicted, average="weighted"),
        "f1": metrics.f1_score(true, predicted, average="weighted"),
        "sensitivity": metrics.recall_score(true, predicted, average="macro"),
        "specificity": np.mean([metrics.recall_score(*pair) for pair in others]),
        "balanced_accuracy": metrics.balanced_accuracy_score(true, predicted),
        "kappa": metrics.cohen_kappa_score(true, predicted),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_two_classes_use_the_positive_one():
    found = measure([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 0], [0, 1], positive=1)
    assert (found["sensitivity"], found["specificity"]) == (0.5, 0.75)


@pytest.mark.parametrize("correct", [0, 3, 10])
def test_the_exact_interval_equals_scipys(correct):
    assert exact_interval(correct, 10) == pytest.approx(
        tuple(stats.binomtest(correct, 10).proportion_ci())
    )


def test_mcnemar_counts_only_disagreements():
    a, b = np.repeat([[True, False, True], [False, True, True]], [12, 3, 50], axis=1)
    assert mcnemar(a, b) == pytest.approx(stats.binomtest(3, 15).pvalue)
    assert mcnemar(a, a) == 1
    assert symmetry_test(np.array([[9, 12], [3, 9]])) == pytest.approx(stats.chi2.sf(64 / 15, 1))


def test_the_corrected_t_test_widens_the_plain_one():
    gaps = np.array([0.01, 0.03, -0.01, 0.02, 0.04])
    plain = stats.ttest_1samp(gaps, 0)
    expected = 2 * stats.t.sf(plain.statistic / np.sqrt(1 + 5 / 4), 4)
    assert corrected_t_test(gaps, 1 / 4) == pytest.approx(expected)
    assert corrected_t_test(np.zeros(5), 1 / 4) == 1


def test_holm():
    np.testing.assert_allclose(holm([0.04, np.nan, 0.01, 0.03]), [0.06, np.nan, 0.03, 0.06])


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("uniform", [[0.7, 0.15, 0.15], [0.15, 0.7, 0.15], [0.15, 0.15, 0.7]]),
        ("class_to_class", [[0.7, 0.3, 0], [0, 0.95, 0.05], [0.3, 0, 0.7]]),
    ],
)
def test_flips_follow_their_rates(kind, expected):
    y = np.repeat(["a", "b", "c"], 20_000)
    flipped = flip_labels(y, 0.3, kind, random_state=0)
    np.testing.assert_allclose(
        confusion_matrix(y, flipped, list("abc")) / 20_000, expected, atol=0.01
    )
    np.testing.assert_array_equal(flipped, flip_labels(y, 0.3, kind, random_state=0))
