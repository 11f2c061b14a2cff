"""`adanb audit`: find a table's wrong labels, and learn from the rows that a person checks."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from adanb._utils.errors import InputError
from adanb._utils.files import guard_output
from adanb._utils.wording import counted
from adanb.cli import findings
from adanb.cli.asking import as_frame, choose_batch, describe_batch, next_round, typed_cells
from adanb.io.dataset import Dataset
from adanb.io.formats import read_cells
from adanb.io.header import Expected
from adanb.io.settings import ReadSettings
from adanb.io.sheet import is_spent_sheet, match_checks, read_checks, reattach, write_sheet
from adanb.io.writing import check_table_name, write_table
from adanb.learning.columns.values import as_text
from adanb.learning.core.base import Rows
from adanb.learning.noise.review import Review
from adanb.project.checks import review_table
from adanb.project.preparing import read_files, remarks

_SOURCE = "label_source"


def audit(
    file: Path,
    target: str | int,
    output: Path,
    settings: ReadSettings | None = None,
    top: int | None = None,
    checked: Sequence[Path] = (),
    cleaned: Path | None = None,
    force: bool = False,
) -> None:
    """Print what is known of the labels, and write the next sheet, with earlier checks below."""
    check_table_name(output)
    if cleaned is not None:
        check_table_name(cleaned)
        guard_output(cleaned, _is_cleaned, force=force, inputs=[file, *checked])
        if cleaned.resolve() == output.resolve():
            raise InputError("--output and --cleaned name the same file: change one.")
    dataset, table = read_files(file, None, target, settings or ReadSettings())
    classes = dataset.schema.classes
    lines, problems = read_checks(checked, classes)
    is_own = partial(is_spent_sheet, known=lines, classes=classes)
    guard_output(output, is_own, force=force, inputs=[file, *checked])

    lines = reattach(lines, table.rows)
    checks, is_found = match_checks(lines, table.rows["key"].to_numpy(), classes)
    if lines and not is_found.any():
        raise InputError(
            f"No checked row is in {file}. Have both its columns and its rows changed?"
        )
    if n_gone := int((~is_found).sum()):
        problems.append(f"Kept but not used: {counted(n_gone, 'check')} of rows that are gone.")
    if checked and not lines:
        problems.append("No row is checked yet: fill in the sheet's column `checked`.")
    print(dataset.overview(), *dataset.notes, *remarks(table), *problems, "", sep="\n", flush=True)

    data, review = review_table(table, lines)
    batch = choose_batch(review, top)
    print(findings.describe(review, batch, dataset.annotators))
    if not len(checks):
        print("", _by_class(data, review.votes.items, batch.suspects, classes), sep="\n")

    numbers = dataset.row_numbers
    cells = typed_cells(dataset, numbers[np.concatenate([*batch, checks.rows])])
    asked = describe_batch(review, batch, data, table, cells, next_round(lines))
    earlier = as_frame(lines).iloc[np.argsort(~is_found, kind="stable")]
    earlier.iloc[: len(checks), earlier.columns.get_loc("row")] = numbers[checks.rows].astype(str)
    sheet = pd.concat([asked, earlier], ignore_index=True)
    write_sheet(output, sheet, cells.reindex(sheet.index), classes)
    below = f", above {counted(len(lines), 'earlier check')}" * bool(lines)
    print(f"\nWrote {findings.describe_batch_size(batch)} to {output}{below}.")
    if cleaned is not None:
        n_changed = _write_cleaned(dataset, review, cleaned)
        print(f"Wrote the table to {cleaned}, with {counted(n_changed, 'label')} changed.")


def _by_class(data: Rows, items: np.ndarray, suspects: np.ndarray, classes: list[str]) -> str:
    """A suspect is listed once, but counts here with its copies, as the rows do."""
    suspects = np.isin(items, items[suspects])
    counts = {
        name: np.bincount(labels, minlength=len(data.classes))
        for name, labels in (("rows", data.labels), ("suspects", data.labels[suspects]))
    }
    table = pd.DataFrame(counts, pd.Index(data.classes, name="class")).loc[classes]
    return str(table.reset_index().to_string(index=False))


def _write_cleaned(dataset: Dataset, review: Review, path: Path) -> int:
    """Write every row as it was typed, but for its label. Return how many labels changed."""
    best, cells = review.best_labels(), dataset.cells
    is_changed = best != review.votes.labels
    sources = np.where(is_changed, "votes" if review.has_annotators else "model", "given")
    sources = np.where(review.is_checked()[review.votes.items], "checked", sources)
    source = np.full(len(cells.row_numbers), "", dtype=object)
    source[dataset.positions] = sources
    replaced = np.full(len(source), None, dtype=object)
    replaced[dataset.positions[is_changed]] = review.unchecked.classes[best[is_changed]]

    columns, at = list(cells.columns), cells.names.index(dataset.schema.target)
    typed = as_text(columns[at])
    columns[at] = pc.coalesce(pa.chunked_array([replaced], typed.type), typed)
    name = _SOURCE
    while name in cells.names:
        name = f"new_{name}"
    columns.append(pa.chunked_array([source], pa.string()))
    write_table([*(cells.header or cells.names), name], columns, path)
    return int(is_changed.sum())


def _is_cleaned(path: Path) -> bool:
    with suppress(InputError):
        return read_cells(path, ReadSettings(header=True), Expected()).names[-1].endswith(_SOURCE)
    return False
