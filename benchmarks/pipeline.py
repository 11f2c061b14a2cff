"""`dvc repro`, stage by stage, against the same boosting on scikit-learn.

Run it as `speed.py pipeline`, from the root of the repository.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np
from adanb.project.filtering import hybrids
from sklearn import ensemble, tree
from timing import command, seconds, show, stage_seconds

from adanb._utils.threads import Threads
from adanb.boosting.hyperparameters import Hyperparameters
from adanb.boosting.rounds import Round
from adanb.boosting.validation import FitContext
from adanb.io.model_file import load
from adanb.project import paths
from adanb.project.training import Training

# scikit-learn would take half an hour, so it runs this share of each fit's rounds.
SHARE_OF_ROUNDS = 0.1


@dataclass
class Fit:
    context: FitContext
    settings: Hyperparameters
    rows: np.ndarray
    n_rounds: int = 0


def boosting_fits(training: Training) -> list[Fit]:
    """Do what the stages do, and note each run of boosting: searching and judging included."""
    fits, boost = [], FitContext.boost

    def noted(context: FitContext, settings: Hyperparameters, rows: np.ndarray) -> Iterator[Round]:
        fits.append(fit := Fit(context, settings, rows[context.train_weights[rows] > 0]))
        for one in boost(context, settings, rows):
            fit.n_rounds += 1
            yield one

    rows, both = (training.X, training.y), hybrids(training)
    with mock.patch.object(FitContext, "boost", noted):
        training.adaboost().fit(*rows, groups=training.groups)
        both["ada_nb"].find_noise(*rows, training.groups)
        report = load(paths.noise_report(training.experiment, training.dataset, "nb_ada"))
        both["nb_ada"].fit(*rows, training.groups, noise=report)
    return [fit for fit in fits if fit.n_rounds]


def scikit_learn_seconds(fit: Fit) -> float:
    """Return the time that all of the fit's rounds would take, from timing the first of them."""
    settings, data = fit.settings, fit.context.data
    X = np.nan_to_num(data.values[fit.rows], nan=-1).astype(np.float32, order="C")
    weak = tree.DecisionTreeClassifier(
        splitter="random" if settings.random_cuts else "best",
        max_depth=settings.max_depth,
        max_features=settings.max_features,
        min_samples_leaf=settings.min_samples_leaf,
    )
    n_timed = max(2, round(SHARE_OF_ROUNDS * fit.n_rounds))
    model = ensemble.AdaBoostClassifier(
        weak, n_estimators=n_timed, learning_rate=settings.learning_rate, random_state=0
    )
    start = time.thread_time()
    model.fit(X, data.labels[fit.rows], fit.context.train_weights[fit.rows])
    return (time.thread_time() - start) / len(model.estimators_) * fit.n_rounds


def time_pipeline() -> None:
    """scikit-learn is charged for boosting alone, and as if that divided evenly over the cores."""
    command("dvc", "repro", "download")()
    start = time.perf_counter()
    stages = stage_seconds("--force")
    whole, idle = time.perf_counter() - start, seconds(command("dvc", "repro"))
    show("Seconds in each stage", stages.to_dict("index"))

    ours, theirs, n_fits = 0.0, 0.0, 0
    for folder in sorted(Path("data/models").glob("*/*")):
        training, start = Training(folder.parent.name, folder.name), time.perf_counter()
        fits = boosting_fits(training)
        ours += time.perf_counter() - start
        with Threads(-1) as threads:
            theirs += sum(threads.map(scikit_learn_seconds, fits)) / threads.count
        n_fits += len(fits)
    figures = {
        "dvc repro --force, s": whole,
        "Its fits that boost, alone in one process, s": ours,
        "Runs of boosting in those": n_fits,
        "The same runs on scikit-learn, extrapolated, s": theirs,
        "Ratio to the whole pipeline": theirs / whole,
        "Ratio to the fits alone": theirs / ours,
        "dvc repro with nothing to do, s": idle,
    }
    show("The pipeline", {name: {"Figure": value} for name, value in figures.items()})
