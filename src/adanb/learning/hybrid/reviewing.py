"""Setting up the review of encoded rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from adanb.learning.boosting.classifier import AdaBoostClassifier
from adanb.learning.core.base import Rows, encode_groups
from adanb.learning.core.calibration import Calibrator
from adanb.learning.core.copies import find_copies, first_rows
from adanb.learning.core.cross_fit import cross_fit
from adanb.learning.core.hashing import hash_rows, number_hashes, scramble
from adanb.learning.core.probabilities import log_softmax
from adanb.learning.core.row_scores import RowScores
from adanb.learning.linear.bases import find_bases
from adanb.learning.linear.classifier import LinearClassifier
from adanb.learning.naive_bayes.classifier import NaiveBayesClassifier
from adanb.learning.noise.annotators import Votes, weigh_votes
from adanb.learning.noise.correction import LEAST_SCORE
from adanb.learning.noise.posterior import infer_posterior
from adanb.learning.noise.review import Review
from adanb.learning.noise.rules import apply_rule


def start_review(
    data: Rows,
    annotators: np.ndarray | None = None,
    seed: int = 0,
    n_jobs: int | None = -1,
    row_scores: Sequence[RowScores] | None = None,
) -> Review:
    """Judge each distinct row once, in an order that depends on the cells alone.

    `annotators` has a name or a code for each row. `row_scores` are the three classifiers' scores
    for the rows, if they are at hand.
    """
    who = np.zeros(len(data), int) if annotators is None else encode_groups(annotators)
    items, hashes = _find_items(data, None if annotators is None else who, seed)
    votes, firsts = Votes(items, who, data.labels), first_rows(items)
    counts = votes.counts(len(data.classes))
    # The classifiers learn the majority's label. A tie goes to a class at random.
    turns = (np.arange(counts.shape[1], dtype=np.uint64) + hashes[:, np.newaxis]) % counts.shape[1]
    labels = (counts * counts.shape[1] + turns.astype(int)).argmax(axis=1).astype(np.int32)
    distinct = replace(data.take(firsts), labels=labels)
    if distinct.groups is not None:
        groups = pd.factorize(distinct.groups)[0]
        distinct.groups = None if groups.max() + 1 == len(groups) else groups

    if row_scores is None:
        parts = _score(distinct, seed, n_jobs)
    else:
        parts = [
            replace(part, given=distinct.given, scores=[each[firsts] for each in part.scores])
            for part in row_scores
        ] or [RowScores(distinct.given, [])]
    report = apply_rule("posterior", parts)
    every = [each for part in parts for each in part.scores] or [np.zeros(counts.shape)]
    scores = [_blend(part.scores, distinct) for part in parts if part.scores]
    if annotators is None:
        prior = infer_posterior(distinct.given, every).proba
        # Where copies disagree, each of their labels is as likely as its share and the cells say.
        split = np.flatnonzero((counts > 0).sum(axis=1) > 1)
        odds = counts[split] * np.exp(_blend(every, distinct)[split])
        prior[split] = odds / odds.sum(axis=1, keepdims=True)
    else:
        prior = weigh_votes(votes, _blend(every, distinct))
    bases = partial(find_bases, distinct)
    return Review(votes, annotators is not None, report, prior, scores, bases, hashes)


def _find_items(data: Rows, who: np.ndarray | None, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's item, and each item's hash. Items are numbered in the hashes' order."""
    hashes = hash_rows(data)
    items, cells = find_copies(data, hashes), number_hashes(hashes)[0]
    if who is not None:
        # However coarse the columns, equal rows are one item unless somebody labelled two.
        is_repeat = pd.Index(cells * (who.max() + 1) + who).duplicated()
        items = pd.factorize(np.where(np.isin(cells, cells[is_repeat]), items, -1 - cells))[0]
    firsts = first_rows(items)
    # Items that match by chance differ in their labels, or else only in their places.
    is_matched = np.bincount(cells[firsts])[cells[firsts]] > 1
    hashes = hashes[firsts] + (is_matched * data.labels[firsts]).astype(np.uint64)
    places = pd.Series(hashes).groupby(hashes, sort=False).cumcount().to_numpy(np.uint64)
    hashes = scramble(scramble(hashes + np.uint64(seed)) + places)
    order = np.argsort(hashes)
    return np.argsort(order)[items], hashes[order]


def _score(data: Rows, seed: int, n_jobs: int | None) -> list[RowScores]:
    scores = []
    for estimator in (
        AdaBoostClassifier(n_jobs=n_jobs),
        NaiveBayesClassifier(),
        LinearClassifier(),
    ):
        with cross_fit(estimator, data, seed, n_jobs) as part:
            scores.append(part.oof_scores())
    return scores


def _blend(scores: list[np.ndarray], data: Rows) -> np.ndarray:
    """Return calibrated log-probabilities of the given label."""
    blend = Calibrator(scores, data.labels, data.weights).fit()
    return np.maximum(log_softmax(blend.scores(scores)), LEAST_SCORE)
