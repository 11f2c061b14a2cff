"""Real label mistakes: finding them unaided, a review of a tenth of the rows, and votes.

    python benchmarks/real_noise.py [unchecked] [review] [votes] [speed]

`real_data.py` says where the data is. The person who checks a row is played by its true label.
cleanlab ranks by 5-fold probabilities from logistic regression, on scaled and one-hot columns.
Its review corrects the worst tenth of its ranking and trains NB+ADA on the result.
The part `review` also draws docs/review.png.
"""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues
from cleanlab.multiannotator import get_label_quality_multiannotator
from cleanlab.rank import get_label_quality_scores
from real_data import folder
from sklearn.datasets import make_classification
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from adanb import NBAdaClassifier, flip_labels
from adanb.learning.hybrid.review import LabelReview
from adanb.learning.noise.review import RANDOM_SHARE
from adanb.reporting.style import PALETTE, drawing

SETS = [
    *("crowd_income94", "crowd_labelme", "crowd_sentiment", "rules_sms", "rules_trec"),
    *("expert_triage", "expert_appendicitis", "proxy_wilms", "proxy_jira_lucene"),
]
VOTES = ["crowd_income94_votes", "crowd_sentiment_votes"]
SEEDS = range(3)
N_BATCHES = 5


def load(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the features, and the other columns with the labels as codes."""
    table = pd.read_parquet(folder() / "real-noise" / f"{name}.parquet")
    rows = table.filter(["given", "true", "part", "item", "annotator"])
    X = table.drop(columns=rows.columns)
    words = X.select_dtypes(exclude=["number", "bool"]).columns.drop("text", errors="ignore")
    X = X.astype(dict.fromkeys(words, "category"))
    classes = pd.Index(sorted(rows["true"].unique()))
    return X, rows.assign(**{key: classes.get_indexer(rows[key]) for key in ("given", "true")})


def training_rows(name: str) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    X, rows = load(name)
    is_train = rows["part"] == "train"
    return X[is_train], rows["given"][is_train].to_numpy(), rows["true"][is_train].to_numpy()


def logistic_proba(X: pd.DataFrame, y: np.ndarray, seed: int) -> np.ndarray:
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    model = LogisticRegression(max_iter=1000)
    if "text" in X:
        terms = TfidfVectorizer(ngram_range=(1, 2)).fit_transform(X["text"])
        return cross_val_predict(model, terms, y, cv=folds, method="predict_proba")
    numbers = X.select_dtypes(exclude="category").astype(float)
    cells = ((numbers.fillna(numbers.median()) - numbers.mean()) / numbers.std()).fillna(0)
    if len(categories := X.select_dtypes("category").columns):
        cells = np.hstack([cells, pd.get_dummies(X[categories], dtype=float)])
    return cross_val_predict(model, cells, y, cv=folds, method="predict_proba")


def unchecked(name: str, seed: int) -> dict[str, float]:
    X, given, true = training_rows(name)
    report = NBAdaClassifier(random_state=seed).find_noise(X, given)
    proba, is_wrong = logistic_proba(X, given, seed), given != true
    return {
        "wrong": is_wrong.mean(),
        "AP": average_precision_score(is_wrong, report.scores),
        "AP, cleanlab": average_precision_score(is_wrong, -get_label_quality_scores(given, proba)),
        "F1": f1_score(is_wrong, report.suspected),
        "F1, cleanlab": f1_score(is_wrong, find_label_issues(given, proba, n_jobs=1)),
    }


def review(name: str, seed: int) -> dict[str, float]:
    X, given, true = training_rows(name)
    everything, rows = load(name)
    X_test, y_test = everything[rows["part"] == "test"], rows["true"][rows["part"] == "test"]
    n_checks, n_wrong = len(given) // 10, (given != true).sum()

    ours = LabelReview(X, given, random_state=seed)
    sizes = np.diff(np.arange(N_BATCHES + 1) * n_checks // N_BATCHES)
    forecasts_hold = []
    for size in sizes:
        batch = ours.next_rows(size)
        _, fewest, most = ours.expected_mistakes(batch)
        forecasts_hold.append(fewest <= (given != true)[batch].sum() <= most)
        ours.record(batch, true[batch])
    _, low, high = ours.noise_rate()
    rate, n_random = n_wrong / len(given), np.round(RANDOM_SHARE * sizes).sum()

    worst = np.argsort(get_label_quality_scores(given, logistic_proba(X, given, seed)))[:n_checks]
    theirs = given.copy()
    theirs[worst] = true[worst]

    def accuracy(labels: np.ndarray) -> float:
        return NBAdaClassifier(random_state=seed).fit(X, labels).score(X_test, y_test)

    return {
        "accuracy, no checks": accuracy(given),
        "accuracy, cleanlab": accuracy(theirs),
        "accuracy": ours.fit_model().score(X_test, y_test),
        "accuracy, all true": accuracy(true),
        "removed, cleanlab": 1 - (theirs != true).sum() / n_wrong,
        "removed": 1 - (ours.best_labels() != true).sum() / n_wrong,
        "interval holds": low <= rate <= high,
        "forecast holds": np.mean(forecasts_hold[1:]),  # the first allows for anything
        "width": high - low,
        "binomial width": 2 * 1.96 * np.sqrt(rate * (1 - rate) / n_random),
    }


def votes(name: str, seed: int) -> dict[str, float]:
    X, rows = load(name)
    firsts = np.unique(rows["item"], return_index=True)[1]
    true = rows["true"].to_numpy()[firsts]
    counts = pd.crosstab(rows["item"], rows["given"]).to_numpy()
    majority = (counts + np.random.default_rng(seed).random(counts.shape) / 2).argmax(axis=1)
    by_annotator = rows.pivot_table("given", "item", "annotator", "first").reset_index(drop=True)
    crowdlab = get_label_quality_multiannotator(
        by_annotator, logistic_proba(X.iloc[firsts], majority, seed), verbose=False
    )["label_quality"]["consensus_label"]
    ours = LabelReview(X, rows["given"], rows["annotator"], random_state=seed).best_labels()
    return {
        "majority": (majority == true).mean(),
        "CROWDLAB": (crowdlab == true).mean(),
        "adanb": (ours[firsts] == true).mean(),
    }


def batch_seconds() -> Iterator[float]:
    """Yield the time to take in 100 checks and choose the next 100, at 50,000 rows."""
    X, true = make_classification(50_000, 30, n_informative=15, n_classes=3, random_state=0)
    ours = LabelReview(X, flip_labels(true, 0.2, random_state=0))
    batch = ours.next_rows(100)
    for _ in range(N_BATCHES):
        start = time.perf_counter()
        ours.record(batch, true[batch])
        batch = ours.next_rows(100)
        yield time.perf_counter() - start


def show(measure: Callable[[str, int], dict[str, float]], names: list[str]) -> pd.DataFrame:
    means = {name: pd.DataFrame(measure(name, seed) for seed in SEEDS).mean() for name in names}
    table = 100 * pd.DataFrame(means).T
    table.loc["Mean"] = table.mean()
    print(f"{measure.__name__} (%)\n{table.round(1).to_string()}\n", flush=True)
    return table


def draw_review(table: pd.DataFrame) -> None:
    series = {
        "accuracy, no checks": ("No checks", "|", PALETTE[7]),
        "accuracy, cleanlab": ("A tenth checked, with cleanlab", "s", PALETTE[1]),
        "accuracy": ("A tenth checked, with adanb", "o", PALETTE[0]),
        "accuracy, all true": ("Every label true", "|", PALETTE[6]),
    }
    with drawing(Path(__file__).parents[1] / "docs/review.png", 8.0, 3.3) as figure:
        axes, places = figure.add_subplot(), np.arange(len(table))
        ends = table["accuracy, no checks"], table["accuracy, all true"]
        axes.hlines(places, *ends, color="#CCCCCC", zorder=1)
        for column, (label, marker, colour) in series.items():
            size = 11 if marker == "|" else 6
            axes.plot(table[column], places, marker, color=colour, markersize=size, label=label)
        axes.set_yticks(places, table.index)
        axes.invert_yaxis()
        axes.grid(axis="x")
        axes.set_xlabel("NB+ADA's accuracy against true test labels (%)")
        figure.suptitle("What checking a tenth of the labels gains, on real mistakes")
        figure.legend(loc="outside lower center", ncols=4)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = sys.argv[1:] or ["unchecked", "review", "votes", "speed"]
    if "unchecked" in parts:
        show(unchecked, SETS)
    if "review" in parts:
        draw_review(show(review, SETS))
    if "votes" in parts:
        show(votes, VOTES)
    if "speed" in parts:
        print("Seconds for each batch at 50,000 rows:", np.round(list(batch_seconds()), 2))
