"""A table as the reader understood it."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from adanb._utils.wording import counted
from adanb.io.cells import Cells
from adanb.learning.columns.schema import Column, Schema


@dataclass
class Dataset:
    features: pd.DataFrame  # numbers, `category` and `str` (free text); a date is days since 1970
    labels: pd.Series  # a `category` of the classes as typed; all missing for unlabelled rows
    groups: np.ndarray | None  # (n_rows,), codes
    row_numbers: np.ndarray  # (n_rows,), in the file, from 1
    schema: Schema
    cells: Cells  # every row as it was typed, with a label or not
    notes: list[str] = field(default_factory=list)  # what was left out, and why
    annotators: pd.Categorical | None = None  # (n_rows,), who gave each label
    identifiers: list[str] = field(default_factory=list)  # columns left out for naming a row

    @property
    def positions(self) -> np.ndarray:
        """Shape (n_rows,): where each row stands in `cells`."""
        return np.searchsorted(self.cells.row_numbers, self.row_numbers)

    def overview(self) -> str:
        kinds = Counter(column.kind for column in self.schema.columns)
        return (
            f"{counted(len(self.labels), 'row')}, {counted(kinds.total(), 'feature')} "
            f"({', '.join(f'{kind}: {count:,}' for kind, count in kinds.items())}), "
            f"{len(self.schema.classes):,} classes"
        )

    def summary(self, most: int | None = None) -> str:
        """Describe the rows, classes and columns, listing at most `most` of each."""
        sizes = self.labels.value_counts(sort=False)
        missing = self.features.isna().to_numpy().sum(axis=0)
        classes = [(str(name), counted(size, "row")) for name, size in sizes.items()]
        columns = [
            (column.name, _describe(column) + f", {count:,} missing" * bool(count))
            for column, count in zip(self.schema.columns, missing, strict=True)
        ]
        lines = [
            f"{self.overview()}, {counted(missing.sum(), 'missing cell')}",
            f"Classes of {self.schema.target!r}:",
            *_aligned(classes, most),
            "Features:",
            *_aligned(columns, most),
        ]
        return "\n".join([*lines, *self.notes])


def _describe(column: Column) -> str:
    if column.kind == "category":
        return f"category of {counted(len(column.categories), 'value')}"
    detail = column.unit or column.date_order
    return f"{column.kind} ({detail})" if detail else column.kind


def _aligned(pairs: list[tuple[str, str]], most: int | None) -> list[str]:
    shown = pairs[:most]
    width = min(max(len(name) for name, _ in shown), 40)
    lines = [f"  {name:{width}}  {text}" for name, text in shown]
    return lines + [f"  and {len(pairs) - len(shown):,} more"] * (len(pairs) > len(shown))
