from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import eye_array
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, load_wine, make_blobs
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from adanb import InputError, run_study
from adanb.studies.catalogue import NAMED
from adanb.studies.features import prepare
from adanb.studies.leaderboard import write_study

WINE = {"wine": load_wine(return_X_y=True, as_frame=True)}
FOREST = {"use": "forest", "n_estimators": 5}
QUICK = {"use": "adaboost", "n_estimators": 10}


class Spy(DummyClassifier):
    """Notes what each fit sees, and fails on request."""

    seen: ClassVar[list] = []
    failure = None

    def fit(self, X, y, groups=None):
        if self.failure and len(self.seen) == 2:
            Spy.failure, failure = None, self.failure
            raise failure
        self.seen.append(
            {"train": X.index.to_numpy(), "ids": X.iloc[:, 0].to_numpy(), "y": y, "groups": groups}
        )
        return super().fit(X, y)

    def predict(self, X):
        self.seen[-1]["test"] = X.iloc[:, 0].to_numpy()
        return super().predict(X)


@pytest.fixture(autouse=True)
def forget():
    Spy.seen.clear()
    Spy.failure = None


def without_times(study):
    return study.fits.drop(columns="fit_seconds")


@pytest.mark.parametrize("resampling", ["holdout", "kfold", "bootstrap"])
def test_on_random_labels_every_classifier_scores_at_chance(resampling):
    # Each group is three copies of a row, so any leak across a split would score near 100%.
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(240), 3)
    X = pd.DataFrame({"size": rng.normal(size=240), "name": [f"n{i}" for i in range(240)]})
    classifiers = {
        **{name: name for name in ("nb", "cart", "c45")},
        "adaboost": QUICK,
        "ada_nb": {"use": "ada_nb", "judge": QUICK},
        "nb_ada": {"use": "nb_ada", "learner": QUICK},
        "filtered": {"use": "filtered", "judge": "nb", "learner": FOREST, "rule": "consensus"},
        "forest": FOREST,
        "bagging": {"use": "bagging", "estimator": "c45", "n_estimators": 3},
        "adaboost_m1": {"use": "adaboost_m1", "estimator": "nb", "n_estimators": 3},
    }
    assert set(classifiers) == set(NAMED)
    data = {"random": (X.iloc[groups], rng.permutation(np.arange(240) % 2)[groups], groups)}
    study = run_study(data, classifiers, resampling=resampling, folds=2, repeats=2, n_jobs=1)
    assert study.leaderboard()["accuracy"].between(0.38, 0.62).all()


@pytest.mark.parametrize("resampling", ["holdout", "kfold", "bootstrap"])
def test_all_get_the_same_folds_and_only_training_labels_flip(resampling):
    ids = np.arange(200)
    data = {"rows": (ids[:, None], ids % 2, ids // 4)}
    study = run_study(
        data,
        {"a": Spy(), "b": Spy(strategy="most_frequent")},
        resampling=resampling,
        folds=3,
        noise_rates=[1.0],
        n_jobs=1,
    )
    for first, second in zip(Spy.seen[::2], Spy.seen[1::2], strict=True):
        np.testing.assert_equal(first, second)
        assert not set(first["ids"] // 4) & set(first["test"] // 4)
        np.testing.assert_array_equal(first["y"], 1 - first["ids"] % 2)
        np.testing.assert_array_equal(first["groups"], first["ids"] // 4)
    assert study.fits["accuracy"].eq(0.5).all()


@pytest.mark.parametrize("resampling", ["holdout", "kfold", "bootstrap"])
def test_copies_stay_on_one_side_unasked(resampling):
    rng, rows = np.random.default_rng(0), np.tile(np.arange(300), 3)
    data = {"thrice": (rng.normal(size=(300, 4))[rows], rng.integers(2, size=300)[rows])}
    study = run_study(data, {"forest": FOREST}, resampling=resampling, folds=3, n_jobs=1)
    assert not any(set(rows[case.train]) & set(rows[case.test]) for case in study.cases)
    assert study.fits["accuracy"].mean() < 0.62


def test_bootstrap_copies_share_a_group_and_a_label():
    ids = np.arange(100)
    run_study(
        {"rows": (ids[:, None], ids % 2)},
        {"spy": Spy()},
        resampling="bootstrap",
        noise_rates=[0.4],
        n_jobs=1,
    )
    seen = pd.DataFrame({key: Spy.seen[0][key] for key in ("ids", "groups", "y")})
    assert len(seen) == 100 and len(seen.drop_duplicates()) == seen["ids"].nunique() < 80


def test_a_filter_is_scored_on_the_flipped_rows():
    data = {"blobs": make_blobs(600, centers=[[0, 0], [4, 4]], random_state=0)}
    board = run_study(data, ["nb_ada", "nb"], folds=3, noise_rates=[0, 0.2], n_jobs=1).leaderboard()
    scored = board.dropna(subset="flip_f1")
    assert scored[["classifier", "noise_rate"]].to_numpy().tolist() == [["nb_ada", 0.2]]
    assert scored["flip_f1"].item() > 0.7


def test_a_stopped_study_resumes_and_a_changed_one_does_not(tmp_path):
    def run(data=WINE, **params):
        Spy.seen.clear()
        return run_study(data, {"spy": Spy(**params)}, folds=5, cache=tmp_path, n_jobs=1)

    Spy.failure = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt):
        run()
    resumed = run()
    assert len(Spy.seen) == 3
    pd.testing.assert_frame_equal(run().fits, resumed.fits)
    assert len(Spy.seen) == 0
    run(strategy="uniform")
    assert len(Spy.seen) == 5
    run({"wine": (WINE["wine"][0] + 1, WINE["wine"][1])})
    assert len(Spy.seen) == 5


def test_a_failed_fit_is_reported_not_averaged_away(tmp_path):
    Spy.failure = MemoryError("no room")
    study = run_study(WINE, {"spy": Spy(), "nb": "nb"}, folds=5, n_jobs=1)
    spy = study.leaderboard().set_index("classifier").loc["spy"]
    assert spy["failed"] == 1 and np.isnan(spy["accuracy"])
    write_study(study, tmp_path)
    page = (tmp_path / "leaderboard.md").read_text()
    assert "1 of 5 failed" in page and "MemoryError: no room" in page


def test_differences_are_tested_and_ranked():
    data = WINE | {"iris": load_iris(return_X_y=True)}
    classifiers = {"guess": "sklearn.dummy.DummyClassifier", "nb": "nb", "same": "nb"}
    study = run_study(data, classifiers, folds=3, repeats=2, n_jobs=1)
    pairs = study.comparisons().set_index(["dataset", "first", "second"])
    assert pairs.loc[("wine", "guess", "nb"), ["t_test_p_holm", "mcnemar_p_holm"]].max() < 0.001
    assert pairs.loc[("wine", "nb", "same"), ["t_test_p", "mcnemar_p"]].min() == 1
    assert study.mean_ranks()[0.0].to_dict() == {"nb": 1.5, "same": 1.5, "guess": 3}
    bootstrap = run_study(WINE, classifiers, resampling="bootstrap", repeats=2, n_jobs=1)
    assert bootstrap.comparisons()["t_test_p"].isna().all()


def test_processes_and_dask_give_the_same_files(tmp_path):
    distributed = pytest.importorskip("distributed")
    arguments = {
        "classifiers": {"=nb|$": "nb", "forest": FOREST},
        "folds": 3,
        "noise_rates": [0, 0.2],
    }
    serial = run_study(WINE, **arguments, n_jobs=1)
    pd.testing.assert_frame_equal(
        without_times(run_study(WINE, **arguments, n_jobs=2)), without_times(serial)
    )
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **local) as cluster:
        on_dask = run_study(WINE, **arguments, scheduler=cluster.scheduler_address)
        events = [event for _, event in cluster.scheduler.get_events("all")]
    assert sum(event.get("action") == "scatter" for event in events) == 1

    for name, study in ("serial", serial), ("dask", on_dask):
        write_study(study, tmp_path / name)
    files = sorted(path.name for path in (tmp_path / "serial").iterdir())
    assert len(files) == 6
    for name in files:
        assert (tmp_path / "serial" / name).read_bytes() == (tmp_path / "dask" / name).read_bytes()


@pytest.mark.parametrize(
    ("description", "named"),
    [
        ("frest", "frest"),
        ("no.such.Model", "no.such"),
        ({"use": "nb", "alfa": 1}, "alfa"),
        ("os.getcwd", "fit"),
    ],
)
def test_a_mistyped_classifier_is_named(description, named):
    with pytest.raises(InputError, match=named):
        run_study(WINE, {"model": description})


class Amnesiac(ClassifierMixin, BaseEstimator):
    """Fails if asked about a group that it was trained on. Its first column is the group."""

    def fit(self, X, y):
        self.classes_, self.seen_ = np.unique(y), set(X.iloc[:, 0])
        return self

    def predict(self, X):
        assert not self.seen_ & set(X.iloc[:, 0])
        return np.zeros(len(X), dtype=int)


@pytest.mark.parametrize("grouped", [False, True])
def test_no_inner_fold_splits_a_group_or_copies_of_a_row(grouped):
    groups = np.arange(200) // (4 if grouped else 1)
    data = {"rows": (groups[:, None], np.arange(200) % 2, groups if grouped else None)}
    inner = GroupKFold(3) if grouped else KFold(3, shuffle=True, random_state=0)
    classifiers = {
        "hybrid": {"use": "filtered", "judge": Amnesiac(), "learner": Amnesiac()},
        "search": GridSearchCV(Amnesiac(), {}, cv=inner, error_score="raise"),
    }
    study = run_study(data, classifiers, resampling="bootstrap", n_jobs=1)
    assert study.fits["failure"].tolist() == ["", ""]


def test_a_category_seen_only_in_testing_fails_no_classifier():
    X = pd.DataFrame({"kind": ["rare"] + ["a", "b"] * 20})
    study = run_study({"rows": (X, X["kind"] == "a")}, {"lr": LogisticRegression()}, n_jobs=1)
    assert study.leaderboard()["accuracy"].item() > 0.9


@pytest.mark.parametrize("dtype", ["str", "category"])
def test_a_gap_fails_no_classifier_and_a_missing_category_still_tells(dtype):
    kind = pd.Series(["a", "b", None, None] * 15, dtype=dtype)
    X = pd.DataFrame({"kind": kind, "size": [1.0, np.nan, np.inf] * 20, "empty": np.nan})
    classifiers = {
        "plain": LogisticRegression(),
        "search": GridSearchCV(LogisticRegression(), {"C": [1]}, cv=2),
        "one-hot": make_pipeline(OneHotEncoder(), LogisticRegression()),
        "hybrid": {"use": "filtered", "judge": "nb", "learner": LogisticRegression()},
        "bagged": {"use": "bagging", "estimator": LogisticRegression(), "n_estimators": 2},
    }
    study = run_study({"rows": (X, kind.isna())}, classifiers, folds=2, n_jobs=1)
    assert set(study.fits["failure"]) == {""}
    assert study.fits["accuracy"].min() > 0.9


@pytest.mark.parametrize(
    "model",
    [
        HistGradientBoostingClassifier(),
        GridSearchCV(HistGradientBoostingClassifier(), {}),
        make_pipeline(SimpleImputer(), LogisticRegression()),
    ],
)
def test_a_classifier_that_takes_gaps_gets_them(model):
    X = pd.DataFrame({"kind": ["a", None, "b"], "size": [1.0, 2.0, np.nan]})
    assert all(part.isna().sum().tolist() == [1, 1] for part in prepare(X, X, model))


def messages(signs):
    rng, words = (
        np.random.default_rng(0),
        [f"w{letter}{other}" for letter in "abcde" for other in "xyz"],
    )
    texts = [f"hello {' '.join(rng.choice(words, 6))} {signs[row % 2]} today" for row in range(120)]
    return pd.DataFrame({"body": [None, *texts[1:]], "size": 1.0}), np.arange(120) % 2


def test_any_classifier_can_learn_from_text_and_an_edit_to_it_is_seen(tmp_path):
    words = make_column_transformer((CountVectorizer(), "body"))
    classifiers = {"plain": LogisticRegression(), "own": make_pipeline(words, LogisticRegression())}

    def accuracies(*signs):
        study = run_study({"sms": messages(signs)}, classifiers, folds=2, cache=tmp_path, n_jobs=1)
        return study.leaderboard()["accuracy"]

    assert (accuracies("lunch", "prize") > 0.95).all()
    assert (accuracies("lunch", "lunch") < 0.7).all()


def test_gaps_are_filled_from_training_rows_alone():
    X, X_test = pd.DataFrame({"size": [1.0, 2.0, 9.0]}), pd.DataFrame({"size": [50, np.nan]})
    assert prepare(X, X_test, LogisticRegression())[1]["size"].tolist() == [50, 2]


def test_a_sparse_matrix_is_refused():
    with pytest.raises(InputError, match="sparse"):
        run_study({"words": (eye_array(20), np.arange(20) % 2)}, ["nb"])


@pytest.mark.parametrize("mistake", [{"test_size": 30}, {"repeats": 0}, {"positive": {"vine": 1}}])
def test_a_bad_argument_is_refused(mistake):
    with pytest.raises(InputError):
        run_study(WINE, ["nb"], **mistake)
