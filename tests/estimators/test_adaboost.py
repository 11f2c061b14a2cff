import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, make_classification
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from adanb import AdaBoostClassifier, NaiveBayesClassifier

ALGORITHMS = ["SAMME", "SAMME.R", "M1"]


def stumps(n_estimators=20, **params):
    return AdaBoostClassifier(n_estimators, max_depth=1, random_state=0, **params)


@pytest.fixture(scope="module")
def digits():
    return load_digits(return_X_y=True)


@pytest.mark.filterwarnings("ignore:divide by zero")  # scikit-learn's, on weights of 0
@pytest.mark.parametrize("weighted", [False, True])
def test_samme_stumps_equal_scikit_learns(digits, weighted):
    X, y = digits[0] / 10, digits[1]  # tenths, which float32 rounds
    weights = np.random.default_rng(0).integers(0, 4, 1200) if weighted else None
    ours = stumps(40, learning_rate=0.7).fit(X[:1200], y[:1200], weights)
    theirs = ensemble.AdaBoostClassifier(n_estimators=40, learning_rate=0.7, random_state=0)
    theirs.fit(X[:1200], y[:1200], weights)
    np.testing.assert_allclose(ours.estimator_weights_, theirs.estimator_weights_)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_)
    halfway = np.round(X + 0.05, 2)
    for rows in (X, halfway):
        np.testing.assert_array_equal(ours.predict(rows), theirs.predict(rows))


def test_samme_r_follows_the_published_update():
    X, y = load_iris(return_X_y=True)
    X, k, rate = X[:, :2], 3, 0.5
    weights, total = np.ones(len(y)) / len(y), 0
    for _ in range(6):
        proba = DecisionTreeClassifier(max_depth=1).fit(X, y, weights).predict_proba(X)
        log_proba = np.log(np.maximum(proba, np.finfo(float).eps))
        total += (k - 1) * (log_proba - log_proba.mean(axis=1, keepdims=True))
        coding = np.where(np.eye(k)[y], 1, -1 / (k - 1))
        weights *= np.exp(-rate * (k - 1) / k * (coding * log_proba).sum(axis=1))
    model = stumps(6, algorithm="SAMME.R", learning_rate=rate).fit(X, y)
    np.testing.assert_allclose(model.decision_function(X), total * rate / (k - 1), atol=1e-4)


def test_deep_trees_are_level_with_scikit_learns():
    X, y = make_classification(4000, n_informative=8, n_classes=3, random_state=0)
    theirs = ensemble.AdaBoostClassifier(DecisionTreeClassifier(max_depth=6), n_estimators=15)
    ours = AdaBoostClassifier(15, max_depth=6, random_state=0)
    theirs.set_params(random_state=0)
    scores = [model.fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) for model in (ours, theirs)]
    assert scores[0] > scores[1] - 0.02


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(
    ("X", "y", "priors"),
    [
        ([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], [0.5, 0.5]),
        ([[7]] * 4, [0, 0, 0, 1], [0.75, 0.25]),
    ],
)
def test_nothing_to_learn_gives_a_warning_and_the_priors(X, y, priors, algorithm):
    with pytest.warns(UserWarning, match="class priors"):
        model = stumps(algorithm=algorithm).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), [priors] * 4)


def test_the_search_also_gives_the_priors_for_a_constant_column():
    with pytest.warns(UserWarning, match="class priors"):
        model = AdaBoostClassifier().fit(np.ones((100, 1)), np.arange(100) < 20)
    np.testing.assert_allclose(model.predict_proba([[1]]), [[0.8, 0.2]])


@pytest.mark.parametrize("missing_class", [0, 1, 2])
def test_missing_cells_take_the_side_that_suits_them(missing_class):
    X = np.array([[1.0], [1.0], [5.0], [5.0], [np.nan], [np.nan]])
    y = [0, 0, 1, 1, missing_class, missing_class]
    assert AdaBoostClassifier(1, max_depth=2).fit(X, y).predict(X).tolist() == y


def test_a_missing_cell_first_met_in_predict_joins_the_heavier_side():
    X = [[1], [2], [3], [9]]
    assert stumps(1).fit(X, [0, 0, 0, 1]).predict([[np.nan]]) == [0]
    assert stumps(1).fit(X, [0, 1, 1, 1]).predict([[np.nan]]) == [1]


def test_one_stump_splits_categories_into_subsets():
    X = pd.DataFrame({"letter": list("abcdefgh") * 5})
    y = X["letter"].isin(list("adeh"))
    assert stumps(1).fit(X, y).score(X, y) == 1


def test_a_column_of_many_categories_keeps_the_common_ones_apart():
    X = pd.DataFrame({"shop": [f"rare {i}" for i in range(600)] + ["y", "z"] * 50})
    y = X["shop"] == "y"
    assert stumps(1).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("learning_rate", [3, 1000])
def test_a_high_learning_rate_stays_finite(algorithm, learning_rate):
    X, y = load_iris(return_X_y=True)
    model = stumps(30, algorithm=algorithm, learning_rate=learning_rate).fit(X, y)
    for values in (model.estimator_weights_, model.feature_importances_, model.predict_proba(X)):
        assert np.isfinite(values).all()


@pytest.mark.parametrize(("depth", "highest"), [(1, 0.6), (3, 0.999), ("auto", 0.999)])
def test_probabilities_come_near_one_and_agree_with_predict(digits, depth, highest):
    X, y = digits
    model = AdaBoostClassifier(20, max_depth=depth, random_state=0).fit(X, y)
    proba = model.predict_proba(X)
    assert proba.max() > highest
    np.testing.assert_array_equal(model.predict(X), proba.argmax(axis=1))


@pytest.mark.parametrize("estimator", [None, GaussianNB()])
def test_a_stage_equals_a_shorter_fit(digits, estimator):
    X, y = digits
    stages = list(stumps(6, estimator=estimator).fit(X, y).staged_predict_proba(X))
    assert len(stages) == 6
    np.testing.assert_allclose(stages[2], stumps(3, estimator=estimator).fit(X, y).predict_proba(X))


def test_m1_stops_retrying_when_stumps_cannot_reach_half(digits):
    model = stumps(20, algorithm="M1").fit(*digits)
    assert len(model.estimator_errors_) == 1
    assert model.score(*digits) > 0.15


def test_m1_weighs_votes_as_in_algorithm_1():
    X, y = load_iris(return_X_y=True)
    model = AdaBoostClassifier(10, max_depth=2, algorithm="M1", random_state=0).fit(X, y)
    errors = model.estimator_errors_
    assert len(errors) == 10 and errors.max() < 0.5
    np.testing.assert_allclose(model.estimator_weights_, np.log((1 - errors) / errors))


@pytest.mark.parametrize(
    ("estimator", "algorithm"),
    [
        (NaiveBayesClassifier(), "SAMME"),
        (NaiveBayesClassifier(), "M1"),
        (KNeighborsClassifier(15), "SAMME"),
        (DecisionTreeClassifier(max_depth=1), "SAMME.R"),
    ],
)
def test_any_classifier_can_be_boosted(estimator, algorithm):
    X, y = load_breast_cancer(return_X_y=True)
    y = np.array(["ill", "well"])[y]
    model = AdaBoostClassifier(5, estimator=estimator, algorithm=algorithm, random_state=0)
    assert model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.85
    assert len(model.estimators_) > 1


def test_boosting_scikit_learns_stumps_equals_our_own(digits):
    X, y = digits[0][:1200], digits[1][:1200]
    boosted = AdaBoostClassifier(10, estimator=DecisionTreeClassifier(max_depth=1)).fit(X, y)
    np.testing.assert_allclose(boosted.predict_proba(X), stumps(10).fit(X, y).predict_proba(X))


def test_the_search_goes_deep_only_where_depth_pays():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 4))
    chequered = np.floor(X[:, :2] * 1.5).sum(axis=1) % 2
    additive = (X > 0).sum(axis=1) + rng.logistic(size=len(X)) > 2
    deep, shallow = (AdaBoostClassifier(random_state=0).fit(X, y) for y in (chequered, additive))
    assert deep.score(X, chequered) > 0.9
    assert any(settings.max_depth != 2 for settings in deep.settings_)
    assert any(settings.max_depth == 2 for settings in shallow.settings_)


def test_the_search_keeps_what_is_given(digits):
    (settings,) = AdaBoostClassifier(7, max_features=3, random_state=0).fit(*digits).settings_
    assert (settings.n_estimators, settings.max_features) == (7, 3)


@pytest.mark.parametrize("large", [150_000, 2_000])
def test_default_probabilities_are_calibrated(large, monkeypatch):
    monkeypatch.setattr("adanb.learning.boosting.search._LARGE", large)
    monkeypatch.setattr("adanb.learning.boosting.search._MOST_SEARCH_ROWS", min(large, 40_000))
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12_000, 3))
    truth = 1 / (1 + np.exp(1 - 2 * X[:, 0] - X[:, 1]))
    y = rng.random(len(X)) < truth
    proba = AdaBoostClassifier(random_state=0).fit(X[:8000], y[:8000]).predict_proba(X[8000:])
    assert np.abs(proba[:, 1] - truth[8000:]).mean() < 0.04
