"""A project's checks: which rows they are, and what they change in the filter's verdict."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from adanb._utils.errors import InputError
from adanb._utils.wording import counted
from adanb.io.sheet import Line, former_labels, match_checks, read_checks, reattach
from adanb.learning.core.row_scores import RowScores
from adanb.learning.noise.checks import Checks
from adanb.learning.noise.report import CorrectedLabels, NoiseReport
from adanb.project import paths
from adanb.project.table import Table, load_rows

if TYPE_CHECKING:
    from adanb.learning.core.base import Rows
    from adanb.learning.noise.review import Review


def stored_checks(dataset: str, rows: pd.DataFrame) -> list[Line]:
    """Return the checks, and warn of any whose row is not among the data set's `rows`."""
    path = paths.checks(dataset)
    lines, problems = read_checks([path] if path.exists() else [], _classes(rows))
    if problems:
        raise InputError("\n".join(problems))
    lines = reattach(lines, rows)
    is_found = match_checks(lines, rows["key"].to_numpy(), _classes(rows))[1]
    if lines and not is_found.any():
        raise InputError(
            f"No row that {path.as_posix()} names is in the table. Change its columns and its rows "
            "one at a time, with `adanb review` between, or remove those checks."
        )
    if n_gone := int((~is_found).sum()):
        gone = f"{counted(n_gone, 'check')} in {path.as_posix()}"
        warnings.warn(f"Not used, as the rows are changed or gone: {gone}.", stacklevel=2)
    return lines


def place_checks(
    lines: list[Line], train: pd.DataFrame, test: pd.DataFrame
) -> tuple[list[Line], Checks]:
    """Return the lines that may train, and the checks of rows that were drawn as test rows.

    A suspect that a new split has made a test row scores nothing, as it would bias the score.
    """
    drawn = [line for line in lines if line.how == "t"]
    in_test, is_found = match_checks(drawn, test["key"].to_numpy(), _classes(train))
    scoring = set(compress(drawn, is_found))
    return [line for line in lines if line not in scoring], in_test


def review_table(
    table: Table, lines: list[Line], seed: int = 0, row_scores: Sequence[RowScores] | None = None
) -> tuple["Rows", "Review"]:
    """Return the encoded rows, and their review with the checks among `lines` that are theirs."""
    # Imported late, since most runs of `filter_noise` have no checks and need no estimator.
    from adanb.learning.core.base import Rows
    from adanb.learning.hybrid.reviewing import start_review

    rows = table.rows
    data = Rows.read(table.features, rows["label"].to_numpy(), groups=rows.get("group"))
    annotators = rows["annotator"].to_numpy() if "annotator" in rows else None
    keys, classes = rows["key"].to_numpy(), data.classes.tolist()
    checks, is_found = match_checks(lines, keys, classes)
    former = former_labels(list(compress(lines, is_found)), keys[checks.rows], classes)
    is_edited = (former >= 0) & (former != data.labels[checks.rows])

    # A row that was put right in the table still shows how labels go wrong.
    as_checked = data.labels.copy()
    as_checked[checks.rows[is_edited]] = former[is_edited]
    review = start_review(replace(data, labels=as_checked), annotators, seed, row_scores=row_scores)
    review.votes.labels = data.labels
    if is_edited.any():
        checks = _without_draws(checks, checks.rounds[is_edited].max())
    review.add(checks.take(checks.labels >= 0))  # the models lack a class with no training row
    return data, review


def _without_draws(checks: Checks, last_round: int) -> Checks:
    """A draw samples the labels of its day, and any unchecked one may have been edited since."""
    is_outdated = (checks.rounds <= last_round) & (checks.drawn_from > 0)
    if is_outdated.any():
        warnings.warn(
            "Checked rows have been relabelled in the table, so the rate of wrong labels leaves "
            f"out {counted(int(is_outdated.sum()), 'random row')} drawn before that.",
            stacklevel=2,
        )
    return replace(checks, drawn_from=np.where(is_outdated, 0, checks.drawn_from))


def report_for_all_rows(dataset: str, table: Table, seed: int) -> NoiseReport | None:
    """Return the verdict on training and test rows together; None with no checks or annotators."""
    lines = stored_checks(dataset, table.rows)
    if not lines and "annotator" not in table.rows:
        return None
    return review_table(table, lines, seed)[1].report()


def apply_checks(
    dataset: str,
    reports: dict[str, NoiseReport],
    row_scores: Sequence[RowScores] | None,
    seed: int = 0,
) -> tuple[dict[str, NoiseReport], dict[str, Any]]:
    """Return the reports as checks and annotators change them, and a summary of the review.

    With no `row_scores`, as under the paper's rule, only the checked rows change.
    """
    rows = load_rows(paths.train_rows(dataset))
    test, classes = load_rows(paths.test_rows(dataset)), _classes(rows)
    stored = stored_checks(dataset, pd.concat([rows, test], ignore_index=True))
    if not stored and ("annotator" not in rows or row_scores is None):
        return reports, {}
    lines, in_test = place_checks(stored, rows, test)
    data, review = review_table(
        Table.load(paths.train_rows(dataset)), lines, seed, row_scores or []
    )
    if row_scores is None and len(review.checks):
        reports = {name: _with_checked_rows(each, review.checks) for name, each in reports.items()}
    elif row_scores is not None and (len(review.checks) or review.has_annotators):
        reports = dict.fromkeys(reports, review.report())
    if not stored:
        return reports, {}
    mistakes = pd.DataFrame(review.mistakes().round(2), data.classes, data.classes)
    return reports, {
        "classes": classes,
        "mistakes": mistakes.reindex(classes, columns=classes, fill_value=0).to_numpy().tolist(),
        "rounds": review.progress(),
        "test_rows": in_test.rows.tolist(),
        "test_labels": in_test.labels.tolist(),
    }


def _classes(rows: pd.DataFrame) -> list[str]:
    return rows["label"].cat.categories.tolist()


def _with_checked_rows(report: NoiseReport, checks: Checks) -> NoiseReport:
    labels, weights = report.labels.copy(), report.sample_weight.copy()
    labels[checks.rows], weights[checks.rows] = checks.labels, 1
    kept = np.flatnonzero(weights)
    return replace(report, corrected=CorrectedLabels(kept, labels[kept], weights[kept]))
