"""Scoring the models' outcomes against the test rows' labels."""

from dataclasses import replace
from typing import Any

import numpy as np

from adanb._utils.errors import InputError
from adanb.learning.metrics.measures import balanced_accuracy, flip_measures, paper_measures
from adanb.learning.metrics.outcomes import Outcome
from adanb.learning.metrics.significance import (
    N_BLOCKS,
    design_effect,
    exact_interval,
    holm,
    jackknife_blocks,
    mcnemar,
)
from adanb.project import paths
from adanb.project.stage import read_json
from adanb.reporting.results import CLASSIFIERS, JUDGE, LEARNER, SHIPPED, Facts, Results, Score


def gather_results(
    datasets: list[str], in_paper: list[str], experiments: list[str], noise_rate: float
) -> Results:
    results = Results([], {experiment: {} for experiment in experiments}, noise_rate)
    for name in datasets:
        truth = read_json(paths.truth(name))
        labels = np.array(truth.pop("labels"))
        groups = np.array(codes) if (codes := truth.pop("groups")) else None
        facts = Facts(name, name in in_paper, test_rows=len(labels), **truth)
        results.datasets.append(facts)
        for experiment, scores in results.scores.items():
            trained = "fair" if experiment == "paper" else experiment
            outcomes = {c: Outcome.load(paths.outcome(trained, name, c)) for c in CLASSIFIERS}
            if experiment == "paper":
                predicted = {c: outcome.predicted for c, outcome in outcomes.items()}
                scores[name] = score_as_paper(facts, labels, predicted)
            else:
                filtering = read_json(paths.filtering(experiment, name))
                path = paths.review(experiment, name)
                review = read_json(path) if path.exists() else {}
                scores[name] = score_every_row(facts, labels, outcomes, filtering, review, groups)
    return results


def score_as_paper(
    facts: Facts, labels: np.ndarray, predicted: dict[str, np.ndarray]
) -> dict[str, Score]:
    """A hybrid is its plain learner, scored on the test rows that its judge got right."""
    scores = {name: _score(facts, labels, Outcome(predicted[name])) for name in JUDGE.values()}
    for hybrid, judge in JUDGE.items():
        kept = predicted[judge] == labels
        if not kept.any():
            raise InputError(
                f"{CLASSIFIERS[judge]} gets no test row of {facts.name} right, which leaves the "
                "`paper` experiment nothing to score. Set `paper: false`."
            )
        scores[hybrid] = _score(facts, labels, Outcome(predicted[LEARNER[hybrid]]), kept=kept)
    return scores


def score_every_row(
    facts: Facts,
    labels: np.ndarray,
    outcomes: dict[str, Outcome],
    filtering: dict[str, Any],
    review: dict[str, Any],
    groups: np.ndarray | None = None,
) -> dict[str, Score]:
    scores = {name: _score(facts, labels, outcomes[name], groups) for name in CLASSIFIERS}
    right = {name: outcomes[name].predicted == labels for name in CLASSIFIERS}
    p_values = holm(
        [mcnemar(right[hybrid], right[learner], groups) for hybrid, learner in LEARNER.items()]
    )
    for (hybrid, learner), p_value in zip(LEARNER.items(), p_values, strict=True):
        scores[hybrid] = replace(
            scores[hybrid],
            gain=scores[hybrid].accuracy - scores[learner].accuracy,
            p_value=_stable(p_value),
            filtering=_score_filter(**filtering[hybrid]),
        )

    shipped, outcome = scores[SHIPPED], outcomes[SHIPPED]
    shipped.curves, shipped.importances = outcome.curves, outcome.importances
    baselines = {"guess": Outcome(np.full(len(labels), np.argmax(facts.train_counts)))}
    if outcome.baseline:
        baselines["logistic"] = outcome.baseline
    for name, baseline in baselines.items():
        score = shipped.baselines[name] = _score(facts, labels, baseline, groups)
        score.gain = shipped.accuracy - score.accuracy
        score.p_value = _stable(mcnemar(right[SHIPPED], baseline.predicted == labels, groups))
    if outcome.baseline and outcome.baseline_rows < sum(facts.train_counts):
        shipped.baselines["logistic"].training_rows = outcome.baseline_rows

    if review.get("rounds"):
        shipped.review = {key: review[key] for key in ("mistakes", "rounds")}
    if rows := review.get("test_rows"):
        for name, score in (scores | shipped.baselines).items():
            hits = (outcomes | baselines)[name].predicted[rows] == review["test_labels"]
            score.checked = [int(hits.sum()), len(rows)]
    return scores


def _score_filter(
    rows: int, dropped: int, flipped: int | None = None, found: int = 0, **estimates: Any
) -> dict[str, Any]:
    summary = {"dropped": dropped / rows, **estimates}
    return summary if flipped is None else summary | flip_measures(dropped, flipped, found)


def _score(
    facts: Facts,
    labels: np.ndarray,
    outcome: Outcome,
    groups: np.ndarray | None = None,
    kept: Any = slice(None),
) -> Score:
    n_classes = len(facts.classes)
    cells = (labels * n_classes + outcome.predicted)[kept]
    blocks = jackknife_blocks(len(labels), groups)[kept]

    def count(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(chosen, minlength=n_classes**2).reshape(n_classes, n_classes)

    def measure(counts: np.ndarray) -> dict[str, float]:
        found = paper_measures(counts, facts.positive)
        return found | {"balanced_accuracy": balanced_accuracy(counts)}

    confusion = count(cells)
    measures = measure(confusion)
    rests = (confusion - count(cells[blocks == block]) for block in range(N_BLOCKS))
    left_out = [measure(rest) if rest.any() else measures for rest in rests]
    jackknife = {name: [round(rest[name], 6) for rest in left_out] for name in measures}
    is_right = outcome.predicted == labels
    effect = design_effect(is_right - is_right.mean(), groups)
    interval = exact_interval(confusion.trace() / effect, len(cells) / effect)
    return Score(
        {name: _stable(value) for name, value in measures.items()} | outcome.measures,
        rows=len(cells),
        share=len(cells) / facts.test_rows,
        interval=[_stable(end) for end in interval],
        confusion=np.column_stack([*confusion.nonzero(), confusion[confusion > 0]]).tolist(),
        jackknife=jackknife | outcome.jackknife,
        decision=outcome.decision,
        design_effect=_stable(effect),
    )


def _stable(value: float) -> float:
    """The last digits differ between machines, and would show in dvc.lock."""
    return round(float(value), 10)
