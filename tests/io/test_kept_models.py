"""Models that earlier releases saved must still open, and predict as they did.

`python tests/io/test_kept_models.py` writes the current format's file, once.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import load_iris

import adanb
from adanb.io.model_file import FORMAT_VERSION
from adanb.io.stored_names import STORED
from adanb.learning.core.members import seeded_clone
from adanb.learning.core.reasons import explain


def kept_path(version):
    return Path(__file__).parents[1] / "kept" / f"format-{version}.adanb"


def iris_with_text_and_gaps():
    iris = load_iris(as_frame=True)
    X = iris.data.mask(np.arange(iris.data.size).reshape(-1, 4) % 17 == 0)
    X["sepal"] = pd.cut(X.pop("sepal length (cm)"), 3, labels=["short", "medium", "long"])
    return X, iris.target_names[iris.target]


def iris_as_notes():
    X, y = iris_with_text_and_gaps()
    petals = load_iris().data[:, 2:]
    X["note"] = [f"Petals are l{a * 2:.0f} long, and w{b * 10:.0f} wide" for a, b in petals]
    X["note"] += [f" in bed {row}" for row in range(len(X))]
    X["picked"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(len(X)) * 37 % 100, "D")
    return X[["note", "sepal", "picked"]], y


def iris_as_sparse():
    iris = load_iris()
    columns = (iris.data * 10).round().astype(int) + 80 * np.arange(4)
    X = csr_array((np.ones(columns.size), columns.ravel(), np.arange(0, columns.size + 1, 4)))
    return X, iris.target == 2


# Kept files name these, so neither they nor their names may change.
TABLES = {"mixed": iris_with_text_and_gaps, "text": iris_as_notes, "sparse": iris_as_sparse}


def write_kept_models(path):
    boosting = adanb.AdaBoostClassifier(n_estimators=5, max_depth=2, random_state=0)
    searching = adanb.AdaBoostClassifier(5)
    models = {
        "mixed": [
            adanb.NBAdaClassifier(learner=boosting),
            adanb.AdaNBClassifier(judge=boosting, class_weight={"setosa": 2}),
            adanb.NBAdaClassifier(learner=searching, threshold="balanced"),
            adanb.NoiseFilteredClassifier(learner=adanb.C45Classifier(), rule="consensus"),
            adanb.NaiveBayesClassifier("gaussian"),
            adanb.CARTClassifier(),
            adanb.BaggingClassifier(adanb.LinearClassifier(), 2),
            adanb.AdaBoostClassifier(2, estimator=adanb.C45Classifier(), algorithm="M1"),
        ],
        "text": [adanb.NBAdaClassifier(learner=searching)],
        "sparse": [adanb.NBAdaClassifier(learner=searching, threshold={"recall": 0.9})],
    }
    fitted = [
        (seeded_clone(model, 0).fit(*TABLES[table]()), table)
        for table, unfitted in models.items()
        for model in unfitted
    ]
    X, y = iris_with_text_and_gaps()
    review = adanb.LabelReview(X, adanb.flip_labels(y, 0.1, random_state=0))
    review.record(rows := review.next_rows(30), y[rows])
    fitted.append((review.fit_model(learner=searching), "mixed"))
    kept = []
    for model, table in fitted:
        X, _ = TABLES[table]()
        kept.append((model, model.predict_proba(X), table, model.predict(X)))
    adanb.save(kept, path)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_kept_models_predict_as_when_they_were_saved(version):
    kept = adanb.load(kept_path(version))
    assert kept
    for model, probabilities, *more in kept:
        table, predicted = more or ("mixed", model.classes_[probabilities.argmax(axis=1)])
        X, y = TABLES[table]()
        np.testing.assert_allclose(model.predict_proba(X), probabilities, atol=1e-6)
        np.testing.assert_array_equal(model.predict(X), predicted)
        assert model.score(X, y) > 0.85
        assert any(explain(model, X, probabilities.argmax(axis=1)))


def test_the_latest_kept_file_holds_every_kind_of_fitted_state():
    text = kept_path(FORMAT_VERSION).read_bytes().split(b"\n")[2].decode()
    in_stages_only, in_older_formats = {"given_labels", "row_scores"}, {"boosted_trees"}
    absent = {kind for kind in STORED if f'{{"{kind}":' not in text}
    assert absent == in_stages_only | in_older_formats


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION))
def test_older_models_predict_the_same_once_saved_again(version, tmp_path):
    adanb.save(kept := adanb.load(kept_path(version)), tmp_path / "again.adanb")
    for (model, _, *more), (again, *_) in zip(
        kept, adanb.load(tmp_path / "again.adanb"), strict=True
    ):
        X, _ = TABLES[more[0] if more else "mixed"]()
        np.testing.assert_array_equal(again.predict_proba(X), model.predict_proba(X))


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
