"""CSV files that a spreadsheet can open without running anything in them."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from adanb._utils.errors import InputError
from adanb._utils.files import replacing
from adanb._utils.progress import progress
from adanb.io.cells import as_text

if TYPE_CHECKING:
    from adanb.noise.report import NoiseReport

_FORMULA = r"^\s*[-+=@]"
_SIGNED_NUMBER = r"^\s*[-+]\p{Sc}?[\d.,'\pZ]*([eE][-+]?\d+)?[%\p{Sc}]?\s*$"
_QUOTED = r'[",;\t\r\n]'  # semicolons and tabs too, since some spreadsheets split on them
# One pass clears most columns: this is `_FORMULA` without plain negative numbers, or `_QUOTED`.
_SUSPECT = rf"^(\s+-|\s*[+=@]|-[\d.]*[^\d.])|{_QUOTED}"
_BATCH_ROWS = 50_000


def check_output(output: str | os.PathLike[str], source: str | os.PathLike[str]) -> None:
    """Refuse, before any work is done, an output that is the input or cannot be a CSV file."""
    output = Path(output)
    if output.exists() and Path(source).exists() and output.samefile(source):
        raise InputError(f"{output} is the input file: choose another output.")
    if output.is_dir() or output.suffix.lower() not in {".csv", ".txt", ""}:
        raise InputError(f"{output}: the output is a CSV file, so give a name that ends in .csv.")


def write_csv(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write UTF-8 CSV, with an apostrophe before any text that looks like a formula."""
    columns = [pa.table([pa.array(column)], names=[""])[0] for _, column in frame.items()]
    write_columns([str(name) for name in frame.columns], columns, path)


def write_columns(
    names: list[str], columns: list[pa.ChunkedArray], path: str | os.PathLike[str]
) -> None:
    """`write_csv` for Arrow columns, whose names may repeat."""
    try:
        with (
            replacing(path) as scratch,
            scratch.open("w", encoding="utf-8", newline="") as file,
            ThreadPoolExecutor(pa.cpu_count()) as pool,
        ):
            file.write(",".join(_escaped(pa.chunked_array([names])).to_pylist()) + "\n")
            for start in progress(range(0, len(columns[0]), _BATCH_ROWS), "Writing"):
                fields = pool.map(
                    _escaped, [column[start : start + _BATCH_ROWS] for column in columns]
                )
                file.write("\n".join(pc.binary_join_element_wise(*fields, ",").to_pylist()) + "\n")
    except OSError as error:
        raise InputError(f"Cannot write {os.fspath(path)}: {error.strerror}.") from None


def write_suspects(
    report: "NoiseReport", row_numbers: np.ndarray, path: str | os.PathLike[str]
) -> None:
    """Write a report's suspect rows, worst first, under their row numbers in the user's file."""
    suspects = report.suspects()
    suspects["row"] = np.asarray(row_numbers)[suspects["row"].to_numpy(dtype=int)]
    write_csv(suspects.round({"probability": 4}), path)


def _escaped(column: pa.ChunkedArray) -> pa.ChunkedArray:
    texts = as_text(column)
    if not pc.any(pc.match_substring_regex(texts, _SUSPECT)).as_py():
        return texts
    formula, number = (
        pc.match_substring_regex(texts, shape) for shape in (_FORMULA, _SIGNED_NUMBER)
    )
    texts = pc.if_else(
        pc.and_not(formula, number), pc.binary_join_element_wise("'", texts, ""), texts
    )
    in_quotes = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, _QUOTED), in_quotes, texts)
