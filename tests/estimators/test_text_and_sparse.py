import tracemalloc
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import adanb
from adanb import (
    AdaBoostClassifier,
    AdaNBClassifier,
    NaiveBayesClassifier,
    NBAdaClassifier,
    NoiseFilteredClassifier,
)
from adanb.learning.core.vocabulary import Vocabulary

every_model = pytest.mark.parametrize(
    "model",
    [
        AdaBoostClassifier(20, random_state=0),
        NaiveBayesClassifier(),
        adanb.LinearClassifier(),
        AdaNBClassifier(AdaBoostClassifier(20), random_state=0),
        NBAdaClassifier(learner=AdaBoostClassifier(20), random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
SPACED = ["w" + "".join(letters) for letters in product("abcdefghij", repeat=3)], " "
UNSPACED = [chr(0x4E00 + number) for number in range(900)], ""


def tickets(n_rows, seed, script=SPACED):
    """Twelve words a row. Four come from the class's own 200, each too rare for a tree to cut."""
    words, space = script
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n_rows)
    own = 300 + 200 * y[:, np.newaxis] + rng.integers(200, size=(n_rows, 4))
    drawn = rng.permuted(np.hstack([own, rng.integers(300, size=(n_rows, 8))]), axis=1)
    texts = [space.join(words[word] for word in row) for row in drawn]
    return pd.DataFrame({"age": rng.normal(size=n_rows), "note": texts}), y


@every_model
@pytest.mark.parametrize("script", [SPACED, UNSPACED], ids=["spaced", "unspaced"])
def test_words_are_read_and_saved(model, script, tmp_path):
    model = clone(model).fit(*tickets(600, 0, script))
    X, y = tickets(300, 1, script)
    assert model.score(X, y) > 0.93
    adanb.save(model, tmp_path / "model")
    X.loc[:2, "note"] = [None, "", "never seen"]
    proba = adanb.load(tmp_path / "model").predict_proba(X)
    np.testing.assert_array_equal(proba, model.predict_proba(X))
    np.testing.assert_allclose(proba[5:6], model.predict_proba(X[5:6]))
    assert np.isfinite(model.predict_proba(X.assign(note=np.nan))).all()


def test_a_file_holds_the_vocabulary_once(tmp_path):
    model = adanb.BaggingClassifier(NaiveBayesClassifier(), 3).fit(*tickets(100, 0))
    adanb.save(model, tmp_path / "model")
    assert (tmp_path / "model").read_bytes().count(b"<start>") == 1


def test_text_works_beside_other_columns():
    def table(seed):
        X, y = tickets(1500, seed)
        return X, (y == 0) & (X["age"] > 0)

    model = NBAdaClassifier(random_state=0).fit(*table(0))
    assert model.score(*table(1)) > 0.93
    assert model.feature_importances_.shape == (2,)


def test_a_rows_own_label_does_not_reach_its_scores():
    X, _ = tickets(1000, 0)
    y = np.random.default_rng(1).integers(2, size=len(X))
    model = NBAdaClassifier(random_state=0).fit(X, y)
    validation = model.learner_.validation_
    assert np.mean(validation.scores.argmax(axis=1) == y[validation.rows]) < 0.56
    assert np.abs(model.predict_proba(tickets(300, 2)[0]) - 0.5).mean() < 0.08


def test_ada_nb_gives_a_rare_class_of_texts_its_share():
    def table(n_rows, seed):
        rng = np.random.default_rng(seed)
        y = rng.random(n_rows) < 0.25
        own = 60 * y[:, np.newaxis] + rng.integers(60, size=(n_rows, 2))
        drawn = np.hstack([rng.integers(300, size=(n_rows, 9)), own])
        return pd.DataFrame({"note": map(" ".join, np.array(SPACED[0])[drawn])}), y

    model = AdaNBClassifier(AdaBoostClassifier(20), random_state=0).fit(*table(1500, 0))
    assert model.predict_proba(table(2000, 1)[0])[:, 1].mean() == pytest.approx(0.25, abs=0.08)


def test_wrong_labels_are_found_by_the_words():
    X, y = tickets(1500, 0)
    given = adanb.flip_labels(y, 0.1, random_state=0)
    report = NBAdaClassifier(random_state=0).find_noise(X, given)
    worst = np.argsort(-report.scores)[:100]
    assert np.mean(given[worst] != y[worst]) > 0.9


def test_terms_are_words_and_recurring_pairs_however_they_are_typed():
    texts = pd.Series(["Call 0800123456 NOW!", "call  0900654321", "ｃａｌｌ", None])  # noqa: RUF001
    vocabulary, terms = Vocabulary.fit_transform(texts)
    names = [[vocabulary.name(term) for term in row.nonzero()[0]] for row in terms.toarray()]
    assert names[1:] == [
        ["#####", "", "call", "call...", "call #####"],
        ["", "call", "call..."],
        [],
    ]
    assert {"!", "now"} < set(names[0])
    assert (vocabulary.transform(texts) != terms).nnz == 0


def test_naive_bayes_describes_its_terms():
    description = NaiveBayesClassifier().fit(*tickets(600, 0)).describe()
    assert description.partition("The most telling terms")[2].count("\nw") == 20


def test_a_pipeline_gets_the_text_itself():
    words = make_column_transformer((TfidfVectorizer(), "note"))
    learner = make_pipeline(words, LogisticRegression(C=10))
    model = NoiseFilteredClassifier(learner=learner, random_state=0).fit(*tickets(600, 0))
    assert model.score(*tickets(300, 1)) > 0.9


@pytest.mark.parametrize(
    "part",
    [AdaNBClassifier(AdaBoostClassifier(10)), adanb.BaggingClassifier(NaiveBayesClassifier(), 3)],
    ids=["hybrid", "bagging"],
)
def test_a_part_that_has_parts_reads_the_words(part):
    for model in (
        adanb.BaggingClassifier(part, 3, random_state=0),
        AdaBoostClassifier(2, estimator=part, random_state=0),
        NoiseFilteredClassifier(learner=part, random_state=0),
    ):
        assert model.fit(*tickets(600, 0)).score(*tickets(300, 1)) > 0.85


@every_model
def test_one_very_long_text_does_not_outweigh_the_rest(model):
    X, y = tickets(600, 0)
    X.loc[0, "note"] = " ".join(np.random.default_rng(0).choice(SPACED[0][:400], 200_000))
    assert clone(model).fit(X, y).score(*tickets(300, 1)) > 0.93


@every_model
def test_tf_idf_and_one_hot_pipelines(model):
    (X, y), (X_test, y_test) = tickets(600, 0), tickets(300, 1)
    pipeline = make_pipeline(TfidfVectorizer(), clone(model)).fit(X["note"], y)
    assert pipeline.score(X_test["note"], y_test) > 0.9
    assert len(getattr(pipeline[-1], "feature_importances_", pipeline[0].idf_)) == len(
        pipeline[0].idf_
    )
    codes = np.arange(3000)[:, np.newaxis] % 300
    pipeline = make_pipeline(OneHotEncoder(), clone(model)).fit(codes, codes.ravel() % 2)
    assert pipeline.score(codes, codes.ravel() % 2) > 0.95


def test_another_librarys_learner_gets_the_sparse_matrix():
    X, y = tickets(600, 0)
    X = TfidfVectorizer().fit_transform(X["note"])
    model = NoiseFilteredClassifier(learner=LogisticRegression(), random_state=0).fit(X, y)
    assert model.learner_.coef_.shape == (3, X.shape[1])


def test_a_narrow_sparse_matrix_is_its_dense_form():
    X = sparse.random_array((200, 8), density=0.3, random_state=0)
    y = X.toarray()[:, 0] > 0.2
    dense, model = (NaiveBayesClassifier().fit(cells, y) for cells in (X.toarray(), X))
    np.testing.assert_array_equal(model.predict_proba(X), dense.predict_proba(X.toarray()))


@pytest.mark.parametrize(
    "model", [NBAdaClassifier(random_state=0), adanb.C45Classifier()], ids=repr
)
def test_a_wide_sparse_matrix_stays_sparse(model):
    X = sparse.random_array((2000, 100_000), density=1e-4, random_state=0, format="csr")
    y = np.arange(2000) % 2
    model.fit(X[:100], y[:100])  # compiling would count too
    tracemalloc.start()
    model.fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6  # dense, it would take 1,600 MB
