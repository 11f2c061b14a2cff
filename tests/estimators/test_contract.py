"""What every estimator of the paper promises."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from adanb import (
    AdaBoostClassifier,
    AdaNBClassifier,
    BaggingClassifier,
    NaiveBayesClassifier,
    NBAdaClassifier,
    NoiseFilteredClassifier,
)

pytestmark = pytest.mark.filterwarnings("ignore:(No round of boosting|Classes with fewer)")

ESTIMATORS = [
    AdaBoostClassifier(),
    AdaBoostClassifier(n_estimators=10, max_depth=2),
    AdaBoostClassifier(n_estimators=10, max_depth=1, algorithm="SAMME.R"),
    NaiveBayesClassifier(),
    NaiveBayesClassifier("binned"),
    NoiseFilteredClassifier(NaiveBayesClassifier(), DecisionTreeClassifier(), rule="consensus"),
    AdaNBClassifier(AdaBoostClassifier(n_estimators=10)),
    NBAdaClassifier(learner=AdaBoostClassifier(n_estimators=10)),
    NBAdaClassifier(learner=AdaBoostClassifier(10, max_depth=2), rule="misclassified"),
]
every_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)


def expected_failures(estimator):
    has_pure_leaves = "SAMME.R" in repr(estimator) or "rule=" in repr(estimator)
    reason = "with no smoothing, pure leaves outvote any class weight"
    return {"check_class_weight_classifiers": reason} if has_pure_leaves else {}


@parametrize_with_checks(
    [*ESTIMATORS, BaggingClassifier(NaiveBayesClassifier(), 3)],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def seeded(estimator):
    estimator = clone(estimator)
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    return estimator


@pytest.fixture
def mixed():
    rng = np.random.default_rng(0)
    is_second = np.arange(120) % 2
    X = pd.DataFrame(
        {
            "size": np.where(rng.random(120) < 0.1, np.nan, is_second * 8 + rng.random(120)),
            "colour": np.array([["red", "blue"], ["green", "pink"]])[
                is_second, np.arange(120) % 4 // 2
            ],
            "flag": pd.array(rng.choice([True, False, None], 120), dtype="boolean"),
            "when": pd.date_range("2020-01-01", periods=120),
            "empty": None,
        }
    )
    return X, is_second


@every_estimator
@pytest.mark.parametrize("names", [["cat", "dog"], [1, 2], [False, True], [-1.0, 7.0]])
def test_mixed_columns_give_the_same_labels_back(estimator, mixed, names):
    X, is_second = mixed
    y = np.array(names)[is_second]
    predicted = seeded(estimator).fit(X, pd.Series(y)).predict(X)
    assert predicted.tolist() == y.tolist()
    assert type(predicted.tolist()[0]) is type(names[0])


@every_estimator
def test_an_unseen_category_is_a_missing_cell(estimator, mixed):
    X, y = mixed
    model = seeded(estimator).fit(X, y)
    unseen, missing = (model.predict_proba(X.assign(colour=cell)) for cell in ("mauve", None))
    np.testing.assert_array_equal(unseen, missing)


@every_estimator
def test_categories_are_matched_by_value_not_by_code(estimator, mixed):
    X, y = mixed
    model = seeded(estimator).fit(X, y)
    reordered = X.astype({"colour": pd.CategoricalDtype(["red", "pink", "teal", "green", "blue"])})
    np.testing.assert_array_equal(model.predict_proba(reordered), model.predict_proba(X))


@every_estimator
def test_an_array_with_text_reads_as_its_frame(estimator, mixed):
    X, y = mixed[0][["size", "colour"]], mixed[1]
    from_frame = seeded(estimator).fit(X, y).predict_proba(X)
    cells = X.to_numpy().tolist()
    np.testing.assert_array_equal(seeded(estimator).fit(cells, y).predict_proba(cells), from_frame)


def test_text_in_a_numeric_column_is_named(mixed):
    X, y = mixed
    with pytest.raises(ValueError, match="'size' was numeric"):
        NaiveBayesClassifier().fit(X, y).predict(X.assign(size="large"))


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (AdaBoostClassifier(algorithm="samme"), "algorithm"),
        (AdaBoostClassifier(learning_rate=0), "learning_rate"),
        (AdaBoostClassifier(n_estimators=2.5, estimator=NaiveBayesClassifier()), "n_estimators"),
        (NaiveBayesClassifier(alpha=-1), "alpha"),
        (NBAdaClassifier(rule="majority"), "rule"),
    ],
)
def test_a_bad_parameter_is_named(estimator, name, mixed):
    with pytest.raises(ValueError, match=name):
        estimator.fit(*mixed)


def test_judge_and_learner_are_tuned_through_a_pipeline():
    X, y = load_iris(return_X_y=True)
    judge, learner = NaiveBayesClassifier(), AdaBoostClassifier(5, max_depth=1)
    pipeline = make_pipeline(StandardScaler(), NBAdaClassifier(judge, learner, random_state=0))
    grid = {"nbadaclassifier__judge__alpha": [2.0], "nbadaclassifier__learner__max_depth": [3]}
    best = GridSearchCV(pipeline, grid, cv=2).fit(X, y).best_estimator_[-1]
    assert (best.judge.alpha, best.learner_.max_depth) == (2.0, 3)
    assert (judge.alpha, learner.max_depth) == (1.0, 1)
    assert not hasattr(judge, "classes_") and not hasattr(learner, "classes_")


def test_parameters_of_default_parts_can_be_reached():
    model = AdaNBClassifier().set_params(judge__max_depth=3, learner__alpha=0.5)
    assert (model.judge.max_depth, model.learner.alpha) == (3, 0.5)


DAYS = pd.Series(pd.date_range("2020-01-01", periods=60))


@pytest.mark.parametrize(
    "column",
    [
        DAYS.dt.date,
        DAYS.astype(object),
        DAYS.dt.to_period("D"),
        (DAYS - DAYS[0]).astype(object),
        pd.Series(map(Decimal, range(60)), dtype=pd.ArrowDtype(pa.decimal128(5, 2))),
    ],
)
def test_dates_and_decimals_of_any_type_are_numbers(column):
    X, y = column.to_frame("when"), np.arange(60) >= 30
    model = AdaBoostClassifier(1, max_depth=1).fit(X[1::2], y[1::2])
    assert model.score(X[::2], y[::2]) > 0.95


@pytest.mark.parametrize(
    ("names", "dtype"), [([2**60, 2**60 + 1], "Int64"), ([False, True], "boolean")]
)
def test_nullable_labels_come_back_as_they_were(names, dtype):
    model = NaiveBayesClassifier().fit([[0], [1]], pd.Series(names, dtype=dtype))
    assert repr(model.predict([[0], [1]]).tolist()) == repr(names)


def test_text_in_a_column_that_was_empty_is_missing(mixed):
    X, y = mixed
    model = NaiveBayesClassifier().fit(X, y)
    np.testing.assert_array_equal(
        model.predict_proba(X.assign(empty="new")), model.predict_proba(X)
    )


def test_reordered_columns_are_refused_whatever_their_names():
    X = pd.DataFrame(np.eye(2))
    with pytest.raises(ValueError, match="same order"):
        NaiveBayesClassifier().fit(X, [0, 1]).predict(X[[1, 0]])


def test_a_failed_fit_leaves_no_old_model(mixed):
    model = NaiveBayesClassifier().fit(*mixed)
    with pytest.raises(ValueError, match="sample_weight"):
        model.fit(*mixed, sample_weight=[1])
    with pytest.raises(NotFittedError):
        model.predict(mixed[0])


def test_suspects_keep_the_frames_index(mixed):
    X, y = mixed[0].rename(index="member {}".format), mixed[1].copy()
    y[7] = 1 - y[7]
    suspects = NBAdaClassifier(random_state=0).fit(X, y).noise_report_.suspects()
    assert (suspects.index[0], suspects["row"].iloc[0]) == ("member 7", 7)
