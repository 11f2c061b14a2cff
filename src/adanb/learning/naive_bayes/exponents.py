"""How much each column's evidence should count, when columns repeat one another.

Naive Bayes raises each likelihood to an exponent, fitted here to the conditional likelihood of
the labels, as in Zaidi, Cerquides, Carman and Webb's WANBIA (2013).
"""

import numpy as np

from adanb._utils.threads import as_block
from adanb.learning.core.base import Rows
from adanb.learning.core.optimising import minimise
from adanb.learning.core.probabilities import log_softmax
from adanb.learning.core.term_counts import TermCounts
from adanb.learning.jit.decorators import summing_kernel
from adanb.learning.naive_bayes.counts import COLUMNS_PER_PASS, Tables, add_slots

_MOST_TERMS = 60_000_000  # rows x columns x classes; a larger table is sampled
_MOST_ROWS = 40_000
_STEPS = 15
_PULL = 2.0  # towards the starting proportions, in units of one row's log-likelihood


def fit_exponents(
    tables: Tables,
    terms: TermCounts | None,
    data: Rows,
    alpha: float,
    start: np.ndarray,
    least_gain: float,
) -> np.ndarray:
    """Return an exponent a column. A column whose `start` is 0 stays out.

    They are the best multiple of `start`, unless freeing them gains `least_gain` in log-likelihood.
    """
    n_rows = min(_MOST_ROWS, max(1000, _MOST_TERMS // (len(start) * len(data.classes))))
    log_priors = np.log(data.priors + 1e-300)
    if len(data.labels) > n_rows:
        data = data.take(np.random.default_rng(0).choice(len(data.labels), n_rows, replace=False))
    slots, labels = tables.slots(as_block(data.values)), data.labels
    weights, every_row = data.weights / data.weights.mean(), np.arange(len(labels))
    by_slot = tables.log_likelihoods(alpha)
    # Each row is scored without its own count, or a column of rare values would look perfect.
    own_count = (tables.log_likelihoods(alpha, left_out=1) - by_slot)[slots, labels[:, None]]
    # Steps are scaled by how much a column can say, which evens out the curvature.
    spread = by_slot.var(axis=1) * tables.counts.sum(axis=1) / data.weights.sum()
    spread = np.add.reduceat(spread, tables.starts)
    by_host = terms.left_out_scores(data, alpha) if terms else {}
    for host, term_scores in by_host.items():
        spread[host] += term_scores.var(axis=1).mean()
    scales = 1 / np.sqrt(spread + 30 / len(labels))

    def evidence(exponents: np.ndarray) -> np.ndarray:
        scores = np.zeros((len(labels), len(log_priors)))
        add_slots(slots, by_slot * np.repeat(exponents, tables.sizes)[:, None], scores)
        scores[every_row, labels] += np.einsum("ij,j", own_count, exponents)
        for host, term_scores in by_host.items():
            scores += exponents[host] * term_scores
        return scores

    def loss_and_slopes(scores: np.ndarray) -> tuple[float, np.ndarray]:
        log_proba = log_softmax(scores + log_priors)
        residuals = np.exp(log_proba) * weights[:, None]
        residuals[every_row, labels] -= weights
        return -(weights * log_proba[every_row, labels]).sum(), residuals

    # First one factor for all columns, by bisection on the slope; then each column's own.
    low, high, at_start = -7.0, 1.0, evidence(start)
    for _ in range(4):
        middle = (low + high) / 2
        slope = np.einsum("ij,ij", loss_and_slopes(at_start * 2**middle)[1], at_start)
        low, high = (low, middle) if slope > 0 else (middle, high)
    factor = 2 ** ((low + high) / 2)
    centre = start * factor
    pull = _PULL / max(centre.mean(), 0.01)

    def penalised(steps: np.ndarray) -> tuple[float, np.ndarray]:
        loss, residuals = loss_and_slopes(evidence(steps * scales))
        gradient = np.einsum("i,ij", residuals[every_row, labels], own_count)
        _add_gradient(slots, by_slot, residuals, gradient)
        for host, term_scores in by_host.items():
            gradient[host] += np.einsum("ij,ij", term_scores, residuals)
        drift = steps * scales - centre
        return loss + pull * (drift @ drift) / 2, (gradient + pull * drift) * scales

    bounds = [(0, None if first > 0 else 0) for first in start]
    found = minimise(penalised, centre / scales, bounds, maxiter=_STEPS, ftol=1e-5)
    gain = loss_and_slopes(at_start * factor)[0] - found.fun
    return found.x * scales if gain > least_gain else centre


@summing_kernel
def _add_gradient(
    slots: np.ndarray, by_slot: np.ndarray, residuals: np.ndarray, gradient: np.ndarray
) -> None:
    for start in range(0, len(gradient), COLUMNS_PER_PASS):
        own = gradient[start : start + COLUMNS_PER_PASS]
        for i in range(len(slots)):
            cells = slots[i, start:]
            if residuals.shape[1] == 2:  # a row's two residuals cancel
                for j in range(len(own)):
                    own[j] += (by_slot[cells[j], 0] - by_slot[cells[j], 1]) * residuals[i, 0]
                continue
            for j in range(len(own)):
                total = 0.0
                for label in range(residuals.shape[1]):
                    total += by_slot[cells[j], label] * residuals[i, label]
                own[j] += total
