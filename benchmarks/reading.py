"""Time `adanb.read_table` against a bare `pandas.read_csv` on Covertype.

Usage: python benchmarks/reading.py covertype.zip
"""

import gzip
import sys
import tempfile
import time
import timeit
import zipfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from adanb import read_table


def time_reading(
    archive: Path, repeats: int = 3, clock: Callable[[], float] = time.perf_counter
) -> dict[str, float]:
    """Return the best seconds of `adanb` and `pandas`, given UCI's archive of Covertype.

    The table is unpacked first, since decompression would add the same time to both.
    """
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(archive) as members:
        table = Path(folder, "covtype.data")
        table.write_bytes(gzip.decompress(members.read("covtype.data.gz")))
        readers = {
            "adanb": lambda: read_table(table, -1),
            "pandas": lambda: pd.read_csv(table, header=None),
        }
        return {
            name: min(timeit.repeat(read, timer=clock, repeat=repeats, number=1))
            for name, read in readers.items()
        }


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    ours, bare = time_reading(Path(sys.argv[1])).values()
    print(f"adanb {ours:.2f} s, pandas {bare:.2f} s: {ours / bare:.2f}x (target: at most 1.5x)")
