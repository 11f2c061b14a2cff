"""The review of a table's labels: which rows to check next, and what the checks show.

It works on *items*: a row together with its copies, or with the other annotators' votes on it.
An item has one true label, so one check settles all its rows.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from adanb.learning.core.copies import first_rows
from adanb.learning.core.hashing import scramble
from adanb.learning.noise.annotators import Votes
from adanb.learning.noise.checks import Checks, Rate, estimate_rate, forecast_mistakes
from adanb.learning.noise.correction import correct_labels
from adanb.learning.noise.report import CorrectedLabels, NoiseReport

RANDOM_SHARE = 0.25  # of a batch
_CONFIRMING = 0.25  # the worth of confirming a correction, beside making one
_LEAST_WEIGHT = 0.1  # of a label that the learner is to hear, beside the likeliest's
_LEAST_PROBABILITY = 0.02  # labels alone never rule a class out


class Batch(NamedTuple):
    suspects: np.ndarray  # rows, the likeliest wrong first
    random: np.ndarray  # rows, in the order drawn


@dataclass
class Review:
    """Arrays have an entry for each item, but those of `votes` and `checks`."""

    votes: Votes
    has_annotators: bool
    unchecked: NoiseReport  # on the items, from their labels alone
    prior: np.ndarray  # (n_items, n_classes), of the true class before any check
    scores: Sequence[np.ndarray]  # each classifier's out-of-fold log-probabilities
    find_bases: Callable[[], list[np.ndarray]]  # called once, when there are checks
    hashes: np.ndarray  # of the cells and the seed
    checks: Checks = field(default_factory=Checks)

    def add(self, checks: Checks) -> None:
        self.checks += checks
        vars(self).pop("proba", None)

    @property
    def next_round(self) -> int:
        return int(self.checks.rounds.max(initial=0)) + 1

    @cached_property
    def proba(self) -> np.ndarray:
        """Shape (n_items, n_classes): the chance of each true class."""
        if not len(self.checks) or self.prior.shape[1] == 1:
            return self.prior
        checks, given = self._item_checks(), self.unchecked.labels
        log_prior = np.log(self.prior + _LEAST_PROBABILITY)
        return correct_labels(
            log_prior, self.scores, given, self._bases, checks.rows, checks.labels
        )

    def doubts(self) -> np.ndarray:
        """Return each row's chance of being mislabelled."""
        return 1 - self.proba[self.votes.items, self.votes.labels]

    def best_labels(self) -> np.ndarray:
        """Return each row's label. With no checks or annotators, only sure slips are changed."""
        labels = self.proba.argmax(axis=1)[self.votes.items]
        if not (len(self.checks) or self.has_annotators):
            labels = np.where(self.unchecked.mask[self.votes.items], labels, self.votes.labels)
        labels[self.checks.rows] = self.checks.labels
        return labels

    def next_batch(self, size: int, n_random: int | None = None) -> Batch:
        """Return unchecked rows, one for each item. It is the same until a check is added.

        The first suspects are the likeliest wrong. Later ones are mostly those whose best label
        is least sure, since checking a label that the model already corrects gains little.
        """
        items = np.flatnonzero(~self.is_checked())
        size = min(size, len(items))
        n_random = min(round(RANDOM_SHARE * size) if n_random is None else n_random, size)
        drawn = draw_order(self.hashes[items], self.next_round)
        random, others = items[drawn[:n_random]], np.sort(items[drawn[n_random:]])
        labels = self._doubted_labels()
        is_other = np.arange(self.proba.shape[1]) != labels[:, np.newaxis]
        worth = doubts = np.einsum("ik,ik->i", self.proba, is_other)
        if len(self.checks):
            worth = _CONFIRMING * doubts + (1 - _CONFIRMING) * (1 - self.proba.max(axis=1))
        suspects = others[np.argsort(-worth[others], kind="stable")[: size - n_random]]
        suspects = suspects[np.argsort(-doubts[suspects], kind="stable")]
        bearers = np.flatnonzero(self.votes.labels == labels[self.votes.items])
        rows = first_rows(self.votes.items, among=bearers)
        return Batch(rows[suspects], rows[random])

    def count_suspects(self) -> int:
        """Return how many items are worth a look on their labels alone."""
        assert self.unchecked.suspected is not None
        return int((self.unchecked.suspected | ((self._counts > 0).sum(axis=1) > 1)).sum())

    def is_checked(self) -> np.ndarray:
        """Return a mask of the items."""
        return np.bincount(self.votes.items[self.checks.rows], minlength=len(self.prior)) > 0

    def _doubted_labels(self) -> np.ndarray:
        """Return the label to ask about for each item: its votes' verdict, or its worst copy's."""
        if self.has_annotators:
            return self.unchecked.labels
        return np.where(self._counts > 0, self.proba, np.inf).argmin(axis=1)

    def rate(self, last_round: float = np.inf) -> Rate:
        checks = self._item_checks()
        checks = checks.take(checks.rounds <= last_round)
        sizes = self._counts[checks.rows].sum(axis=1)
        wrong = sizes - self._counts[checks.rows, checks.labels]
        return estimate_rate(checks, wrong, sizes, len(self.votes.items), self.doubts().mean())

    def forecast(self, rows: np.ndarray) -> tuple[int, int, int]:
        return forecast_mistakes(self.doubts()[rows], len(self.checks))

    def progress(self) -> list[dict[str, Any]]:
        """Return, up to each round, the rows checked, the mistakes among them, and the rate."""
        is_wrong, found = self.checks.labels != self.votes.labels[self.checks.rows], []
        for last in np.unique(self.checks.rounds):
            so_far = self.checks.rounds <= last
            rate = dict(zip(("rate", "low", "high"), self.rate(last), strict=True))
            found.append(
                {"checked": int(so_far.sum()), "found": int(is_wrong[so_far].sum())} | rate
            )
        return found

    def mistakes(self) -> np.ndarray:
        """Return the expected rows for each given label (row) and true class (column)."""
        return np.einsum("ig,it->gt", self._counts, self.proba)

    def report(self) -> NoiseReport:
        """Return the verdict on each row, and labels to train on if more is known than they say."""
        items, given, unchecked = self.votes.items, self.votes.labels, self.unchecked
        others = self.proba[items]
        others[np.arange(len(items)), given] = -1
        report = replace(
            unchecked,
            labels=given,
            mask=unchecked.mask[items],
            sample_weight=unchecked.sample_weight[items],
            scores=self.doubts(),
            suggested=others.argmax(axis=1).astype(np.int32),
            probability=np.maximum(others.max(axis=1), 0),
            suspected=None if unchecked.suspected is None else unchecked.suspected[items],
        )
        if not (len(self.checks) or self.has_annotators):
            return report
        is_likely = self.proba >= _LEAST_WEIGHT * self.proba.max(axis=1, keepdims=True)
        is_likely[self.proba.argmax(axis=0), np.arange(is_likely.shape[1])] = (
            True  # keep each class
        )
        likely, labels = np.nonzero(is_likely)
        weights = np.maximum(self.proba[likely, labels], _LEAST_PROBABILITY)
        is_wrong = self.best_labels() != given
        return replace(
            report,
            mask=is_wrong,
            suspected=is_wrong | (np.arange(len(given)) == report.scores.argmax()),
            sample_weight=1 - report.scores,
            corrected=CorrectedLabels(first_rows(items)[likely], labels.astype(np.int32), weights),
        )

    def _item_checks(self) -> Checks:
        """Return each item's earliest check, with the item in place of the row."""
        checks = self.checks.take(np.argsort(self.checks.rounds, kind="stable"))
        checks = replace(checks, rows=self.votes.items[checks.rows])
        return checks.take(np.unique(checks.rows, return_index=True)[1])

    @cached_property
    def _counts(self) -> np.ndarray:
        return self.votes.counts(self.prior.shape[1])

    @cached_property
    def _bases(self) -> list[np.ndarray]:
        return self.find_bases()


def draw_order(hashes: np.ndarray, salt: int) -> np.ndarray:
    """Return a random order of rows that does not depend on the order that they stand in."""
    return np.argsort(scramble(hashes ^ scramble(np.array([salt], dtype=np.uint64))), kind="stable")
