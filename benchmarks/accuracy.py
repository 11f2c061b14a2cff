"""Default NB+ADA against default CatBoost and LightGBM, on clean labels and on real mistakes.

    python benchmarks/accuracy.py [clean] [corrected] [noisy] [text]

Every classifier has one thread and the same splits. The peers' fits are kept in `.cache`; delete
it to time them again. It needs the `benchmarks` extra, and the data that `real_data.py` describes.
"""

import sys
import time
import warnings
from collections.abc import Iterator

import joblib
import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from real_data import CACHE, folder, load
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import adanb
from adanb.learning.core.resampling import choose_test_rows
from adanb.reporting.markdown import table

CLEAN = (
    *("telco", "credit_card", "bank", "spambase", "dry_bean", "adult", "letter", "dota2"),
    *("covertype", "xapi", "credit_g", "diabetes", "cm1", "glass", "vote", "breast_cancer"),
)
MOST_ROWS = 20_000  # a longer table is sampled, since CatBoost takes minutes on it
ENOUGH_TEST_ROWS = 2_000  # a small table is split up to fifteen times

Split = tuple[pd.DataFrame, np.ndarray, pd.DataFrame, np.ndarray]


def clean_splits(name: str) -> Iterator[Split]:
    X, y = load(name)
    rows = np.sort(np.random.default_rng(0).permutation(len(y))[:MOST_ROWS])
    X, y = X.iloc[rows], pd.factorize(y.iloc[rows], sort=True)[0]
    for seed in range(min(15, -(-ENOUGH_TEST_ROWS // int(0.3 * len(y))))):
        is_test = choose_test_rows(y, np.arange(len(y)), 0.3, seed)
        yield X[~is_test], y[~is_test], X[is_test], y[is_test]


def noisy_splits(name: str, labels: str = "given") -> Iterator[Split]:
    """Train on the column `labels`, and test against the true ones."""
    rows = pd.read_parquet(folder() / "real-noise" / f"{name}.parquet")
    X, is_test = rows.drop(columns=["given", "true", "part"]), rows["part"] == "test"
    if not name.endswith("_text"):
        X = X.astype(dict.fromkeys(X.select_dtypes(exclude=["number", "bool"]), "category"))
    classes = pd.Index(sorted(rows["true"].unique()))
    given, true = (classes.get_indexer(rows[column]) for column in (labels, "true"))
    yield X[~is_test], given[~is_test], X[is_test], true[is_test]


def predict(contender: str, X: pd.DataFrame, y: np.ndarray, X_test: pd.DataFrame) -> tuple:
    """Return the probabilities of the test rows, and the CPU seconds of the fit."""
    categories = list(X.select_dtypes("category"))
    if contender == "NB+ADA":
        model = adanb.NBAdaClassifier(random_state=0, n_jobs=1)
    elif contender == "CatBoost":
        X, X_test = (f.assign(**{c: f[c].cat.codes for c in categories}) for f in (X, X_test))
        model = CatBoostClassifier(
            cat_features=categories, thread_count=1, verbose=False, allow_writing_files=False
        )
    elif contender == "LightGBM":
        X, X_test = (f.set_axis(range(f.shape[1]), axis=1) for f in (X, X_test))
        model = LGBMClassifier(n_jobs=1, verbose=-1)
    else:
        X, X_test = X.iloc[:, 0], X_test.iloc[:, 0]
        model = {
            "TF-IDF, LR": make_pipeline(
                TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
                LogisticRegression(C=10, max_iter=1000),
            ),
            "Multinomial NB": make_pipeline(CountVectorizer(), MultinomialNB()),
        }[contender]
    start = time.process_time()
    model.fit(X, y)
    return model.predict_proba(X_test), time.process_time() - start


kept_predict = joblib.Memory(CACHE / "accuracy", verbose=0).cache(predict)


def compare(title: str, splits: dict[str, Iterator[Split]], peers: list[str]) -> None:
    fits = []
    for name, own in splits.items():
        for X, y, X_test, y_test in own:
            for contender in ["NB+ADA", *peers]:
                run = kept_predict if contender in peers else predict
                proba, seconds = run(contender, X, y, X_test)
                accuracy = 100 * np.mean(proba.argmax(axis=1) == y_test)
                loss = log_loss(y_test, proba, labels=range(proba.shape[1]))
                fits.append((name, contender, accuracy, loss, seconds))
    digits = {"Accuracy": 2, "Log-loss": 3, "CPU s": 1}
    fits = pd.DataFrame(fits, columns=["Data set", "contender", *digits])
    means = fits.pivot_table(list(digits), "Data set", "contender", sort=False)
    means.loc["Mean"] = means.mean()
    cells = {f"{m}: {c}": v.map(f"{{:.{digits[m]}f}}".format) for (m, c), v in means.items()}
    cells = pd.DataFrame(cells).reset_index()
    print(f"\n### {title}\n\n{table(list(cells), cells.to_numpy())}", flush=True)


def main(parts: list[str]) -> None:
    names = sorted(path.stem for path in (folder() / "real-noise").glob("*.parquet"))
    texts = [name for name in names if name.endswith("_text")]
    # CatBoost takes over six minutes on crowd_labelme.
    noisy = [name for name in names if not name.endswith(("_text", "_votes", "_labelme"))]
    boosters = ["CatBoost", "LightGBM"]
    adanb.NBAdaClassifier().fit(*load("credit_g"))  # compilation is not timed here
    if "clean" in parts:
        compare("Clean labels", {name: clean_splits(name) for name in CLEAN}, boosters)
    if "corrected" in parts:
        splits = {name: noisy_splits(name, "true") for name in noisy}
        compare("The real-noise sets, with their true labels", splits, boosters)
    if "noisy" in parts:
        compare("Real mistakes", {name: noisy_splits(name) for name in noisy}, boosters)
    if "text" in parts:
        peers = ["TF-IDF, LR", "Multinomial NB"]
        compare("Text", {name: noisy_splits(name) for name in texts}, peers)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main(sys.argv[1:] or ["clean", "corrected", "noisy", "text"])
