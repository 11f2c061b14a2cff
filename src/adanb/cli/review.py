"""`adanb review`: take a filled sheet into a project, and write the next."""

import shutil
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from adanb._utils.errors import InputError
from adanb._utils.files import guard_output
from adanb._utils.wording import counted
from adanb.cli import findings
from adanb.cli.asking import (
    SHEET_SIZE,
    as_frame,
    as_lines,
    choose_batch,
    describe_batch,
    next_round,
    typed_cells,
)
from adanb.cli.staleness import require_current
from adanb.cli.trained import choose_dataset
from adanb.io.dataset import Dataset
from adanb.io.reading import read_dataset, read_like
from adanb.io.row_keys import find_keys
from adanb.io.sheet import (
    Line,
    is_sheet,
    is_spent_sheet,
    match_checks,
    read_checks,
    reattach,
    write_checks,
    write_sheet,
)
from adanb.io.writing import check_table_name
from adanb.learning.noise.review import draw_order
from adanb.project import paths
from adanb.project.checks import place_checks, review_table, stored_checks
from adanb.project.params import load_params
from adanb.project.table import Table, load_rows

_TEST_SHARE = 0.2  # of a sheet


def review(
    output: Path | None = None,
    top: int | None = None,
    checked: Sequence[Path] = (),
    dataset: str | None = None,
    force: bool = False,
) -> None:
    """Add what `output` and `checked` hold to the project's checks, then write `output` anew."""
    dataset = choose_dataset(dataset)
    output = output or Path(f"review-{dataset}.xlsx")
    check_table_name(output)
    require_current(paths.train_rows(dataset).parent)
    train, test = Table.load(paths.train_rows(dataset)), load_rows(paths.test_rows(dataset))
    classes = train.classes.tolist()
    files = load_params().datasets[dataset].files
    guard_output(output, is_sheet, force=force, inputs=[*files, paths.checks(dataset)])
    filled = [output] if output.is_file() and is_sheet(output) else []
    lines = _take_in(dataset, [*checked, *filled], pd.concat([train.rows, test]), classes)

    for_training, in_test = place_checks(lines, train.rows, test)
    data, state = review_table(train, for_training)
    size, number = top or SHEET_SIZE, next_round(lines)
    drawn = _draw_test_rows(test, lines, round(_TEST_SHARE * size), number)
    batch = choose_batch(state, size - len(drawn))
    source, test_source = _read_sources(dataset)
    asked = train.rows["number"].to_numpy()
    annotators = source.annotators
    if annotators is not None:
        annotators = annotators[np.searchsorted(source.row_numbers, asked)]
    print(findings.describe(state, batch, annotators))
    if len(in_test):
        print(f"Checked test rows: {len(in_test):,}. They score the models and train nothing.")

    cells = pd.concat(
        [
            typed_cells(source, asked[np.concatenate(batch)]),
            typed_cells(test_source, drawn["number"].to_numpy()),
        ]
    )
    tested = as_frame(as_lines(drawn, number, ["t"] * len(drawn)))
    sheet = pd.concat([describe_batch(state, batch, data, train, cells, number), tested])
    if filled and not is_spent_sheet(output, [], classes):
        print(f"\nKept the filled sheet as {_keep(output)}.")
    write_sheet(output, sheet, cells, classes)
    print(
        f"\nWrote {findings.describe_batch_size(batch, len(drawn))} to {output}. Fill in its "
        "column `checked`, and run `adanb review` again."
    )


def _take_in(
    dataset: str, sheets: list[Path], rows: pd.DataFrame, classes: list[str]
) -> list[Line]:
    """Store the sheets' checks, all or none, and return every check so far."""
    path, n_stored = paths.checks(dataset), len(stored_checks(dataset, rows))
    as_read, problems = read_checks([*[path] * path.exists(), *sheets], classes)
    if problems:
        raise InputError("\n".join(["Nothing was taken in. Mend these, and try again:", *problems]))
    lines = reattach(as_read, rows)
    new = lines[n_stored:]
    if new and not match_checks(new, rows["key"].to_numpy(), classes)[1].any():
        raise InputError(f"None of the newly checked rows is in the data set {dataset!r}.")
    if new or lines != as_read:
        write_checks(path, lines)
    if new:
        print(f"Added {counted(len(new), 'check')} to {path}. `dvc repro` retrains with them.\n")
    return lines


def _draw_test_rows(test: pd.DataFrame, lines: list[Line], n: int, salt: int) -> pd.DataFrame:
    keys = test["key"].to_numpy()
    asked = find_keys(keys, np.array([line.key for line in lines], dtype=np.uint64))
    order = draw_order(keys, -salt % 2**64)
    return test.iloc[order[~np.isin(order, asked)][:n]]


def _read_sources(dataset: str) -> tuple[Dataset, Dataset]:
    """Return the files that the training rows and the test rows come from."""
    entry = load_params().datasets[dataset]
    train_file, test_file = entry.files
    train = read_dataset(train_file, entry.target, entry)
    return train, train if test_file is None else read_like(test_file, train.schema, entry)


def _keep(sheet: Path) -> Path:
    names = (sheet.with_stem(f"{sheet.stem}-filled-{number}") for number in count(1))
    return Path(shutil.copy2(sheet, next(name for name in names if not name.exists())))
