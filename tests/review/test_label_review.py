import numpy as np
import pandas as pd
import pytest

from adanb.io.model_file import load, save
from adanb.learning.hybrid.review import LabelReview
from adanb.learning.noise.annotators import Votes, weigh_votes
from adanb.learning.noise.checks import Checks, estimate_rate


@pytest.fixture(scope="module")
def patterned():
    """Most of one class is mislabelled by a rule, which labels alone cannot show."""
    X = np.random.default_rng(0).normal(size=(800, 4))
    truth = np.where(X[:, 0] > 0, "yes", "no")
    return X, np.where(X[:, 1] > -0.3, "no", truth), truth


def test_checks_undo_a_patterned_mistake(patterned, tmp_path):
    X, y, truth = patterned
    review, asked = LabelReview(X, y), []
    assert review.noise_rate()[1:] == (0, 1)
    for _ in range(5):
        rows = review.next_rows(20)
        _, fewest, most = review.expected_mistakes(rows)
        assert fewest <= (y != truth)[rows].sum() <= most
        assert (most - fewest < 20) == bool(asked)
        review.record(rows, truth[rows])
        asked += rows.tolist()
    assert len(set(asked)) == 100
    _, low, high = review.noise_rate()
    assert low < (y != truth).mean() < high
    assert (review.best_labels() != truth).sum() < (y != truth).sum() / 3
    save(review.fit_model(), tmp_path / "model.adanb")
    assert load(tmp_path / "model.adanb").score(X, truth) > 0.9


def test_checking_every_row_gives_the_exact_rate(patterned):
    X, y, truth = (array[:60] for array in patterned)
    review = LabelReview(X, y)
    rows = review.next_rows(100)
    review.record(rows, truth[rows])
    assert review.noise_rate() == pytest.approx([(y != truth).mean()] * 3)
    assert len(review.next_rows(5)) == 0 and np.array_equal(review.best_labels(), truth)


def test_a_check_is_never_overwritten_and_a_refused_call_changes_nothing(patterned):
    review = LabelReview(*(array[:60] for array in patterned[:2]))
    review.record([0, 1], ["yes", None])
    review.record([0], ["yes"])
    for rows, labels in [([2, 0], ["no", "no"]), ([2], ["maybe"]), ([60], ["no"]), ([-1], ["no"])]:
        with pytest.raises(ValueError, match=r"[Rr]ow"):
            review.record(rows, labels)
    assert sorted(review.next_rows(60)) == list(range(1, 60))


@pytest.mark.parametrize(
    "X",
    [
        np.zeros((40, 2)),
        np.arange(40).reshape(-1, 1) % 3,
        np.arange(12.0).reshape(6, 2),
        pd.DataFrame({"note": [f"the parcel {n} came {n % 7} days late again" for n in range(40)]}),
    ],
    ids=["constant", "coarse", "tiny", "text"],
)
@pytest.mark.filterwarnings("ignore:Classes with fewer")
def test_odd_tables_can_be_reviewed(X):
    y = np.arange(len(X)) % 2
    review = LabelReview(X, y)
    rows = review.next_rows(4)
    review.record(rows, 1 - y[rows])
    assert np.array_equal(review.best_labels()[rows], 1 - y[rows])
    assert review.fit_model().predict(X).shape == y.shape


def test_one_vote_a_row_is_enough_to_find_a_careless_annotator(patterned):
    X, _, truth = patterned
    who = np.array(list("abcde") * 160)
    guesses = np.random.default_rng(1).choice(["no", "yes"], 800)
    rates = LabelReview(X, np.where(who == "c", guesses, truth), who).annotator_errors()
    assert rates.pop("c") > 0.35 and rates.max() < 0.08


@pytest.mark.parametrize("rate", [0.02, 0.3])
def test_the_interval_holds_the_rate_however_suspects_are_chosen(rate):
    rng, n, held, widths = np.random.default_rng(0), 1000, [], []
    for _ in range(300):
        wrong, checks = (rng.random(n) < rate).astype(int), Checks()
        doubts = wrong + rng.normal(size=n)
        for number in range(1, 6):
            left = rng.permutation(np.setdiff1d(np.arange(n), checks.rows))
            rows = np.r_[left[:10], left[10:][np.argsort(-doubts[left[10:]])[:30]]]
            checks += Checks(rows, wrong[rows], np.full(40, number), np.repeat([n, 0], [10, 30]))
        _, low, high = estimate_rate(checks, checks.labels, np.ones(200), n, 0)
        held.append(low <= wrong.mean() <= high)
        widths.append(high - low)
    assert np.mean(held) > 0.92
    assert np.mean(widths) < 2 * 1.96 * np.sqrt(rate * (1 - rate) / 50) + 0.01


def test_a_reviewed_models_suspects_keep_the_frames_index(patterned):
    X, y, _ = patterned
    review = LabelReview(pd.DataFrame(X[:100], index=np.arange(100) + 500), y[:100])
    suspects = review.fit_model().noise_report_.suspects()
    assert suspects.index.tolist() == (suspects["row"] + 500).tolist()


def test_annotators_who_err_together_count_for_less():
    rng = np.random.default_rng(0)
    truth, is_hard = rng.integers(2, size=400), np.arange(400) % 2 == 0
    items, who = np.divmod(np.arange(400 * 15), 15)
    is_wrong = rng.random(len(items)) < np.where(is_hard, 0.45, 0.02)[items]
    proba = weigh_votes(Votes(items, who, truth[items] ^ is_wrong), np.zeros((400, 2)))
    accuracy = (proba.argmax(axis=1) == truth).mean()
    assert proba.max(axis=1).mean() == pytest.approx(accuracy, abs=0.06)


def test_dates_can_be_checked_as_labels(patterned):
    X, y, _ = patterned
    y = np.where(y == "yes", "2020-01-01", "2021-01-01").astype("datetime64[ns]")
    review = LabelReview(X[:60], y[:60])
    review.record([0, 1], y[:2])
    review.record([1, 2], pd.Series(y[1:3]))
    assert review.noise_rate().high == pytest.approx(57 / 60)
