"""`class_weight`, `threshold` and `sample_weight`."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, precision_score, recall_score
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import adanb
from adanb import (
    AdaBoostClassifier,
    AdaNBClassifier,
    NaiveBayesClassifier,
    NBAdaClassifier,
    NoiseFilteredClassifier,
)

every_model = pytest.mark.parametrize(
    "model",
    [
        AdaBoostClassifier(30, random_state=0),
        AdaBoostClassifier(20, max_depth=1, algorithm="SAMME.R", random_state=0),
        NaiveBayesClassifier(),
        AdaNBClassifier(AdaBoostClassifier(30), random_state=0),
        NBAdaClassifier(learner=AdaBoostClassifier(30), random_state=0),
        NoiseFilteredClassifier(learner=LogisticRegression(), random_state=0),
    ],
    ids=["searched", "textbook", "nb", "ada_nb", "nb_ada", "foreign"],
)


def overlapping(shares, n_rows, seed):
    """Gaussian classes a step apart in the first column, which the last one repeats."""
    rng = np.random.default_rng(seed)
    codes = rng.choice(len(shares), n_rows, p=shares)
    X = rng.normal(size=(n_rows, 3))
    X[:, 0] += 1.5 * codes
    X[:, 2] = X[:, 0] + X[:, 2] / 10
    return X, np.array(["no", "yes", "maybe"])[codes]


TRAIN, TEST = (overlapping([0.85, 0.15], 4000, seed) for seed in (0, 1))


def fitted(model, data=TRAIN, **params):
    return clone(model).set_params(**params).fit(*data)


@every_model
def test_a_goal_is_met_on_new_rows(model):
    X, y = TEST
    predicted = fitted(model, threshold={"recall": 0.8}).predict(X)
    assert recall_score(y, predicted, pos_label="yes") == pytest.approx(0.8, abs=0.06)
    predicted = fitted(model, threshold={"precision": 0.95}, pos_label="no").predict(X)
    assert precision_score(y, predicted, pos_label="no") == pytest.approx(0.95, abs=0.02)


@every_model
def test_costs_cut_where_bayes_rule_does_even_if_the_model_is_too_sure(model):
    X, _ = TEST
    best_cut = 0.75 + np.log(0.85 / 0.15 / 10) / 1.5
    predicted = fitted(model, threshold={"costs": {"yes": 10}}).predict(X)
    assert np.mean((predicted == "yes") == (X[:, 0] > best_cut)) > 0.92


@every_model
@pytest.mark.parametrize("setting", ["class_weight", "threshold"])
def test_balanced_finds_rare_classes(model, setting):
    train, (X, y) = (overlapping([0.85, 0.1, 0.05], 3000, seed) for seed in (0, 1))
    predicted = fitted(model, train, **{setting: "balanced"}).predict(X)
    assert balanced_accuracy_score(y, predicted) > 0.64
    assert recall_score(y, predicted, labels=["yes"], average=None) > 0.35


def test_a_threshold_moves_predictions_only_and_is_saved(tmp_path):
    X, _ = TEST
    plain, model = (fitted(NaiveBayesClassifier(), threshold=t) for t in (None, 0.2))
    adanb.save(model, tmp_path / "model")
    model = adanb.load(tmp_path / "model")
    np.testing.assert_array_equal(proba := model.predict_proba(X), plain.predict_proba(X))
    np.testing.assert_array_equal(model.predict(X) == "yes", proba[:, 1] >= 0.2)
    assert (plain.threshold_, model.threshold_) == (None, 0.2)


def test_a_goal_holds_for_true_labels_when_given_ones_are_flipped():
    X, y = overlapping([0.6, 0.4], 6000, 0)
    X[:, 0] += 3 * (y == "yes")
    noisy = adanb.flip_labels(y, 0.15, random_state=0)
    model = NBAdaClassifier(random_state=0, threshold={"recall": 0.95}).fit(X, noisy)
    assert recall_score(y, model.predict(X), pos_label="yes") > 0.9
    assert precision_score(y, model.predict(X), pos_label="yes") > 0.9


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"threshold": {"recal": 0.8}}, "threshold must be"),
        ({"threshold": 1.5}, "threshold must be"),
        ({"threshold": {"costs": {"Maybe": 2}}}, "names 'Maybe', but the classes are 'no', 'yes'"),
        ({"class_weight": {"yes": -1}}, "class_weight must be"),
        ({"class_weight": np.array([1, 2])}, "class_weight must be"),
        ({"threshold": 0.3, "pos_label": "y"}, "`pos_label` names 'y'"),
    ],
)
def test_a_bad_setting_is_named(params, message):
    with pytest.raises(ValueError, match=message):
        fitted(NaiveBayesClassifier(), **params)


def test_a_goal_out_of_reach_or_for_many_classes_is_refused():
    X, y = TRAIN
    with pytest.raises(ValueError, match=r"No threshold gives a precision of 0\.9"):
        NaiveBayesClassifier(threshold={"precision": 0.9}).fit(X[:, [1]] > 0, y)
    with pytest.raises(ValueError, match="for two classes, but there are 3"):
        fitted(NaiveBayesClassifier(), overlapping([0.4, 0.3, 0.3], 100, 0), threshold=0.3)


@pytest.mark.parametrize("hybrid", [AdaNBClassifier, NBAdaClassifier])
def test_hybrids_weigh_rows_and_rank_columns(hybrid):
    X, y = TRAIN
    plain = hybrid(random_state=0).fit(X, y)
    weighted = hybrid(random_state=0).fit(X, y, sample_weight=np.where(y == "yes", 0.85 / 0.15, 1))
    assert plain.predict_proba(X)[:, 1].mean() < 0.2 < 0.3 < weighted.predict_proba(X)[:, 1].mean()
    assert plain.feature_importances_.argmin() == 1


def test_a_pipeline_as_the_learner_gets_the_weights():
    X, y = TRAIN
    weights = np.where(y == "yes", 5.0, 1)
    learner = make_pipeline(StandardScaler(), LogisticRegression())
    model = NoiseFilteredClassifier(learner=learner, rule="consensus", random_state=0)
    kept = ~model.fit(X, y, sample_weight=weights).noise_mask_
    direct = learner.fit(X[kept], y[kept], logisticregression__sample_weight=weights[kept])
    np.testing.assert_allclose(model.predict_proba(X), direct.predict_proba(X), atol=1e-6)


def test_metadata_routing_leaves_a_pipeline_learner_as_it_is():
    X, y = TRAIN
    learner = make_pipeline(StandardScaler(), LogisticRegression())
    model = AdaBoostClassifier(3, estimator=learner, random_state=0)
    expected = model.fit(X, y).predict_proba(X)
    with config_context(enable_metadata_routing=True):
        np.testing.assert_array_equal(model.fit(X, y).predict_proba(X), expected)


@pytest.mark.parametrize("kind", [AdaBoostClassifier, AdaNBClassifier, NBAdaClassifier])
def test_classes_that_are_one_group_each_are_still_learned(kind):
    X, y = load_iris(return_X_y=True)
    assert kind(random_state=0).fit(X, y, groups=y).score(X, y) > 0.9


def test_a_grid_search_routes_groups_as_the_docs_show(monkeypatch):
    (X, y), customer, seen = overlapping([0.5, 0.5], 200, 0), np.arange(200) // 4, []
    fit_encoded = NBAdaClassifier.fit_encoded

    def recording(self, data, noise):
        seen.append(np.bincount(data.groups).tolist())
        return fit_encoded(self, data, noise)

    monkeypatch.setattr(NBAdaClassifier, "fit_encoded", recording)
    with config_context(enable_metadata_routing=True):
        model = NBAdaClassifier().set_fit_request(groups=True)
        search = GridSearchCV(model, {"judge__alpha": [0.5, 1]}, cv=GroupKFold())
        search.fit(X, y, groups=customer)
    assert seen == [[4] * 40] * 10 + [[4] * 50]
    assert search.best_score_ > 0.65


@pytest.mark.parametrize("hybrid", [AdaNBClassifier, NBAdaClassifier])
@pytest.mark.parametrize("scale", [1e-200, 1 / 300, 1e6])
def test_a_hybrid_takes_weights_on_any_scale(hybrid, scale):
    (X, y), test = (overlapping([0.5, 0.5], n_rows, n_rows) for n_rows in (300, 2000))
    weights = np.arange(300) % 3
    plain, scaled = (
        hybrid(random_state=0).fit(X, y, sample_weight=weights * factor) for factor in (1, scale)
    )
    assert scaled.score(*test) == pytest.approx(plain.score(*test), abs=0.04)


def test_rows_of_no_weight_do_not_count_in_the_noise_rate():
    X, y = overlapping([0.5, 0.5], 3000, 0)
    X[:, 0] += 4 * (y == "yes")
    weights, opposite = np.arange(3000) % 2, np.where(y == "yes", "no", "yes")
    given = np.where(weights, adanb.flip_labels(y, 0.1, random_state=0), opposite)
    model = NBAdaClassifier(random_state=0).fit(X, given, sample_weight=weights)
    assert model.noise_rate_ == pytest.approx(model.noise_scores_[weights > 0].mean())
    assert model.noise_rate_ == pytest.approx(0.1, abs=0.02)


@every_model
@pytest.mark.filterwarnings("ignore:Classes with fewer")
def test_a_class_of_one_row_does_not_take_every_prediction(model):
    X, y = overlapping([0.5, 0.5], 400, 0)
    X[:, 0] += 2 * (y == "yes")
    y[0] = "maybe"
    assert fitted(model, (X, y), threshold="balanced").score(X, y) > 0.5


@pytest.mark.parametrize(
    "setting",
    [
        {"class_weight": {"Rare": 5, "a": 2}},
        {"threshold": {"costs": {"rare": 5}}},
        {"threshold": "balanced", "pos_label": "rare"},
    ],
)
def test_a_bag_takes_settings_for_a_class_that_a_sample_lacks(setting):
    X, y = np.arange(31.0)[:, np.newaxis], np.array(["a"] * 15 + ["b"] * 15 + ["rare"])
    hybrid = NBAdaClassifier(rule="misclassified", **setting)
    bag = adanb.BaggingClassifier(hybrid, 5, random_state=0).fit(X, y)
    assert {len(member.classes_) for member in bag.estimators_} == {2, 3}
    assert bag.predict(X[[0, 20]]).tolist() == ["a", "b"]
    with pytest.raises(adanb.InputError, match=r"names '[Rr]are'"):
        bag.fit(X[:-1], y[:-1])
