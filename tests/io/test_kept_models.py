"""Models that earlier releases saved must still open, and predict as they did.

`python tests/io/test_kept_models.py` writes the current format's file, once.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import adanb
from adanb.io.model_file import FORMAT_VERSION


def kept_path(version):
    return Path(__file__).parents[1] / "kept" / f"format-{version}.adanb"


def iris_with_text_and_gaps():
    iris = load_iris(as_frame=True)
    X = iris.data.mask(np.arange(iris.data.size).reshape(-1, 4) % 17 == 0)
    X["sepal"] = pd.cut(X.pop("sepal length (cm)"), 3, labels=["short", "medium", "long"])
    return X, iris.target_names[iris.target]


def write_kept_models(path):
    X, y = iris_with_text_and_gaps()
    boosting = adanb.AdaBoostClassifier(n_estimators=5, max_depth=2, random_state=0)
    models = [
        adanb.NBAdaClassifier(learner=boosting, random_state=0),
        adanb.AdaNBClassifier(judge=boosting, random_state=0),
        adanb.NBAdaClassifier(learner=adanb.AdaBoostClassifier(5), random_state=0),
        adanb.NaiveBayesClassifier("gaussian"),
        adanb.C45Classifier(),
        adanb.CARTClassifier(random_state=0),
    ]
    adanb.save([(model.fit(X, y), model.predict_proba(X)) for model in models], path)


@pytest.mark.parametrize("version", [1])
def test_kept_models_predict_as_when_they_were_saved(version):
    X, y = iris_with_text_and_gaps()
    kept = adanb.load(kept_path(version))
    assert kept
    for model, probabilities in kept:
        np.testing.assert_allclose(model.predict_proba(X), probabilities, atol=1e-6)
        assert model.score(X, y) > 0.85


def test_kept_models_of_dates_durations_and_sentences_predict_as_they_did():
    rows = np.arange(120)
    X = pd.DataFrame(
        {
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rows * 7919 % 1400, "D"),
            "waited": pd.to_timedelta(rows * 37 % 100, "h"),
            "paid": rows % 3 == 0,
            "note": [f"asked about the bill for month {month}" for month in rows % 70],
            "code": (rows % 4).astype(str),
        }
    )
    kept = adanb.load(kept_path("1-dates"))
    assert len(kept) == 10
    for model, probabilities in kept:
        np.testing.assert_allclose(model.predict_proba(X), probabilities, atol=1e-6)


if __name__ == "__main__":
    if kept_path(FORMAT_VERSION).exists():
        raise SystemExit(f"{kept_path(FORMAT_VERSION)} exists, and must stay as it was released.")
    write_kept_models(kept_path(FORMAT_VERSION))
