"""How time and memory grow with ten times the input, on made-up tables.

    python benchmarks/growth.py [CASE ...]

Memory is what Python, NumPy and the kernels allocate beyond the input, in a second run.
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from shapes import make
from timing import once, peak_megabytes, seconds, show

import adanb
from adanb.learning.core.copies import find_copies
from adanb.learning.core.reasons import explain

Work = Callable[[], object]
_WORDS_IN_A_ROW = 30


def nb_ada() -> adanb.NBAdaClassifier:
    return adanb.NBAdaClassifier(random_state=0)


def draw_words(rows: int, words: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's words, which follow Zipf's law and lean to its class, and noisy labels."""
    rng = np.random.default_rng(0)
    y, shape = rng.integers(3, size=rows), (rows, _WORDS_IN_A_ROW)
    ranks = (words ** rng.random(shape)).astype(int)
    leaning = ranks // 3 * 3 + y[:, np.newaxis]
    drawn = np.where(rng.random(shape) < 0.3, leaning, ranks) % words
    return drawn, adanb.flip_labels(y, 0.1, random_state=0)


def fit(rows: int) -> Work:
    return partial(nb_ada().fit, *make(rows))


def stumps(rows: int) -> Work:
    return partial(adanb.AdaBoostClassifier(50, max_depth=1).fit, *make(rows))


def columns(n: int) -> Work:
    return partial(nb_ada().fit, *make(1_000, n))


def documents(n: int) -> Work:
    drawn, y = draw_words(n, 50_000)
    texts = [" ".join(f"w{word:x}" for word in row) for row in drawn.tolist()]
    return partial(nb_ada().fit, pd.DataFrame({"text": texts}), y)


def sparse(n: int) -> Work:
    drawn, y = draw_words(n // 2, n)
    places = np.arange(len(y)).repeat(_WORDS_IN_A_ROW), drawn.ravel()
    return partial(nb_ada().fit, csr_array((np.ones(drawn.size), places), (len(y), n)), y)


def audit(rows: int) -> Work:
    X, y = make(rows)
    return lambda: adanb.LabelReview(X, y).next_rows(100)


def review(rows: int) -> Work:
    X, y = make(rows)
    started, batch = adanb.LabelReview(X, y), np.arange(100)

    def check_and_choose() -> None:
        started.record(batch, y[batch])
        batch[:] = started.next_rows(100)

    return check_and_choose


def predict(rows: int) -> Work:
    return partial(nb_ada().fit(*make(20_000)).predict, make(rows)[0])


def reasons(rows: int) -> Work:
    return partial(explain, nb_ada().fit(*make(20_000)), *make(rows))


def copies(rows: int) -> Work:
    X, _ = make(rows // 2, 8)
    return partial(find_copies, X.sample(rows, replace=True, random_state=0))


CASES = {
    fit: ("NB+ADA fit", 2_000_000, "rows"),
    stumps: ("50 stumps fit", 2_000_000, "rows"),
    columns: ("NB+ADA fit", 10_000, "columns"),
    documents: ("NB+ADA fit", 200_000, "documents"),
    sparse: ("NB+ADA fit", 100_000, "sparse columns"),
    audit: ("A review's first batch", 500_000, "rows"),
    review: ("Its second batch", 500_000, "rows"),
    predict: ("NB+ADA predict", 2_000_000, "rows"),
    reasons: ("Reasons", 100_000, "rows"),
    copies: ("Finding copies", 5_000_000, "rows"),
}

if __name__ == "__main__":
    figures = {}
    for case, (title, size, unit) in CASES.items():
        if case.__name__ in (sys.argv[1:] or [case.__name__]):
            case(1_000)()  # loads the kernels
            works = [case(size // 10), case(size)]
            timer = once if case is review else seconds  # its later batches are quicker
            times, peaks = list(map(timer, works)), list(map(peak_megabytes, works))
            figures[f"{title}, {size:,} {unit}"] = {
                "Seconds": times[1],
                "Growth in time": times[1] / times[0],
                "Peak MB": peaks[1],
                "Growth in memory": peaks[1] / peaks[0],
            }
    show("Against a tenth of the size", figures)
