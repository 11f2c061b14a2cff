"""What a filter rule found."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

_NEAR_CHANCE = 0.2  # an upper limit above this, with no slips shown


@dataclass
class CorrectedLabels:
    """Labels that replace the given ones. A row in doubt stands once for each likely label."""

    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray  # scale the row's own weight


@dataclass
class NoiseReport:
    """The verdict on each training row. Labels are positions in `classes`."""

    classes: np.ndarray
    labels: np.ndarray  # (n_rows,) as given
    mask: np.ndarray  # (n_rows,) true for a dropped row
    scores: np.ndarray  # (n_rows,) the chance that the label is wrong
    suggested: np.ndarray  # (n_rows,) the likeliest label other than the given one
    probability: np.ndarray  # (n_rows,) of the suggested label
    sample_weight: np.ndarray  # (n_rows,) scales the row's weight for the learner; 0 if dropped
    # The chance of each label (column) for a row of each true class. None unless `noise_range`
    # excludes 0.
    transition_matrix: np.ndarray | None = None
    importances: np.ndarray | None = None  # of each column, if either part is AdaBoost
    shortlist: list[str] | None = None  # of kinds of tree, if either part searched for them
    corrected: CorrectedLabels | None = None  # if set, the learner trains on these instead
    # Limits on the share of labels that are random slips. Mistakes that follow a pattern in the
    # cells do not show. None for a rule that does not estimate it.
    noise_range: tuple[float, float] | None = None
    suspected: np.ndarray | None = None  # (n_rows,) true for a row to show a person; None is `mask`
    weighted_score: float | None = None  # the mean of `scores`, if the rows were given weights
    index: np.ndarray | None = None  # (n_rows,) of the DataFrame that the rows came from

    @property
    def changes_rows(self) -> bool:
        """Whether the learner differs from a plain model of the given labels."""
        return self.corrected is not None or bool((self.sample_weight != 1).any())

    @property
    def is_near_chance(self) -> bool:
        """Whether even the surest rows often disagree with their labels, and not from slips."""
        low, high = self.noise_range or (0, 1)
        return low == 0 and high > _NEAR_CHANCE

    @property
    def rate(self) -> float | None:
        """The estimated share of random slips; None unless there surely are some."""
        matrix = self.transition_matrix
        if matrix is None or np.trace(matrix) == len(matrix):
            return None
        mean = self.scores.mean() if self.weighted_score is None else self.weighted_score
        return float(np.clip(mean, *(self.noise_range or (0, 1))))

    def suspects(self, n: int | None = None) -> pd.DataFrame:
        """Return the rows worth a look, or the `n` worst, worst first. `row` counts from 0."""
        is_listed = self.mask if self.suspected is None else self.suspected
        rows = np.flatnonzero(is_listed) if n is None else np.arange(len(self.scores))
        rows = rows[np.argsort(-self.scores[rows], kind="stable")[:n]]
        return pd.DataFrame(
            {
                "row": rows,
                "given": self.classes[self.labels[rows]],
                "suggested": self.classes[self.suggested[rows]],
                "probability": self.probability[rows],
            },
            index=rows if self.index is None else self.index[rows],
        )

    def by_class(self) -> pd.DataFrame:
        """Return, for each given label, its rows, those dropped and the estimated share wrong."""
        n_classes = len(self.classes)
        rows = np.bincount(self.labels, minlength=n_classes)
        wrong = np.bincount(self.labels, self.scores, n_classes)
        return pd.DataFrame(
            {
                "class": self.classes,
                "rows": rows,
                "dropped": np.bincount(self.labels[self.mask], minlength=n_classes),
                "noise_rate": np.nan if self.rate is None else wrong / np.maximum(rows, 1),
            }
        )


def index_of(X: Any) -> np.ndarray | None:
    """Return a DataFrame's index, for `NoiseReport.index`, unless it just counts the rows."""
    if not isinstance(X, pd.DataFrame) or X.index.equals(pd.RangeIndex(len(X))):
        return None
    return X.index.to_numpy()
