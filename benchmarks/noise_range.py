"""How often `noise_range_` holds the rate of slips, and how well probabilities are calibrated.

    python benchmarks/noise_range.py [--seeds 4] [--sizes 100 500 2000 20000]

NB+ADA is fitted to each table of `simulated_tables.py`, at each size and under each kind of noise.
The largest size takes one seed.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from simulated_tables import NOISES, SEPARABLE, SIZES, TABLES, simulate

from adanb import NBAdaClassifier
from adanb.reporting.markdown import table

FIRST_SEED = 100  # lower ones chose the method's constants
BINS = [0, 0.05, 0.2, 0.5, 0.8, 0.95, 1]


def run(name: str, n_rows: int, noise: str, seed: int) -> tuple[dict, pd.DataFrame]:
    """Return the run's figures, and each probability that it gave beside what was so."""
    X, y, given = simulate(name, n_rows, noise, seed)
    model = NBAdaClassifier(random_state=seed).fit(X[:n_rows], given[:n_rows])
    is_wrong, (low, high) = (given != y)[:n_rows], model.noise_report_.noise_range
    figures = {"table": name, "rows": n_rows, "rate": is_wrong.mean(), "low": low, "high": high}
    if n_rows == 500:  # the same rows in another order
        order = np.random.default_rng(seed).permutation(n_rows)
        shuffled = model.find_noise(X.iloc[order], given[order]).noise_range
        figures["shift"] = np.abs(np.subtract(shuffled, (low, high))).max()

    proba = model.predict_proba(X[n_rows:])
    is_right = model.classes_[proba.argmax(axis=1)] == y[n_rows:]
    chances = pd.concat(
        [
            pd.DataFrame({"of": "A wrong label", "said": model.noise_scores_, "was": is_wrong}),
            pd.DataFrame({"of": "A prediction", "said": proba.max(axis=1), "was": is_right}),
        ]
    )
    state = "Slips shown" if low > 0 else "Slips not shown" if is_wrong.any() else "No slips"
    return figures, chances.assign(state=state)


def show_ranges(runs: pd.DataFrame, by: str) -> None:
    def summary(part: pd.DataFrame) -> list[str]:
        clean, noisy = part[part["rate"] == 0], part[part["rate"] > 0]
        holds = part["rate"].between(part["low"], part["high"])
        shares = holds.mean(), (noisy["low"] > 0).mean(), (clean["low"] > 0).mean()
        width = (part["high"] - part["low"]).median()
        return [str(len(part)), *(f"{share:.0%}" for share in shares), f"{100 * width:.1f}"]

    header = [by.capitalize(), "Runs", "Holds the rate", "Slips shown", "False alarms", "Width"]
    rows = [[str(key), *summary(part)] for key, part in runs.groupby(by, sort=False)]
    print(f"\n{table(header, [*rows, ['All', *summary(runs)]], 1)}")


def show_calibration(chances: pd.DataFrame) -> None:
    bins = pd.cut(chances["said"], BINS, include_lowest=True)
    groups = chances.groupby(["of", "state", bins], observed=True)
    means = groups[["said", "was"]].mean()[groups.size() >= 100]
    cells = means.apply(lambda row: f"{100 * row['said']:.0f} / {100 * row['was']:.0f}", axis=1)
    rows = cells.unstack(fill_value="").sort_index(axis=1)
    header = ["Chance of", "Runs", *(f"To {interval.right:.0%}" for interval in rows)]
    print(f"\nSaid / observed, in percent\n\n{table(header, rows.reset_index().to_numpy(), 2)}")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--sizes", type=int, nargs="+", choices=SIZES, default=SIZES)
    arguments = parser.parse_args()
    figures, chances = zip(
        *(
            run(name, n_rows, noise, FIRST_SEED + seed)
            for n_rows, name, noise in product(arguments.sizes, TABLES, NOISES)
            for seed in range(1 if n_rows == SIZES[-1] else arguments.seeds)
        ),
        strict=True,
    )
    runs = pd.DataFrame(figures)
    show_ranges(runs, "rows")
    show_ranges(runs, "table")
    show_calibration(pd.concat(chances, ignore_index=True))
    separable = runs[runs["table"].isin(SEPARABLE) & (runs["rows"] >= 2000)]
    widths = 100 * (separable["high"] - separable["low"])
    if len(widths):
        print(
            f"\nSeparable classes, 2,000 rows or more: {(widths < 8).sum()} of {len(widths)}"
            f" under 8 points wide; median {widths.median():.1f}, widest {widths.max():.1f}."
        )
    if "shift" in runs:
        shifts = 100 * runs["shift"]
        print(f"Shuffling 500 rows: median shift {shifts.median():.1f}, most {shifts.max():.1f}.")


if __name__ == "__main__":
    main()
