"""How held-out predictions compare with the given labels, from the surest rows down."""

import numpy as np

from adanb.core.probabilities import softmax

_LOW_RATE = 0.05
_HARD_CLASS_ERROR = 0.2
_LEAST_KAPPA = 0.25
# A class levels off if its less sure half keeps this share of the surer half's lead.
_LEVEL_LEAD = 0.55
# All rows' errors level off if the first quarter has this share of the second's, beyond doubt.
_LEVEL_ERROR = 0.75
_LEVEL_OVERALL_LEAD = 0.85


class Record:
    """Counts of given labels among the rows predicted as each class.

    Attributes
    ----------
    first, second : ndarray of shape (n_classes, n_classes)
        For the surest quarter of each predicted class, and for the next quarter.
    """

    def __init__(self, scores: np.ndarray, labels: np.ndarray) -> None:
        proba, (n_rows, k) = softmax(scores), scores.shape
        predicted, counts = proba.argmax(axis=1), np.bincount(labels, minlength=k)
        is_wrong = predicted != labels
        self.error = is_wrong.mean()
        self._has_hard_class = (np.bincount(labels, is_wrong, k) > _HARD_CLASS_ERROR * counts).any()
        chance_error = 1 - counts @ np.bincount(predicted, minlength=k) / n_rows**2
        kappa = 1 - self.error / max(chance_error, 1e-12)
        self.is_near_chance = kappa - 1 / np.sqrt(n_rows) < _LEAST_KAPPA

        surest_first = np.argsort(-proba.max(axis=1), kind="stable")
        self.error_when_surest = is_wrong[surest_first[: max(10, n_rows // 10)]].mean()
        quarters = np.zeros((4, k, k))
        for label in range(k):
            given = labels[surest_first[predicted[surest_first] == label]]
            quarters[:, label] = [np.bincount(q, minlength=k) for q in np.array_split(given, 4)]
        self.first, self.second = quarters[:2]
        self.surer_half, self._other_half = quarters[:2].sum(axis=0), quarters[2:].sum(axis=0)

    def rate(self, flips: np.ndarray) -> float:
        """Return the share of all rows that `flips` would mislabel."""
        return float(np.average(1 - np.diag(flips), weights=self.surer_half.sum(axis=1)))

    def could_mistake(self, rate: float) -> bool:
        """The few hopeless rows of a hard class look just like a little noise."""
        return bool(self._has_hard_class and rate < _LOW_RATE)

    def level_classes(self) -> np.ndarray:
        """Return which classes have a plateau. In the others, the errors could all be overlap."""
        doubt = 1 / np.sqrt(self._other_half.sum(axis=1) + 1)
        return _leads(self._other_half) + doubt >= _LEVEL_LEAD * _leads(self.surer_half)

    def has_plateau(self) -> bool:
        """Whether many rows show an error that stops falling, and more than one class is known."""
        first, second = error_of(self.first), error_of(self.second)
        doubt = 2 * np.sqrt(2 * second * (1 - second) / max(1, self.second.sum()))
        sizes = self.first.sum(axis=1)
        leads = [np.average(_leads(part), weights=sizes) for part in (self.first, self.second)]
        is_known = _leads(self.first) > 2 / np.sqrt(sizes + 1)
        return bool(
            first - doubt >= _LEVEL_ERROR * second
            and leads[1] >= _LEVEL_OVERALL_LEAD * leads[0]
            and is_known.sum() > 1
        )


def error_of(counts: np.ndarray) -> float:
    return float(1 - np.trace(counts) / max(1, counts.sum()))


def _leads(counts: np.ndarray) -> np.ndarray:
    """Return how far each class's own label leads the commonest other, as a share of its rows."""
    rival = (counts * (1 - np.eye(len(counts)))).max(axis=1)
    return (np.diag(counts) - rival) / np.maximum(counts.sum(axis=1), 1)
