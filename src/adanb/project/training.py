"""Fitting one experiment's models on one data set."""

from typing import Any

import numpy as np
import pandas as pd

from adanb.io.model_file import save
from adanb.learning.core.base import Rows
from adanb.learning.core.cross_fit import fit_and_score
from adanb.learning.core.encoding import TableEncoder
from adanb.learning.metrics.appraisal import appraise
from adanb.learning.metrics.outcomes import Outcome
from adanb.project import paths
from adanb.project.params import load_params
from adanb.project.stage import read_json
from adanb.project.table import Table


class Training:
    """The training rows and the settings, as the experiment's models take them."""

    def __init__(self, experiment: str, dataset: str) -> None:
        params = load_params()
        self.experiment, self.dataset = experiment, dataset
        self.seed = params.experiments[experiment].seed
        self.settings = params.model_settings(experiment, dataset)
        self.rule = params.filter_rule(experiment, dataset)
        self.train = Table.load(paths.train_rows(dataset))
        self._test = Table.load(paths.test_rows(dataset))
        self.is_as_in_paper = experiment == "fair"  # whose tables need only the decisions
        truth = read_json(paths.truth(dataset))
        self._positive = truth["positive"]
        self._test_groups = np.array(truth["groups"]) if truth["groups"] else None
        self.decision = params.datasets[dataset].decision(self.train.classes, self._positive)
        as_codes = params.experiments[experiment].text_columns == "codes"
        self._encoder = TableEncoder.fit(self.train.features) if as_codes else None
        X, rows = self._as_input(self.train.features), self.train.rows
        self.data = Rows.read(X, rows["label"].to_numpy(), groups=rows.get("group"))

    def fit_plain(self, name: str, estimator: Any) -> Any:
        """Fit to every training row, and save the scores that the filter is to hear."""
        in_sample = self.rule == "misclassified"
        estimator.set_params(**self.decision)
        model, scores = fit_and_score(estimator, self.data, self.seed, in_sample=in_sample)
        save(scores, paths.row_scores(self.experiment, self.dataset, name))
        return model

    def keep(self, name: str, model: Any) -> None:
        """Save a fitted model, and how it does on the test rows."""
        save(model, paths.model(self.experiment, self.dataset, name))
        self.appraise(model).save(paths.outcome(self.experiment, self.dataset, name))

    def appraise(self, model: Any, in_detail: bool = False) -> Outcome:
        """Predicting here spares `evaluate` from running every model whenever one changes."""
        options = {"encode": self._as_input, "decisions_only": self.is_as_in_paper}
        return self._appraise(model, self.train.classes, in_detail=in_detail, **options)

    def appraise_baseline(self, model: Any) -> Outcome:
        """As `appraise`, for a model of the features as they are and of the classes' positions."""
        return self._appraise(model, range(len(self.train.classes)))

    def _appraise(self, model: Any, classes: Any, **options: Any) -> Outcome:
        X, labels = self._test.features, self._test.codes
        return appraise(
            model, X, labels, classes, self._positive, groups=self._test_groups, **options
        )

    def _as_input(self, features: pd.DataFrame) -> pd.DataFrame | np.ndarray:
        return self._encoder.encode(features) if self._encoder else features
