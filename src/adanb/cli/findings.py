"""What a review has found, in sentences."""

import numpy as np
import pandas as pd

from adanb._utils.wording import counted
from adanb.learning.noise.review import Batch, Review

_MOST_PAIRS = 5
_MOST_ANNOTATORS = 30


def describe(review: Review, batch: Batch, annotators: pd.Categorical | None) -> str:
    found = _describe_checks(review, batch) if len(review.checks) else _describe_slips(review)
    return found if annotators is None else f"{_describe_annotators(review, annotators)}\n\n{found}"


def _describe_slips(review: Review) -> str:
    assert review.unchecked.noise_range is not None
    (low, high), rate = review.unchecked.noise_range, review.unchecked.rate
    what = "the items' combined labels" if review.has_annotators else "labels"
    likeliest = "" if rate is None else f", most likely {rate:.1%}"
    return (
        f"Random slips: {low:.1%} to {high:.1%} of {what}{likeliest}.\n"
        "Mistakes that follow a pattern would not show in that range: to find them, fill in the "
        "sheet's column `checked` and pass the sheet back."
    )


def _describe_checks(review: Review, batch: Batch) -> str:
    checks, classes = review.checks, review.unchecked.classes
    given, n_random = review.votes.labels[checks.rows], int((checks.drawn_from > 0).sum())
    lines = [
        f"Checked: {counted(len(checks), 'row')}, {n_random:,} of them drawn at random; "
        f"{(given != checks.labels).sum():,} had a wrong label."
    ]
    estimate, low, high = review.rate()
    if n_random or low == high:
        lines.append(f"Wrong labels: {estimate:.1%} (95% interval {low:.1%} to {high:.1%}).")
    else:
        lines.append(
            f"Wrong labels: at least {low:.1%}. For a rate, check the rows marked `random`."
        )

    mistakes = review.mistakes()
    shares = mistakes / np.maximum(mistakes.sum(axis=1, keepdims=True), 1)
    seen = np.zeros(mistakes.shape, dtype=int)
    np.add.at(seen, (given, checks.labels), given != checks.labels)
    pairs = sorted(zip(*np.nonzero(seen), strict=True), key=lambda pair: -mistakes[pair])
    lines += ["The model of the checks estimates:"] * bool(pairs)
    lines += [
        f"  `{classes[label]}` is really `{classes[true]}` in {shares[label, true]:.0%} of rows "
        f"({seen[label, true]:,} seen)"
        for label, true in pairs[:_MOST_PAIRS]
    ]
    if len(rows := np.concatenate(batch)):
        expected, low, high = review.forecast(rows)
        lines.append(
            f"Checking the next {counted(len(rows), 'row')} should find about "
            f"{counted(expected, 'more mistake')} ({low:,} to {high:,})."
        )
    return "\n".join(lines)


def _describe_annotators(review: Review, annotators: pd.Categorical) -> str:
    names = pd.factorize(np.asarray(annotators), use_na_sentinel=False)[1]
    table = pd.DataFrame(
        {
            "annotator": pd.Series(names).fillna("(blank)"),
            "labels": np.bincount(review.votes.annotators),
            "error rate": review.votes.error_rates(review.proba),
        }
    ).sort_values(["error rate", "annotator"], ascending=False)
    shown = table[:_MOST_ANNOTATORS].to_string(index=False, float_format="{:.1%}".format)
    rest = len(table) - _MOST_ANNOTATORS
    return (
        f"{counted(len(table), 'annotator')} labelled {counted(len(review.prior), 'item')}. "
        f"Estimated error rates:\n{shown}" + f"\nand {rest:,} with lower rates" * (rest > 0)
    )


def describe_batch_size(batch: Batch, n_test: int = 0) -> str:
    n_random = len(batch.random) + n_test
    return f"{counted(len(batch.suspects), 'suspect')} and {counted(n_random, 'random row')}"
