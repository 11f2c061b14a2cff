"""Fitting one experiment's models on one data set."""

from typing import Any

import numpy as np
import pandas as pd

import adanb
from adanb.classifiers.encoding import TableEncoder
from adanb.files import replacing
from adanb.pipeline import paths
from adanb.pipeline.model_file import save
from adanb.pipeline.stage import read_json
from adanb.pipeline.tables import Table, load_features


class Training:
    """The training rows, as the experiment's models read them."""

    def __init__(self, experiment: str, dataset: str) -> None:
        self.experiment, self.dataset = experiment, dataset
        self.shared = self._settings("shared")
        self.table = Table.load(paths.train_rows(dataset))
        self._encoder = None
        if self.shared["text_columns"] == "codes":
            self._encoder = TableEncoder.learn(self.table.features)
        self.X = self._as_input(self.table.features)
        self.y = self.table.rows["label"].to_numpy()
        self.groups = self.table.rows.get("group")

    def adaboost(self) -> Any:
        settings = self._settings("adaboost")
        return adanb.AdaBoostClassifier(**settings, random_state=self.shared["seed"])

    def nb(self) -> Any:
        return adanb.NaiveBayesClassifier(**self._settings("nb"))

    def hybrids(self) -> dict[str, Any]:
        settings = {**self._settings("filter"), "random_state": self.shared["seed"]}
        return {
            "ada_nb": adanb.AdaNBClassifier(self.adaboost(), self.nb(), **settings),
            "nb_ada": adanb.NBAdaClassifier(self.nb(), self.adaboost(), **settings),
        }

    def keep(self, classifier: str, model: Any) -> None:
        """Save a fitted model, and its predictions of the test rows, whose labels stay unread.

        Predicting here spares `evaluate` from running every model whenever one changes.
        """
        save(model, paths.model(self.experiment, self.dataset, classifier))
        predicted = model.predict(self._as_input(load_features(paths.test_rows(self.dataset))))
        with replacing(paths.predictions(self.experiment, self.dataset, classifier)) as scratch:
            np.save(scratch, self.table.classes.get_indexer(predicted).astype("<i4"))

    def count_dropped(self, mask: np.ndarray) -> dict[str, int]:
        """Count the rows that a filter drops and, with label noise, the flipped rows it finds."""
        counts = {"rows": len(mask), "dropped": int(mask.sum())}
        if (flipped := self.table.rows.get("flipped")) is not None:
            counts |= {"flipped": int(flipped.sum()), "found": int(flipped[mask].sum())}
        return counts

    def _as_input(self, features: pd.DataFrame) -> pd.DataFrame | np.ndarray:
        return self._encoder.encode(features) if self._encoder else features

    def _settings(self, name: str) -> dict[str, Any]:
        return read_json(paths.settings(self.dataset, self.experiment, name))
