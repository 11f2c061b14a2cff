"""Timing functions, commands and stages, and printing the figures."""

import os
import re
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

_ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "PYTHONDONTWRITEBYTECODE": "",  # an installed package has its bytecode
}


def once(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def seconds(work: Callable[[], object]) -> float:
    """Return the best of up to seven runs; fewer, once they have taken two seconds."""
    times: list[float] = []
    while len(times) < 7 and sum(times) < 2:
        times.append(once(work))
    return min(times)


def peak_megabytes(work: Callable[[], object]) -> float:
    """Return the most that `work` holds at once, kernels' arrays included and its input not."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def command(*words: object, **environment: str) -> Callable[[], subprocess.CompletedProcess]:
    environment = _ENVIRONMENT | environment
    return partial(subprocess.run, words, env=environment, check=True, capture_output=True)


def stage_seconds(*options: str) -> pd.DataFrame:
    """Run `dvc repro`. Return each stage's time, DVC's own work included, by data set."""
    names, starts = [], []
    unbuffered = _ENVIRONMENT | {"PYTHONUNBUFFERED": "1"}
    words = ["dvc", "repro", *options]
    with subprocess.Popen(words, env=unbuffered, stdout=subprocess.PIPE, text=True) as run:
        for line in run.stdout:
            if found := re.match(r"Running stage '(\w+)@?(\w*)", line):
                names.append((found[1], found[2] or "all"))
                starts.append(time.perf_counter())
    if run.returncode:
        raise SystemExit("dvc repro failed.")
    times = pd.DataFrame(names, columns=["stage", "dataset"])
    times["seconds"] = np.diff([*starts, time.perf_counter()])
    return times.pivot_table("seconds", "stage", "dataset", "sum", sort=False)


def show(title: str, rows: dict[str, dict[str, float]]) -> None:
    from adanb.reporting.markdown import table  # a baseline checkout may lack it

    figures = pd.DataFrame(rows).T
    ratios = [name for name in figures if name.endswith("ratio")]
    if ratios and len(rows) > 1:
        figures.loc["Geometric mean"] = np.exp(np.log(figures[ratios]).mean())
    cells = figures.map(lambda x: "" if np.isnan(x) else f"{x:.3g}" if x < 1000 else f"{x:.0f}")
    print(f"\n### {title}\n\n{table(['', *cells], cells.reset_index().to_numpy())}", flush=True)
