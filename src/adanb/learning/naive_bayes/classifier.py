"""The naive Bayes estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from adanb._utils.threads import Threads
from adanb.learning.core.base import Rows, ScoringClassifier
from adanb.learning.core.cross_fit import CrossFit
from adanb.learning.core.features import Features
from adanb.learning.core.parameters import NAIVE_BAYES, check_parameters
from adanb.learning.core.term_counts import TermCounts
from adanb.learning.core.thresholded import ThresholdedClassifier
from adanb.learning.naive_bayes.counts import Tables, add_slots
from adanb.learning.naive_bayes.exponents import fit_exponents
from adanb.learning.naive_bayes.gaussians import Gaussians

_TERMS_DESCRIBED = 20


class NaiveBayesClassifier(ThresholdedClassifier, ScoringClassifier):
    """Naive Bayes on mixed columns (Ahammed, Harangi and Hajdu, 2021, section 3.2).

    Each column has one likelihood. Missing cells and unseen categories are left out. Free text
    adds a multinomial over its terms, as do the rarely set columns of a sparse matrix.

    Parameters
    ----------
    numeric : {"auto", "binned", "gaussian"}
        How numeric columns are modelled. "auto" is "binned" unless classes average fewer than
        20 rows, which is too few to fill bins.
    alpha : float
        Added to every count of a table; 1 is Laplace smoothing.
    n_bins : int or "auto"
        The most bins for a column. "auto" grows with the rows per class.
    var_smoothing : float
        The share of a variance that is added to each Gaussian's.
    variance_floor : {"column", "shared"}
        Whose variance that is: the column's own, so that units do not matter, or the widest
        column's, as in scikit-learn.
    all_gaussian : bool
        Model every column as a Gaussian, categories by their codes. With
        `variance_floor="shared"` this is the paper's model, and equals `GaussianNB`.
    class_weight, threshold, pos_label
        As in `NoiseFilteredClassifier`.

    Attributes
    ----------
    class_prior_ : ndarray of shape (n_classes,)
    attribute_weights_ : ndarray of shape (n_columns,)
        The exponent of each column's likelihood: 1, unless `AdaNBClassifier` has set it.

    Examples
    --------
    >>> X = pd.DataFrame({"sky": ["sun", "sun", "rain", "rain"], "wind": [2, None, 30, 25]})
    >>> NaiveBayesClassifier().fit(X, ["go", "go", "stay", "stay"]).predict(X).tolist()
    ['go', 'go', 'stay', 'stay']
    """

    def __init__(
        self,
        numeric: str = "auto",
        *,
        alpha: float = 1.0,
        n_bins: int | str = "auto",
        var_smoothing: float = 1e-9,
        variance_floor: str = "column",
        all_gaussian: bool = False,
        class_weight: Any = None,
        threshold: Any = None,
        pos_label: Any = None,
    ) -> None:
        self.numeric = numeric
        self.alpha = alpha
        self.n_bins = n_bins
        self.var_smoothing = var_smoothing
        self.variance_floor = variance_floor
        self.all_gaussian = all_gaussian
        self.class_weight = class_weight
        self.threshold = threshold
        self.pos_label = pos_label

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Count the tables and measure the Gaussians. A weight counts as that many rows."""
        data = self._read_training(X, y, sample_weight)
        self.fit_encoded(data).fit_decision(data)
        return self

    def fit_encoded(self, data: Rows) -> Self:
        check_parameters(self, **NAIVE_BAYES)
        data = data.weighted()
        priors = data.priors * self._class_factors(data)
        self.class_prior_ = priors / priors.sum() if self.class_weight else priors
        self.attribute_weights_ = np.ones(data.values.shape[1])

        n_bins = self._bins_for(max(data.weights.sum(), len(data.labels)) / len(data.classes))
        is_gaussian = self.all_gaussian | ((data.encoder.n_categories == 0) & (n_bins == 1))
        self.tables_ = None if is_gaussian.all() else Tables.fit(data, n_bins)
        self.terms_ = None if data.sparse is None else TermCounts.fit(data)
        self.gaussians_ = None
        if is_gaussian.any():
            is_shared = self.variance_floor == "shared"
            self.gaussians_ = Gaussians.fit(data, is_gaussian, self.var_smoothing, is_shared)
        return self

    def _bins_for(self, rows_per_class: float) -> int:
        if self.numeric == "gaussian" or (self.numeric == "auto" and rows_per_class < 20):
            return 1
        if self.n_bins == "auto":
            return int(np.clip(np.sqrt(rows_per_class), 2, 100))
        return int(self.n_bins)

    def cross_fit(self, data: Rows, seed: int, n_jobs: int | None) -> CrossFit:
        return _WeightedCrossFit(self, data, seed, n_jobs)

    def weigh_attributes(self, data: Rows, start: np.ndarray, least_gain: float = -np.inf) -> None:
        """Set the exponents to `start` or, where every column has a table, fit them from there."""
        self.attribute_weights_ = start
        if self.tables_ and not self.gaussians_:
            self.attribute_weights_ = fit_exponents(
                self.tables_, self.terms_, data.weighted(), self.alpha, start, least_gain
            )

    def rescale(self, factor: float, offsets: np.ndarray) -> None:
        """Make the scores `factor` times what they were, plus `offsets`."""
        self.attribute_weights_ = factor * self.attribute_weights_
        priors = self.class_prior_**factor * np.exp(offsets - offsets.max())
        self.class_prior_ = priors / priors.sum()

    def encoded_scores(self, features: Features) -> np.ndarray:
        values = features.values
        with np.errstate(divide="ignore"):
            scores = np.tile(np.log(self.class_prior_), (len(values), 1))
        if gaussians := self.gaussians_:
            add_densities = gaussians.scorer(self.attribute_weights_)
            Threads().map_blocks(lambda block, rows: add_densities(block, scores[rows]), values)
        if tables := self.tables_:
            exponents = np.repeat(self.attribute_weights_, tables.sizes)[:, np.newaxis]
            by_slot = tables.log_likelihoods(self.alpha) * exponents
            Threads().map_blocks(
                lambda block, rows: add_slots(tables.slots(block), by_slot, scores[rows]), values
            )
        if self.terms_:
            scores += self.terms_.scores(features.sparse, self.alpha, self.attribute_weights_)
        return scores

    def describe(self) -> str:
        """Return the priors and each column's table or Gaussians, as text."""
        check_is_fitted(self)
        parts = [("Priors", pd.DataFrame([self.class_prior_], ["P(class)"]))]
        by_slot = self.tables_.log_likelihoods(self.alpha) if self.tables_ else np.empty(0)
        for column, name in enumerate(self.encoder_.names):
            if (exponent := self.attribute_weights_[column]) != 1:
                name = f"{name} (exponent {exponent:.3g})"
            if self.gaussians_ and self.gaussians_.deviations[:, column].any():
                rows = [self.gaussians_.means[:, column], self.gaussians_.deviations[:, column]]
                parts.append((name, pd.DataFrame(rows, ["mean", "deviation"])))
            elif self.tables_ and self.tables_.sizes[column] > 1:
                parts.append((name, self.tables_.describe(column, self.encoder_, by_slot)))
        if self.terms_ and (sparse := self.encoder_.sparse):
            by_term = self.terms_.log_likelihoods(self.alpha)
            telling = np.argsort(-np.ptp(by_term, axis=1), kind="stable")[:_TERMS_DESCRIBED]
            terms = pd.DataFrame(np.exp(by_term[telling]), list(map(sparse.name, telling)))
            parts.append(("The most telling terms", terms))
        return "\n\n".join(
            f"{title}\n{table.set_axis(self.classes_, axis=1).to_string(float_format='%.4g')}"
            for title, table in parts
        )


class _WeightedCrossFit(CrossFit):
    """As a voter, naive Bayes weighs its columns, or repeated ones would make it far too sure."""

    most_fold_rows = 200_000

    def fit_voter(self, data: Rows) -> NaiveBayesClassifier:
        model = super().fit_voter(data)
        model.weigh_attributes(data, np.ones(data.values.shape[1]))
        return model
