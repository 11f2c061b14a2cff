"""The next rows to ask a person about, as the lines of a sheet."""

from dataclasses import replace

import numpy as np
import pandas as pd

from adanb.io.dataset import Dataset
from adanb.io.sheet import Line
from adanb.learning.boosting.classifier import AdaBoostClassifier
from adanb.learning.columns.values import as_text
from adanb.learning.core.base import Rows
from adanb.learning.core.copies import first_rows
from adanb.learning.core.members import fit_member
from adanb.learning.core.reasons import explain
from adanb.learning.noise.review import RANDOM_SHARE, Batch, Review
from adanb.project.table import Table

_FEWEST_RANDOM, _MOST_RANDOM = 10, 100  # unless the sheet's size is given
SHEET_SIZE = 100
_MOST_ROWS_FOR_REASONS = 20_000


def choose_batch(review: Review, size: int | None) -> Batch:
    """With no `size`, the first batch has every suspect."""
    if size is not None or len(review.checks) or review.has_annotators:
        return review.next_batch(SHEET_SIZE if size is None else size)
    n_suspects = review.count_suspects()
    n_random = round(n_suspects * RANDOM_SHARE / (1 - RANDOM_SHARE))
    n_random = min(max(n_random, _FEWEST_RANDOM), _MOST_RANDOM, len(review.prior) - n_suspects)
    return review.next_batch(n_suspects + n_random, n_random)


def describe_batch(
    review: Review, batch: Batch, data: Rows, table: Table, cells: pd.DataFrame, number: int
) -> pd.DataFrame:
    """Return the sheet's own columns for round `number`. `cells` begins with the batch's rows."""
    rows, report = np.concatenate(batch), review.report()
    hows = ["s"] * len(batch.suspects) + [f"r{len(data)}"] * len(batch.random)
    reasons = _reasons(review, data, table, cells, batch.suspects, report.suggested)
    return as_frame(as_lines(table.rows.iloc[rows], number, hows)).assign(
        suggested=data.classes[report.suggested[rows]],
        probability=report.probability[rows].round(4),
        reason=reasons + [""] * len(batch.random),
    )


def as_lines(rows: pd.DataFrame, number: int, hows: list[str]) -> list[Line]:
    columns = (rows[name].tolist() for name in ("key", "number", "label"))
    return [
        Line(key, number, how, str(row), label)
        for key, row, label, how in zip(*columns, hows, strict=True)
    ]


def as_frame(lines: list[Line]) -> pd.DataFrame:
    return pd.DataFrame([line.cells() for line in lines], columns=list(Line(0, 0, "").cells()))


def next_round(lines: list[Line]) -> int:
    return 1 + max((line.round for line in lines), default=0)


def typed_cells(dataset: Dataset, numbers: np.ndarray) -> pd.DataFrame:
    """Return all but the label of the rows with these numbers in the file."""
    cells = dataset.cells
    rows = np.searchsorted(cells.row_numbers, numbers)
    columns = zip(cells.names, cells.columns, strict=True)
    return pd.DataFrame(
        {
            name: pd.array(as_text(column.take(rows)).to_pylist(), dtype="str")
            for name, column in columns
            if name != dataset.schema.target
        }
    )


def _reasons(
    review: Review,
    data: Rows,
    table: Table,
    cells: pd.DataFrame,
    rows: np.ndarray,
    suggested: np.ndarray,
) -> list[str]:
    """Name the cells that speak against each row's label, or the labels that contradict it."""
    if not len(rows):
        return []
    items, labels, numbers = review.votes.items, data.labels, table.rows["number"].to_numpy()
    # Items stand in random order, so the first ones are a sample.
    sample = first_rows(items)[:_MOST_ROWS_FOR_REASONS]
    best = review.proba[: len(sample)].argmax(axis=1).astype(np.int32)
    likely = replace(data.take(sample), labels=best, groups=None)
    # Boosting would learn the suspects by heart, and then name any column for them.
    is_suspect = np.isin(items[sample], items[rows])
    likely = likely.take(np.flatnonzero(~is_suspect)) if is_suspect.mean() < 0.5 else likely
    model = fit_member(AdaBoostClassifier(), likely, seed=0)
    X = table.features.iloc[rows]
    reasons = explain(model, X, suggested[rows], labels[rows], lambda name: cells[name].tolist())

    counts = review.votes.counts(len(data.classes))
    for at, row in enumerate(rows):
        if np.count_nonzero(votes := counts[items[row]]) < 2:
            continue
        if review.has_annotators:
            tally = (f"{votes[c]} for {data.classes[c]}" for c in np.flatnonzero(votes))
            reasons[at] = "votes: " + ", ".join(tally)
        else:
            other = np.argmax((items == items[row]) & (labels != labels[row]))
            reasons[at] = f"its copy in row {numbers[other]} says {data.classes[labels[other]]}"
    return reasons
