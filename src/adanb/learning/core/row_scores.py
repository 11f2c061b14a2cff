"""What a classifier tells the noise filter about the training rows. It is all arrays."""

from dataclasses import dataclass

import numpy as np


@dataclass
class GivenLabels:
    """The training rows, without their cells."""

    classes: np.ndarray
    labels: np.ndarray  # (n_rows,), positions in `classes`
    weights: np.ndarray  # (n_rows,), none negative
    groups: np.ndarray | None = None  # (n_rows,), codes; a fold never splits a group


@dataclass
class RowScores:
    """One classifier's log-probabilities of every training row, up to a factor and offsets."""

    given: GivenLabels
    # Each is (n_rows, n_classes). AdaBoost gives one for each kind of tree that its search
    # favours. There are none if the table is too small to hold rows out.
    scores: list[np.ndarray]
    importances: np.ndarray | None = None  # (n_columns,)
    shortlist: list[str] | None = None  # the kinds of tree worth growing on filtered rows


@dataclass
class Validation:
    """A fitted model's calibrated scores for training rows that its like did not see."""

    rows: np.ndarray
    scores: np.ndarray  # (len(rows), n_classes)
