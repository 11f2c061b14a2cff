import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

from adanb import NaiveBayesClassifier
from adanb.learning.metrics.appraisal import appraise, measure_probabilities
from adanb.learning.metrics.baseline import fit_baseline
from adanb.learning.metrics.importances import column_importances
from adanb.learning.metrics.outcomes import Outcome
from adanb.learning.metrics.significance import jackknife_blocks, jackknife_of_mean, jackknife_test


def fitted(n_classes):
    X, y = make_classification(
        1200, 6, n_informative=3, n_redundant=0, n_classes=n_classes, shuffle=False, random_state=0
    )
    X, y = pd.DataFrame(X, columns=list("abcdef")).round(1), y
    return LogisticRegression().fit(X[::2], y[::2]), (X[::2], y[::2]), X[1::2], y[1::2]


@pytest.mark.parametrize(("n_classes", "positive"), [(2, 0), (2, 1), (3, None)])
def test_measures_and_their_jackknife_are_scikit_learns(n_classes, positive):
    model, _, X, y = fitted(n_classes)
    probabilities = model.predict_proba(X).round(1) + 0.01  # with ties
    probabilities /= probabilities.sum(axis=1, keepdims=True)

    def expected(rows):
        scores = probabilities[rows] if positive is None else probabilities[rows, 1]
        return {
            "log_loss": metrics.log_loss(y[rows], probabilities[rows]),
            "auc": metrics.roc_auc_score(y[rows], scores, multi_class="ovr"),
        }

    outcome = measure_probabilities(probabilities, y, positive)
    assert outcome.measures == pytest.approx(expected(slice(None)), abs=1e-6)
    for block in range(3):
        found = {name: values[block] for name, values in outcome.jackknife.items()}
        assert found == pytest.approx(expected(jackknife_blocks(len(y)) != block), abs=3e-4)


def test_the_curves_enclose_the_measures_and_survive_saving(tmp_path):
    model, train, X, _ = fitted(2)
    y = np.random.default_rng(0).binomial(1, model.predict_proba(X)[:, 1])  # so it is calibrated
    for name in "ab":
        outcome = appraise(model, X, y, [0, 1], 1, in_detail=True)
        outcome.baseline = appraise(fit_baseline(*train)[0], X, y, [0, 1], 1)
        outcome.save(tmp_path / f"{name}.npz")
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()
    outcome = Outcome.load(tmp_path / "a.npz")
    np.testing.assert_array_equal(outcome.predicted, model.predict(X))
    assert metrics.auc(*outcome.curves["roc"].values()) == pytest.approx(
        outcome.measures["auc"], abs=0.005
    )
    assert np.mean(outcome.curves["precision_recall"]["precision"]) == pytest.approx(
        metrics.average_precision_score(y, model.predict_proba(X)[:, 1]), abs=0.01
    )
    np.testing.assert_allclose(*outcome.curves["calibration"].values(), atol=0.15)
    assert outcome.baseline.measures == pytest.approx(outcome.measures, abs=0.01)
    assert outcome.importances[0]["column"] in "abc"


def test_a_model_is_scored_by_its_own_threshold_and_on_its_own_form_of_the_table():
    _, train, X, y = fitted(2)
    model = NaiveBayesClassifier(threshold=0.1).fit(train[0].to_numpy(), train[1])
    outcome = appraise(model, X, y, [0, 1], 1, in_detail=True, encode=pd.DataFrame.to_numpy)
    np.testing.assert_array_equal(outcome.predicted, model.predict(X.to_numpy()))
    assert (outcome.predicted != model.predict_proba(X.to_numpy()).argmax(axis=1)).any()
    assert outcome.decision == {"threshold": 0.1, "cut_off": 0.1}
    assert {column["column"] for column in outcome.importances} == set(X)


def test_classes_may_be_absent_from_either_side():
    model, _, X, y = fitted(2)
    outcome = appraise(model, X, np.zeros_like(y), [-1, 0, 1], None, in_detail=True)
    assert set(outcome.predicted) == {1, 2}
    assert list(outcome.measures) == ["log_loss"]


def test_importances_cost_the_same_on_any_table_and_find_the_column():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(5000, 300)))
    asked = []

    def predict_proba(rows):
        asked.append(len(rows))
        return np.where(rows[[200]] > 0, [0.1, 0.9], [0.9, 0.1])

    usage = np.arange(300) == 200
    first, *rest = column_importances(predict_proba, X, (X[200].to_numpy() > 0) * 1, usage * 1.0)
    assert first["column"] == "200" and first["accuracy"] == pytest.approx(0.5, abs=0.05)
    assert abs(first["log_loss"] - np.log(9) / 2) < 2 * first["margin"] < 0.15
    assert {column["log_loss"] for column in rest} == {0}
    assert sum(asked) < 45_000


@pytest.mark.parametrize(
    "cells",
    [
        pd.array([1.0, np.inf, 5.0, 6.0]),
        pd.array([None, None, 1, 1], dtype="Int64"),
        pd.Categorical(["a", None, "b", "b"]),
        pd.array(["see you", None, "win a prize", "prize draw"], dtype="str"),
        pd.array(["明天见", "明天", "中奖了", "你中奖"], dtype="str"),
    ],
)
def test_the_baseline_learns_from_every_kind_of_column(cells):
    rows = np.r_[np.arange(200) % 4, [0] * 200]
    X, y = pd.DataFrame({"empty": np.nan, "x": cells[rows]}), rows // 2
    model, n_rows = fit_baseline(X, y)
    assert model.score(X, y) == 1 and n_rows == 400


@pytest.mark.parametrize("same_rows", [True, False])
def test_the_jackknife_test_holds_its_level_and_pairing_gives_it_power(same_rows):
    rng = np.random.default_rng(0)

    def share_found(gain):
        found = 0
        for _ in range(500):
            first = rng.random(1000) < 0.8
            redrawn = rng.random(1000) < (0.1 if same_rows else 1)
            second = np.where(redrawn, rng.random(1000) < 0.8 + gain / redrawn.mean(), first)
            found += jackknife_test(*map(jackknife_of_mean, (first, second))) < 0.05
        return found / 500

    assert 0.02 < share_found(0) < 0.08
    assert (share_found(0.02) > 0.9) == same_rows
