"""The default rule on arrays. Rows are Gaussian, so the best possible scores are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from adanb.learning.core.row_scores import GivenLabels, RowScores
from adanb.learning.noise.rules import apply_rule

APART, OVERLAPPING = [[0], [4]], [[0], [1.5]]


def uniform(rate, k=2):
    return rate / (k - 1) + (1 - rate * k / (k - 1)) * np.eye(k)


def simulate(centres, transitions, n_rows=2000, priors=None, seed=0):
    """Return scores that have learned the slips, as good models do, and which labels are wrong."""
    rng, centres, k = np.random.default_rng(seed), np.array(centres), len(centres)
    priors = np.full(k, 1 / k) if priors is None else priors
    true = rng.choice(k, n_rows, p=priors)
    cells = centres[true] + rng.normal(size=(n_rows, centres.shape[1]))
    labels = (rng.random((n_rows, 1)) > np.cumsum(transitions, axis=1)[true, :-1]).sum(axis=1)
    proba = softmax(np.log(priors) - ((cells[:, np.newaxis] - centres) ** 2).sum(axis=2) / 2, 1)
    given = GivenLabels(np.arange(k), labels, np.ones(n_rows))
    return RowScores(given, [np.log(proba @ transitions)]), labels != true


def judge(scores):
    return apply_rule("posterior", [scores])


def take(scores, rows, groups=None):
    given = GivenLabels(scores.given.classes, scores.given.labels[rows], np.ones(len(rows)), groups)
    return RowScores(given, [scores.scores[0][rows]])


SWAPS = np.kron(np.eye(2), uniform(0.15))
CASES = {
    "uniform": (APART, uniform(0.2), 2000, None),
    "one way": (APART, [[1, 0], [0.3, 0.7]], 2000, [0.75, 0.25]),
    "many classes": (5 * np.eye(10), uniform(0.1, 10), 2000, None),
    "swaps within pairs": (5 * np.eye(4), SWAPS, 2000, None),
    "a rare class": (APART, uniform(0.05), 2000, [0.99, 0.01]),
}


@pytest.mark.parametrize("case", CASES)
def test_separable_classes_get_a_narrow_range_that_holds_the_rate(case):
    runs = [simulate(*CASES[case], seed) for seed in range(10)]
    reports, rates = [judge(scores) for scores, _ in runs], [wrong.mean() for _, wrong in runs]
    lows, highs = np.transpose([report.noise_range for report in reports])
    assert ((lows <= rates) & (rates <= highs)).sum() >= 9
    assert (highs - lows).max() < 0.08
    for report, (_, is_wrong) in zip(reports, runs, strict=True):
        assert is_wrong[report.suspects(is_wrong.sum())["row"]].mean() > 0.75


@pytest.mark.parametrize("case", ["uniform", "one way", "many classes", "swaps within pairs"])
def test_the_transition_matrix_is_recovered(case):
    centres, transitions, _, priors = CASES[case]
    scores, is_wrong = simulate(centres, transitions, 10_000, priors)
    report = judge(scores)
    np.testing.assert_allclose(report.transition_matrix, transitions, atol=0.03)
    assert report.rate == pytest.approx(is_wrong.mean(), abs=0.015)


@pytest.mark.parametrize("n_rows", [100, 1500, 20_000])
@pytest.mark.parametrize("centres", [APART, OVERLAPPING, [[0], [0.2]], [[-9], [0], [0.5]]])
def test_overlap_is_not_called_noise_and_still_has_suspects(centres, n_rows):
    for seed in range(3):
        report = judge(simulate(centres, np.eye(len(centres)), n_rows, seed=seed)[0])
        assert report.noise_range[0] == 0 < report.noise_range[1]
        assert report.rate is None and not report.changes_rows and not report.mask.any()
        suspects = report.suspects()
        assert len(suspects) and (suspects["given"] != suspects["suggested"]).all()


def test_chances_of_being_wrong_are_calibrated_where_classes_overlap():
    runs = [simulate([[0], [2.5]], uniform(0.2), 3000, seed=seed) for seed in range(8)]
    said = np.concatenate([judge(scores).scores for scores, _ in runs])
    is_wrong = np.concatenate([wrong for _, wrong in runs])
    for low, high in (0, 0.1), (0.1, 0.5), (0.5, 1):
        rows = (low < said) & (said <= high)
        assert is_wrong[rows].mean() == pytest.approx(said[rows].mean(), abs=0.08)


def test_slips_of_unknown_direction_keep_the_classes_shares():
    report = judge(simulate([[0], [0.3]], np.eye(2), priors=[0.9, 0.1])[0])
    into_common, into_rare = np.bincount(report.labels, report.scores)
    assert into_rare == pytest.approx(into_common, rel=0.05)


def test_the_order_of_rows_does_not_matter():
    scores, _ = simulate(APART, uniform(0.2))
    scores.scores[0] = scores.scores[0].round(2)  # with ties
    order = np.argsort(scores.given.labels)
    first, second = judge(scores), judge(take(scores, order))
    assert first.noise_range == pytest.approx(second.noise_range)
    np.testing.assert_allclose(first.scores[order], second.scores, atol=1e-3)


def test_copies_are_no_further_evidence():
    scores, _ = simulate(APART, uniform(0.2), 400)
    rows = np.tile(np.arange(400), 3)
    thrice = judge(take(scores, rows, groups=rows))
    assert thrice.noise_range == pytest.approx(judge(scores).noise_range, abs=0.002)


def test_rows_without_weight_do_not_count_and_the_scale_of_weights_is_free():
    scores, is_wrong = simulate(APART, uniform(0.2))

    def weighted(weights):
        return judge(replace(scores, given=replace(scores.given, weights=weights))).noise_range

    assert weighted(1.0 * ~is_wrong)[0] == 0
    assert weighted(np.full(2000, 1e6)) == pytest.approx(judge(scores).noise_range)
    assert np.isfinite(weighted(1.0 * scores.given.labels)).all()


@pytest.mark.parametrize("n_classes", [1, 2])
def test_with_no_scores_nothing_is_claimed(n_classes):
    given = GivenLabels(np.arange(n_classes), np.arange(12) % n_classes, np.ones(12))
    report = judge(RowScores(given, []))
    assert report.noise_range == (0, 1 - 1 / n_classes)
    assert report.rate is None and len(report.suspects()) and not report.mask.any()


def test_a_rare_class_that_is_never_certain_is_not_called_noise():
    rng = np.random.default_rng(0)
    cells = rng.normal(size=30_000)
    chance = 0.75 / (1 + np.exp(3 * (1 - cells)))  # as with sales, which nothing makes certain
    given = GivenLabels(np.arange(2), (rng.random(len(cells)) < chance) * 1, np.ones(len(cells)))
    report = judge(RowScores(given, [np.log(np.column_stack([1 - chance, chance]))]))
    assert report.rate is None and not report.changes_rows
