"""What a filter rule found."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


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
    scores: np.ndarray  # (n_rows,) from 0 to 1, higher for a more suspect row
    suggested: np.ndarray  # (n_rows,) the likeliest true label
    probability: np.ndarray  # (n_rows,) of the suggested label
    sample_weight: np.ndarray  # (n_rows,) scales the row's weight for the learner; 0 if dropped
    # The chance of each label (column) for a row of each true class. None for a rule that does
    # not estimate it, and where noise cannot be told from class overlap.
    transition_matrix: np.ndarray | None = None
    importances: np.ndarray | None = None  # of each column, if either part is AdaBoost
    shortlist: list[str] | None = None  # of kinds of tree, if either part searched for them
    corrected: CorrectedLabels | None = None  # if set, the learner trains on these instead

    @property
    def changes_rows(self) -> bool:
        """Whether the learner differs from a plain model of the given labels."""
        return self.corrected is not None or bool((self.sample_weight != 1).any())

    @property
    def rate(self) -> float | None:
        """The estimated share of rows that are mislabelled."""
        return None if self.transition_matrix is None else float(self._doubts().mean())

    def suspects(self) -> pd.DataFrame:
        """Return the dropped rows, worst first. `row` is the position, from 0."""
        rows = np.flatnonzero(self.mask)
        rows = rows[np.argsort(-self.scores[rows], kind="stable")]
        return pd.DataFrame(
            {
                "row": rows,
                "given": self.classes[self.labels[rows]],
                "suggested": self.classes[self.suggested[rows]],
                "probability": self.probability[rows],
            }
        )

    def by_class(self) -> pd.DataFrame:
        """Return, for each given label, its rows, those dropped and the estimated share wrong."""
        n_classes = len(self.classes)
        rows = np.bincount(self.labels, minlength=n_classes)
        wrong = np.bincount(self.labels, self._doubts(), n_classes)
        return pd.DataFrame(
            {
                "class": self.classes,
                "rows": rows,
                "dropped": np.bincount(self.labels[self.mask], minlength=n_classes),
                "noise_rate": np.nan if self.transition_matrix is None else wrong / rows,
            }
        )

    def _doubts(self) -> np.ndarray:
        return self.scores if has_flips(self.transition_matrix) else np.zeros(len(self.scores))


def has_flips(flips: np.ndarray | None) -> bool:
    return flips is not None and bool(np.trace(flips) < len(flips))
