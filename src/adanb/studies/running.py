"""Data sets x classifiers x noise rates x resamples, with the same folds for all."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy.sparse import issparse

from adanb._utils.errors import InputError
from adanb._utils.progress import progress
from adanb.learning.core.base import encode_groups
from adanb.learning.core.copies import group_copies
from adanb.learning.core.encoding import as_table
from adanb.learning.core.members import seeded_clone
from adanb.learning.core.resampling import METHODS, resample
from adanb.learning.metrics.measures import positive_class
from adanb.learning.noise.injection import flip_labels
from adanb.studies import cache as fit_cache
from adanb.studies.catalogue import build_classifier
from adanb.studies.fitting import Outcome, StudyData, fit_and_predict
from adanb.studies.study import Case, Study


def run_study(
    datasets: Mapping[str, Sequence[Any]],
    classifiers: Mapping[str, Any] | Sequence[str],
    *,
    resampling: str = "kfold",
    repeats: int = 1,
    folds: int = 10,
    test_size: float = 0.3,
    noise_rates: Sequence[float] = (0.0,),
    noise_kind: str = "uniform",
    positive: Mapping[str, Any] | None = None,
    seed: int = 0,
    cache: str | os.PathLike[str] | None = None,
    n_jobs: int = -1,
    scheduler: str | None = None,
) -> Study:
    """Compare classifiers.

    Parameters
    ----------
    datasets : mapping of name to (X, y) or (X, y, groups)
    classifiers : mapping of name to classifier, or list of names
        A classifier may be a description, as `build_classifier` takes. It is given the labels
        0, 1, ... in sorted order, and a seed if it has none.
    resampling : {"kfold", "holdout", "bootstrap"}
        Stratified `folds`, a stratified `test_size`, or a bootstrap scored out of bag; each is
        drawn `repeats` times.
    noise_rates, noise_kind
        Passed to `flip_labels`, for training labels only.
    positive : mapping of data set to label
        The positive one of two classes; by default the rarer.
    cache : folder, optional
        Keeps finished fits, so that a stopped study resumes.
    n_jobs : int
        Processes, each with one thread. With 1, each classifier keeps its own threads.
    scheduler : str, optional
        The address of a Dask scheduler to run on instead.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> study = run_study({"wine": load_wine(return_X_y=True)}, ["nb", "cart"], folds=5, n_jobs=1)
    >>> study.leaderboard()["classifier"].tolist()
    ['nb', 'cart']
    """
    if resampling not in METHODS:
        raise InputError(f"`resampling` must be one of {', '.join(METHODS)}, not {resampling!r}.")
    if not (datasets and classifiers and len(noise_rates) and repeats > 0):
        raise InputError("A study needs a data set, a classifier, a noise rate and a repeat.")
    if not 0 < test_size < 1 or folds < 2:
        raise InputError("`test_size` must be a share between 0 and 1, and `folds` 2 or more.")
    if unknown := set(positive or ()) - set(datasets):
        raise InputError(f"`positive` names {min(unknown)!r}, which is not one of the data sets.")
    if not isinstance(classifiers, Mapping):
        classifiers = {str(described): described for described in classifiers}
    built = {name: build_classifier(described) for name, described in classifiers.items()}
    tables = {
        name: _as_study_data(name, (positive or {}).get(name), *parts)
        for name, parts in datasets.items()
    }

    cases = []
    for (name, data), repeat in product(tables.items(), range(repeats)):
        groups = np.arange(len(data.labels)) if data.groups is None else data.groups
        splits = resample(resampling, data.labels, groups, test_size, folds, seed + repeat)
        if not splits or not all(len(split.held) for split in splits):
            raise InputError(f"{name} has too few rows or groups to set any aside for testing.")
        for (fold, (train, test)), rate in product(enumerate(splits), dict.fromkeys(noise_rates)):
            # Copies of a row share one label.
            rows, place = np.unique(train, return_inverse=True)
            given = flip_labels(data.labels[rows], rate, noise_kind, [seed + repeat, fold, 1])
            cases.append(Case(name, float(rate), repeat, fold, train, given[place], test))

    folder = None if cache is None else Path(cache)
    outcomes = _run(cases, built, tables, seed, folder, n_jobs, scheduler)
    return Study(resampling, tables, cases, outcomes)


def _as_study_data(name: str, positive: Any, X: Any, y: Any, groups: Any = None) -> StudyData:
    if issparse(X):
        raise InputError(f"{name} is a sparse matrix, but a study takes a frame or an array.")
    X = pd.DataFrame(as_table(X))
    labels, classes = pd.factorize(y if isinstance(y, pd.Series) else np.ravel(y), sort=True)
    if len(labels) != len(X) or labels.min() < 0 or len(classes) < 2:
        raise InputError(f"{name} needs a label for each of its rows, and two classes or more.")
    if groups is not None:
        if len(groups) != len(X):
            raise InputError(f"{name} has {len(X):,} rows, but {len(groups):,} groups for them.")
        groups = encode_groups(groups)
    groups = group_copies(X, groups)
    place = positive_class(labels, classes, None if positive is None else str(positive))
    return StudyData(X, labels, np.asarray(classes), groups, place)


def _run(
    cases: list[Case],
    classifiers: dict[str, Any],
    tables: dict[str, StudyData],
    seed: int,
    folder: Path | None,
    n_jobs: int,
    scheduler: str | None,
) -> list[dict[str, Outcome]]:
    """Return each case's outcome for each classifier, fitting only what is not remembered."""
    data_prints = {name: fit_cache.fingerprint_data(data) for name, data in tables.items()}
    models = {}
    for repeat, (name, classifier) in product({case.repeat for case in cases}, classifiers.items()):
        model = seeded_clone(classifier, seed + repeat)
        model = fit_cache.on_one_thread(model) if scheduler or n_jobs != 1 else model
        models[repeat, name] = model, fit_cache.fingerprint_classifier(model)

    keys: list[dict[str, str]] = []
    finished, waiting = {}, {}
    for case in cases:
        rows = (case.train, case.given, case.test)
        case_print = joblib.hash([data_prints[case.dataset], *rows])
        keys.append({})
        for name in classifiers:
            model, model_print = models[case.repeat, name]
            key = keys[-1][name] = case_print + model_print
            if outcome := fit_cache.get(folder, key):
                finished[key] = outcome
            else:
                waiting[key] = joblib.delayed(_keyed_fit)(key, model, tables[case.dataset], *rows)

    if waiting:
        with _workers(n_jobs, scheduler, list(tables.values())) as parallel:
            for key, outcome in progress(parallel(waiting.values()), "Fitting", len(waiting)):
                fit_cache.put(folder, key, outcome)
                finished[key] = outcome
    return [{name: finished[key] for name, key in own.items()} for own in keys]


def _keyed_fit(key: str, *arguments: Any) -> tuple[str, Outcome]:
    return key, fit_and_predict(*arguments)


@contextmanager
def _workers(n_jobs: int, scheduler: str | None, tables: list[StudyData]) -> Iterator[Any]:
    # Batches of one, so that each fit is remembered as soon as it ends.
    options = {"return_as": "generator_unordered", "batch_size": 1}
    if scheduler is None:
        with joblib.parallel_config("loky", inner_max_num_threads=1):
            parallel = joblib.Parallel(n_jobs, **options)
        yield parallel  # outside that setting, which would turn a forest's threads into processes
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask: install adanb with its `dask` extra.") from None
    try:
        client = Client(scheduler, timeout=10)
    except OSError:
        raise InputError(f"No Dask scheduler answers at {scheduler}.") from None
    with client, joblib.parallel_config("dask", client=client, scatter=tables):
        yield joblib.Parallel(-1, **options)
