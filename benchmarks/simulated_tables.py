"""Seeded tables whose true classes are known, and ways to mislabel them."""

from itertools import product

import numpy as np
import pandas as pd

from adanb import flip_labels


def gaussians(rng, n_rows, shares, centres, n_columns=6):
    """Unit Gaussians about `centres`, which are padded with columns that say nothing."""
    y = rng.choice(len(shares), n_rows, p=np.divide(shares, np.sum(shares)))
    X = rng.normal(size=(n_rows, n_columns))
    X[:, : np.shape(centres)[1]] += np.asarray(centres)[y]
    return pd.DataFrame(X).add_prefix("x"), y


def checkerboard(rng, n_rows):
    X, corner = gaussians(rng, n_rows, [1] * 4, [[0, 0], [5, 0], [5, 5], [0, 5]], 4)
    return X, corner % 2


def heavy_tails(rng, n_rows):
    X = pd.DataFrame(np.exp(rng.normal(size=(n_rows, 5)))).add_prefix("x")
    return X, (2 * np.log(X["x0"] * X["x1"]) + rng.standard_t(4, n_rows) > 1).to_numpy(int)


def many_valued(rng, n_rows):
    """About two rows a user, and each user leans towards a class."""
    X, user = gaussians(rng, n_rows, [1], [[0]], 2)[0], rng.integers(n_rows // 2, size=n_rows)
    lean = rng.normal(size=n_rows // 2)[user] + 1.5 * X["x0"] + rng.logistic(size=n_rows)
    return X.assign(user=user.astype(str)), (lean > 0).to_numpy(int)


def categories(rng, n_rows):
    y, chances = rng.integers(3, size=n_rows), rng.dirichlet([1.5] * 4, size=(8, 3))
    cells = (rng.random((8, n_rows, 1)) > chances.cumsum(axis=2)[:, y]).sum(axis=2)
    return pd.DataFrame(cells.T.astype(str)).add_prefix("x"), y


def exact_rule(rng, n_rows):
    cells = rng.integers(5, size=(n_rows, 8))
    is_met = (cells[:, 0] < 2) | (cells[:, 1] == 0)
    return pd.DataFrame(cells.astype(str)).add_prefix("x"), is_met.astype(int)


TABLES = {
    "two apart": lambda rng, n: gaussians(rng, n, [1, 1], [[0, 0], [2.6, 2.6]]),
    "eight apart": lambda rng, n: gaussians(rng, n, [1] * 8, 3.8 * np.eye(8), 10),
    "checkerboard": checkerboard,
    "rare class": lambda rng, n: gaussians(rng, n, [95, 5], [[0, 0], [2.3, 2.3]]),
    "rare, overlapping": lambda rng, n: gaussians(rng, n, [9, 1], [[0], [1]]),
    "overlapping": lambda rng, n: gaussians(rng, n, [1, 1], [[0, 0], [1.2, 1.2]]),
    "near chance": lambda rng, n: gaussians(rng, n, [3, 2], [[0], [0.4]]),
    "confusable pairs": lambda rng, n: gaussians(
        rng, n, [1] * 4, [[0, 0], [0, 0.5], [6, 0], [6, 2]]
    ),
    "heavy tails": heavy_tails,
    "many-valued": many_valued,
    "categories": categories,
    "barely apart": lambda rng, n: gaussians(rng, n, [1, 1], [[0, 0], [2.4, 2.4]]),
    "exact rule": exact_rule,
}
# The best possible accuracy is over 95%; on "barely apart" it is 95.5%.
SEPARABLE = ["two apart", "eight apart", "checkerboard", "rare class", "barely apart", "exact rule"]
NOISES = {
    "none": (0.0, "uniform"),
    "5%": (0.05, "uniform"),
    "20%": (0.2, "uniform"),
    "class to class": (0.3, "class_to_class"),
}
SIZES = [100, 500, 2000, 20_000]
N_TEST_ROWS = 2000


def simulate(table: str, n_rows: int, noise: str, seed: int) -> tuple:
    """Return features, true classes and given labels: `n_rows` to train on, then test rows."""
    case = list(product(TABLES, SIZES, NOISES)).index((table, n_rows, noise))
    rng = np.random.default_rng([seed, case])
    X, y = TABLES[table](rng, n_rows + N_TEST_ROWS)
    return X, y, flip_labels(y, *NOISES[noise], random_state=rng)
