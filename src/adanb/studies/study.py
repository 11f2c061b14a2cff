"""A finished study, as tidy tables."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from adanb.learning.metrics import measures
from adanb.learning.metrics.significance import corrected_t_test, further_measures, holm, mcnemar
from adanb.studies.fitting import Outcome, StudyData

SETTING = ["dataset", "noise_rate"]


class Case(NamedTuple):
    """One split of one data set at one noise rate, which every classifier faces."""

    dataset: str
    noise_rate: float
    repeat: int
    fold: int
    train: np.ndarray
    given: np.ndarray  # the training labels, after flips
    test: np.ndarray

    def describe(self, classifier: str) -> dict[str, Any]:
        return dict(zip(self._fields[:4], self, strict=False)) | {"classifier": classifier}


@dataclass
class Study:
    resampling: str
    datasets: dict[str, StudyData]
    cases: list[Case]
    outcomes: list[dict[str, Outcome]]  # for each case, by classifier

    @cached_property
    def fits(self) -> pd.DataFrame:
        """A row for every fit. One that failed has a `failure` and no measures."""
        rows = [
            case.describe(name)
            | {"failure": outcome.error, "fit_seconds": outcome.seconds, "rows": len(case.test)}
            | ({} if outcome.error else self._measure(case, outcome))
            for case, outcomes in zip(self.cases, self.outcomes, strict=True)
            for name, outcome in outcomes.items()
        ]
        fits = pd.DataFrame(rows)
        absent = [name for name in _SUMMARY if name not in fits]
        return fits.assign(**dict.fromkeys(absent, np.nan))

    def class_rates(self) -> pd.DataFrame:
        """Return the true and false positive rate of each class in each fit."""
        rows = [
            case.describe(name) | {"class": label, "tp_rate": true, "fp_rate": false}
            for case, outcomes in zip(self.cases, self.outcomes, strict=True)
            for name, outcome in outcomes.items()
            if not outcome.error
            for label, true, false in zip(
                self.datasets[case.dataset].classes,
                *measures.class_rates(self._confusion(case, outcome)),
                strict=True,
            )
        ]
        return pd.DataFrame(rows)

    def leaderboard(self) -> pd.DataFrame:
        """Return means over resamples, best first. Any failed fit leaves a classifier none."""
        fits = self.fits.assign(failed=self.fits["failure"] != "")
        groups = fits.groupby([*SETTING, "classifier"], sort=False)
        board = groups[_SUMMARY].mean().assign(accuracy_sd=groups["accuracy"].std())
        failed = groups["failed"].sum()
        board = board.mask(failed > 0).assign(fits=groups.size(), failed=failed).reset_index()
        board["order"] = board.groupby(SETTING, sort=False).ngroup()
        board = board.sort_values(["order", "accuracy"], ascending=[True, False], kind="stable")
        return board.drop(columns="order").reset_index(drop=True)

    def mean_ranks(self) -> pd.DataFrame:
        """Return each classifier's mean rank over data sets, by noise rate. Failing ranks last."""
        board = self.leaderboard()
        accuracies = board.assign(accuracy=board["accuracy"].round(12)).groupby(SETTING)["accuracy"]
        board["rank"] = accuracies.rank(ascending=False, na_option="bottom")
        ranks = board.pivot_table("rank", "classifier", "noise_rate")
        return ranks.loc[ranks.mean(axis=1).sort_values(kind="stable").index]

    def comparisons(self) -> pd.DataFrame:
        """Test each pair of classifiers, with Holm's correction within a data set and rate.

        `t_test_p` is the corrected resampled t-test. `mcnemar_p` uses the test rows of the first
        repeat alone, since later repeats test the same rows again.
        """
        tables = []
        by_setting = sorted(zip(self.cases, self.outcomes, strict=True), key=lambda c: c[0][:4])
        for setting, group in groupby(by_setting, key=lambda pair: pair[0][:2]):
            cases, outcomes = zip(*group, strict=True)
            table = pd.DataFrame(self._compare(cases, outcomes), columns=_COMPARISON)
            for test in ("t_test_p", "mcnemar_p"):
                table[f"{test}_holm"] = holm(table[test].to_numpy())
            tables.append(
                pd.DataFrame(dict(zip(SETTING, setting, strict=True)), table.index).join(table)
            )
        return pd.concat(tables, ignore_index=True)

    def _compare(
        self, cases: tuple[Case, ...], outcomes: tuple[dict[str, Outcome], ...]
    ) -> list[tuple[str, str, float, float, float]]:
        labels = self.datasets[cases[0].dataset].labels
        right = {
            name: [
                o[name].predicted == labels[c.test] for c, o in zip(cases, outcomes, strict=True)
            ]
            for name in outcomes[0]
            if not any(outcome[name].error for outcome in outcomes)
        }
        accuracy = {name: np.array([r.mean() for r in own]) for name, own in right.items()}
        test_to_train = sum(len(c.test) for c in cases) / sum(len(c.train) for c in cases)
        has_t_test = len(cases) > 1 and self.resampling != "bootstrap"
        n_first = sum(case.repeat == 0 for case in cases)
        once = {name: np.concatenate(own[:n_first]) for name, own in right.items()}
        rows = []
        for a, b in combinations(right, 2):
            gaps = accuracy[a] - accuracy[b]
            t_test = corrected_t_test(gaps, test_to_train) if has_t_test else np.nan
            rows.append((a, b, gaps.mean(), t_test, mcnemar(once[a], once[b])))
        return rows

    def _confusion(self, case: Case, outcome: Outcome) -> np.ndarray:
        data = self.datasets[case.dataset]
        codes = np.arange(len(data.classes))
        return measures.confusion_matrix(data.labels[case.test], outcome.predicted, codes)

    def _measure(self, case: Case, outcome: Outcome) -> dict[str, Any]:
        data, confusion = self.datasets[case.dataset], self._confusion(case, outcome)
        found: dict[str, Any] = measures.paper_measures(confusion, data.positive)
        found |= further_measures(confusion)
        if len(dropped := outcome.dropped):
            found["dropped"] = dropped.mean()
            if (flipped := case.given != data.labels[case.train]).any():
                counts = (mask.sum() for mask in (dropped, flipped, dropped & flipped))
                found |= measures.flip_measures(*counts)
        return found


_SUMMARY = ["accuracy", "balanced_accuracy", "f1", "kappa", "dropped", "flip_f1", "fit_seconds"]
_COMPARISON = ["first", "second", "difference", "t_test_p", "mcnemar_p"]
