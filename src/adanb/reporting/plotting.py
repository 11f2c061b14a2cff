"""Every file under plots/, drawn on all cores."""

import multiprocessing
import os
import signal
import sys
import warnings
from collections.abc import Callable
from functools import partial

from adanb._utils.progress import progress
from adanb.project import paths
from adanb.reporting import figures, review_figures
from adanb.reporting.metric_files import write_curves
from adanb.reporting.results import SHIPPED, Results

_MOST_PROCESSES = 4  # each one imports seaborn


def write_plots(results: Results) -> None:
    write_curves(results)
    jobs = list_figures(results)
    n_processes = min(len(jobs), os.cpu_count() or 1, _MOST_PROCESSES)
    with multiprocessing.Pool(n_processes, _prepare_process) as pool:
        for messages in progress(pool.imap(_draw, jobs), "Drawing", len(jobs)):
            for message in messages:
                warnings.warn(message, stacklevel=2)


def list_figures(results: Results) -> list[Callable[[], None]]:
    """Return a call that draws each figure, the slow ones first."""
    slow: list[Callable[[], None]] = []
    quick: list[Callable[[], None]] = []
    for experiment, scores in results.scores.items():
        for name, draw in ("figure6", figures.draw_figure6), ("figure7", figures.draw_figure7):
            quick.append(partial(draw, results, experiment, paths.plot(experiment, name)))
        for facts in results.datasets:
            score = scores[facts.name][SHIPPED]
            for name, draw_one, jobs, is_wanted in (
                ("confusion", figures.draw_confusion, slow, True),
                ("importances", figures.draw_importances, quick, score.importances),
                ("mistakes", review_figures.draw_mistakes, slow, score.review),
                ("review", review_figures.draw_progress, quick, score.review),
            ):
                if is_wanted:
                    path = paths.plot(experiment, f"{name}_{facts.name}")
                    jobs.append(partial(draw_one, results, experiment, facts, path))
    if any(facts.in_paper for facts in results.datasets):
        slow.append(partial(figures.draw_comparison, results, paths.plot("comparison")))
    return slow + quick


def _prepare_process() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the parent ends its workers
    # seaborn works without these, and they are half of its import. No figure here needs them.
    for name in "scipy.stats", "scipy.cluster":
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]


def _draw(job: Callable[[], None]) -> list[Warning | str]:
    with warnings.catch_warnings(record=True) as caught:
        job()
    return [warning.message for warning in caught]
