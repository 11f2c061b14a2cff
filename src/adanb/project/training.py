"""Fitting one experiment's models on one data set."""

from typing import Any

import numpy as np
import pandas as pd

from adanb._utils.files import replacing
from adanb.boosting.classifier import AdaBoostClassifier
from adanb.core.encoding import TableEncoder
from adanb.io.model_file import save
from adanb.naive_bayes.classifier import NaiveBayesClassifier
from adanb.project import paths
from adanb.project.stage import read_json
from adanb.project.table import Table, load_features


class Training:
    """The training rows, as the experiment's models read them."""

    def __init__(self, experiment: str, dataset: str) -> None:
        self.experiment, self.dataset = experiment, dataset
        self.shared = self.settings("shared")
        self.table = Table.load(paths.train_rows(dataset))
        self._encoder = None
        if self.shared["text_columns"] == "codes":
            self._encoder = TableEncoder.fit(self.table.features)
        self.X = self._as_input(self.table.features)
        self.y = self.table.rows["label"].to_numpy()
        self.groups = self.table.rows.get("group")

    def settings(self, name: str) -> dict[str, Any]:
        return read_json(paths.settings(self.dataset, self.experiment, name))

    def adaboost(self) -> AdaBoostClassifier:
        settings = self.settings("adaboost")
        return AdaBoostClassifier(**settings, random_state=self.shared["seed"])

    def nb(self) -> NaiveBayesClassifier:
        return NaiveBayesClassifier(**self.settings("nb"))

    def keep(self, classifier: str, model: Any) -> None:
        """Save a fitted model, and its predictions of the test rows, whose labels stay unread.

        Predicting here spares `evaluate` from running every model whenever one changes.
        """
        save(model, paths.model(self.experiment, self.dataset, classifier))
        predicted = model.predict(self._as_input(load_features(paths.test_rows(self.dataset))))
        with replacing(paths.predictions(self.experiment, self.dataset, classifier)) as scratch:
            np.save(scratch, self.table.classes.get_indexer(predicted).astype("<i4"))

    def _as_input(self, features: pd.DataFrame) -> pd.DataFrame | np.ndarray:
        return self._encoder.encode(features) if self._encoder else features
