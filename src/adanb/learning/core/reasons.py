"""Why a model favours one class over another for a row, in the row's own cells.

A column's effect is how far the log-odds fall when its cell is replaced by typical training cells.
Free text is emptied instead, and is then named by the terms whose removal costs most.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from adanb._utils.arrays import slices
from adanb._utils.progress import progress
from adanb.learning.core.base import TableClassifier
from adanb.learning.core.features import Features

_MOST_REASONS = _MOST_TERMS = 3
_LEAST_SHARE = 0.1  # of the row's largest effect
_MOST_COLUMNS = 25  # of a wider table, those with most effect on a few rows are tried on all
_SCREENING_ROWS, _MOST_SCREENED_COLUMNS = 20, 200
_CELLS_PER_BATCH = 1_000_000
_FEWEST_ROWS_PER_BATCH = 1000  # each call of a wide model has a large fixed cost
_LONGEST_CELL = 40


def explain(
    model: TableClassifier,
    X: Any,
    towards: np.ndarray,
    against: np.ndarray | None = None,
    cells: Callable[[str], Sequence[str]] | None = None,
) -> list[str]:
    """Return each row's main reasons, such as `plan = basic; note has "refund"`.

    `towards` and `against` are positions in `classes_`, one a row; `against` defaults to the
    likeliest other class. `cells` gives a column's cells as they were typed, by its name.
    """
    features, encoder = model._read(X), model.encoder_
    if against is None:
        proba = model.encoded_proba(features)
        proba[np.arange(len(proba)), towards] = -1
        against = proba.argmax(axis=1)
    pairs = np.column_stack([towards, against])

    columns = np.arange(len(encoder.names))
    # Trying every column would take time quadratic in their number.
    if len(importances := getattr(model, "feature_importances_", np.empty(0))) == len(columns):
        columns = _largest(importances, _MOST_SCREENED_COLUMNS)
    if len(columns) > _MOST_COLUMNS:
        some = slice(None, None, -(-len(pairs) // _SCREENING_ROWS))
        effects = _column_effects(model, features.take(some), pairs[some], columns)
        columns = columns[_largest(abs(effects).mean(axis=0), _MOST_COLUMNS)]
    effects = _column_effects(model, features, pairs, columns)
    main = np.argsort(-effects, axis=1, kind="stable")[:, :_MOST_REASONS]
    sizes = np.take_along_axis(effects, main, axis=1)
    main = np.where(sizes > np.maximum(_LEAST_SHARE * sizes[:, :1], 1e-9), columns[main], -1)

    reasons = np.full(main.shape, "", dtype=object)
    for column in np.unique(main[main >= 0]).tolist():
        (rows, places), name = np.nonzero(main == column), encoder.names[column]
        if column in encoder.sparse_hosts:
            terms = _main_terms(model, features.take(rows), pairs[rows], column)
            texts = [f"{name} has {found}" if found else name for found in terms]
        else:
            encoded, known = features.values[:, column], encoder.categories[column]
            typed = cells(name) if cells else _decode(encoded, known)
            texts = [_naming(name, typed[row]) for row in rows.tolist()]
        reasons[rows, places] = texts
    return ["; ".join(filter(None, row)) for row in reasons.tolist()]


def _largest(amounts: np.ndarray, n: int) -> np.ndarray:
    """Return the positions of the `n` largest amounts, in rising order of position."""
    return np.sort(np.argsort(-amounts, kind="stable")[:n])


def _decode(cells: np.ndarray, categories: list[str] | None) -> list[str]:
    """Return an encoded column as text, with a missing cell empty."""
    if categories:
        return [categories[int(code)] if code == code else "" for code in cells.tolist()]
    return [f"{number:.6g}" if number == number else "" for number in cells.tolist()]


def _naming(name: str, cell: str) -> str:
    cell = " ".join(cell.split())
    cell = cell if len(cell) <= _LONGEST_CELL else cell[: _LONGEST_CELL - 3] + "..."
    return f"{name} = {cell}" if cell else f"{name} is empty"


def _log_odds(model: TableClassifier, features: Features, pairs: np.ndarray) -> np.ndarray:
    proba = np.take_along_axis(model.encoded_proba(features), pairs, axis=1) + 1e-300
    return np.log(proba[:, 0] / proba[:, 1])


def _column_effects(
    model: TableClassifier, features: Features, pairs: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Return shape (n_rows, len(columns))."""
    encoder, hosts = model.encoder_, model.encoder_.sparse_hosts
    typical = encoder.quartiles
    if typical is None:  # a model of format 1 kept none, so its cells are emptied instead
        typical = np.full((1, len(encoder.names)), np.nan)
    # A trial is a column and a cell to put in it. Repeats of a cell count, but are tried once.
    found = [np.unique(typical[:, column], return_counts=True) for column in columns]
    which = np.repeat(np.arange(len(columns)), [len(cells) for cells, _ in found])
    trial_cells, counts = map(np.concatenate, zip(*found, strict=True))

    n_rows, n_trials = len(pairs), len(which)
    odds = np.empty(n_rows * n_trials)
    batch = max(_FEWEST_ROWS_PER_BATCH, _CELLS_PER_BATCH // len(encoder.names))
    for part in progress(slices(len(odds), batch), "Explaining"):
        rows, trials = np.divmod(np.arange(*part.indices(len(odds))), n_trials)
        edited, changed = features.take(rows), columns[which[trials]]
        edited.values[np.arange(len(rows)), changed] = trial_cells[trials]
        if (sparse := edited.sparse) is not None:
            edited = _without(edited, hosts[sparse.indices] == changed[_rows_of(sparse)])
        odds[part] = _log_odds(model, edited, pairs[rows])
    weighted = odds.reshape(n_rows, n_trials) * counts / len(typical)
    means = np.add.reduceat(weighted, np.searchsorted(which, np.arange(len(columns))), axis=1)
    return _log_odds(model, features, pairs)[:, np.newaxis] - means


def _main_terms(
    model: TableClassifier, features: Features, pairs: np.ndarray, host: int
) -> list[str]:
    encoder, sparse = model.encoder_, features.sparse
    assert sparse is not None and encoder.sparse is not None
    is_own = encoder.sparse_hosts[sparse.indices] == host
    rows, terms = _rows_of(sparse)[is_own], sparse.indices[is_own]
    effects = _log_odds(model, features, pairs)[rows]
    for part in slices(len(rows), _CELLS_PER_BATCH // 100):
        edited = features.take(rows[part])
        assert edited.sparse is not None
        is_removed = edited.sparse.indices == terms[part][_rows_of(edited.sparse)]
        effects[part] -= _log_odds(model, _without(edited, is_removed), pairs[rows[part]])

    found: list[list[str]] = [[] for _ in pairs]
    for place in np.argsort(-effects, kind="stable")[: (effects > 0).sum()].tolist():
        own = found[rows[place]]
        if len(own) < _MOST_TERMS and (name := encoder.sparse.name(terms[place])):
            own.append(f'"{name}"')
    return [", ".join(own) for own in found]


def _rows_of(sparse: csr_array) -> np.ndarray:
    return np.repeat(np.arange(sparse.shape[0]), np.diff(sparse.indptr))


def _without(features: Features, is_removed: np.ndarray) -> Features:
    assert features.sparse is not None
    sparse = features.sparse.copy()
    sparse.data[is_removed] = 0
    sparse.eliminate_zeros()
    return replace(features, sparse=sparse)
