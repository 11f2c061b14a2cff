"""A labelled table as it passes from stage to stage: a folder of two Arrow files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from adanb._utils.files import replacing


@dataclass
class Table:
    """Features, and apart from them whatever a model must not see as a feature.

    `rows` has the columns `label` (categorical, with every class of the data set), `number` (the
    row's place in its file) and `key` (by which checks find it). It may have `group`, `annotator`,
    `in_test_file` and `flipped`.
    """

    features: pd.DataFrame
    rows: pd.DataFrame

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(pd.read_feather(folder / "features.arrow"), load_rows(folder))

    def save(self, folder: Path) -> None:
        for name, frame in vars(self).items():
            with replacing(folder / f"{name}.arrow") as scratch:
                frame.reset_index(drop=True).to_feather(scratch)

    def take(self, mask: np.ndarray) -> Self:
        return type(self)(self.features[mask], self.rows[mask])

    @property
    def classes(self) -> pd.Index:
        return self.rows["label"].cat.categories

    @property
    def codes(self) -> np.ndarray:
        """Each row's position in `classes`."""
        return self.rows["label"].cat.codes.to_numpy()


def load_rows(folder: Path) -> pd.DataFrame:
    return pd.read_feather(folder / "rows.arrow")
