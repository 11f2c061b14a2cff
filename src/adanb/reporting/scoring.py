"""Scoring saved predictions against the test rows' labels."""

from dataclasses import replace

import numpy as np

from adanb._utils.errors import InputError
from adanb.metrics.measures import flip_measures, measure
from adanb.metrics.significance import exact_interval, holm, mcnemar
from adanb.project import paths
from adanb.project.stage import read_json
from adanb.reporting.results import CLASSIFIERS, JUDGE, LEARNER, Facts, Results, Score


def gather_results(
    datasets: list[str], in_paper: list[str], experiments: list[str], noise_rate: float
) -> Results:
    results = Results([], {experiment: {} for experiment in experiments}, noise_rate)
    for name in datasets:
        truth = read_json(paths.truth(name))
        labels = np.array(truth.pop("labels"))
        facts = Facts(name, name in in_paper, test_rows=len(labels), **truth)
        results.datasets.append(facts)
        for experiment, scores in results.scores.items():
            trained = "fair" if experiment == "paper" else experiment
            predicted = {c: np.load(paths.predictions(trained, name, c)) for c in CLASSIFIERS}
            if experiment == "paper":
                scores[name] = score_as_paper(facts, labels, predicted)
            else:
                filtering = read_json(paths.filtering(experiment, name))
                scores[name] = _score_every_row(facts, labels, predicted, filtering)
    return results


def metrics_of(score: Score) -> dict[str, float]:
    """Return the few keys that `dvc metrics show` has room for."""
    return {name: round(value, 4) for name, value in score.measures.items()} | {"rows": score.rows}


def score_as_paper(
    facts: Facts, labels: np.ndarray, predicted: dict[str, np.ndarray]
) -> dict[str, Score]:
    """A hybrid is its plain learner, scored on the test rows that its judge got right."""
    scores = {name: _score(facts, labels, predicted[name]) for name in JUDGE.values()}
    for hybrid, judge in JUDGE.items():
        kept = predicted[judge] == labels
        if not kept.any():
            raise InputError(
                f"{CLASSIFIERS[judge]} gets no test row of {facts.name} right, which leaves the "
                "`paper` experiment nothing to score. Set `paper: false`."
            )
        scores[hybrid] = _score(facts, labels[kept], predicted[LEARNER[hybrid]][kept])
    return scores


def _score_every_row(
    facts: Facts, labels: np.ndarray, predicted: dict[str, np.ndarray], filtering: dict
) -> dict[str, Score]:
    scores = {name: _score(facts, labels, predicted[name]) for name in CLASSIFIERS}
    right = {name: predicted[name] == labels for name in CLASSIFIERS}
    p_values = holm([mcnemar(right[hybrid], right[learner]) for hybrid, learner in LEARNER.items()])
    for (hybrid, learner), p_value in zip(LEARNER.items(), p_values, strict=True):
        scores[hybrid] = replace(
            scores[hybrid],
            gain=scores[hybrid].accuracy - scores[learner].accuracy,
            p_value=_stable(p_value),
            filtering=_score_filter(**filtering[hybrid]),
        )
    return scores


def _score_filter(
    rows: int, dropped: int, noise_rate: float | None, flipped: int | None = None, found: int = 0
) -> dict[str, float | None]:
    shares = {"dropped": dropped / rows, "noise_rate": noise_rate}
    return shares if flipped is None else shares | flip_measures(dropped, flipped, found)


def _score(facts: Facts, labels: np.ndarray, predicted: np.ndarray) -> Score:
    n_classes = len(facts.classes)
    cells, counts = np.unique(labels * n_classes + predicted, return_counts=True)
    measures = measure(labels, predicted, np.arange(n_classes), facts.positive)
    interval = exact_interval(int((labels == predicted).sum()), len(labels))
    return Score(
        {name: _stable(value) for name, value in measures.items()},
        rows=len(labels),
        share=len(labels) / facts.test_rows,
        interval=[_stable(end) for end in interval],
        confusion=np.column_stack([*np.divmod(cells, n_classes), counts]).tolist(),
    )


def _stable(value: float) -> float:
    """The last digits differ between machines, and would show in dvc.lock."""
    return round(float(value), 10)
