import numpy as np
import pytest

from adanb.learning.metrics.appraisal import measure_probabilities
from adanb.learning.metrics.curves import trace_curves
from adanb.reporting.results import CLASSIFIERS, LEARNER, Facts, Results
from adanb.reporting.scoring import score_as_paper, score_every_row


def simulate(
    name="churn", shares=(0.7, 0.3), skill=None, in_paper=False, rows=2000, review=None, **filtering
):
    """Score calibrated models that see each label through noise, as clearly as their `skill`."""
    rng, n_classes = np.random.default_rng(0), len(shares)
    labels, positive = rng.choice(n_classes, rows, p=shares), 1 if n_classes == 2 else None
    blur, outcomes = rng.normal(size=(rows, n_classes)), {}
    for model, clarity in (dict.fromkeys([*CLASSIFIERS, "logistic"], 2.0) | (skill or {})).items():
        odds = np.exp(clarity * (clarity * np.eye(n_classes)[labels] + blur)) * shares
        probabilities = odds / odds.sum(axis=1, keepdims=True)
        outcomes[model] = measure_probabilities(probabilities, labels, positive)
        outcomes[model].curves = trace_curves(probabilities, labels, positive)
    shipped = outcomes["nb_ada"]
    counts = [round(2 * rows * share) for share in shares]
    shipped.baseline, shipped.baseline_rows = outcomes["logistic"], sum(counts)
    shipped.importances = [{"column": "age", "log_loss": 0.1, "margin": 0.02, "accuracy": 0.05}]

    classes = ["No", "Yes"] if positive else [f"c{n}" for n in range(n_classes)]
    facts = Facts(name, in_paper, 3 * rows, rows, 1, 0, classes, positive, train_counts=counts)
    summary = {"rows": 2 * rows, "dropped": 0, "corrected": False, "noise_range": [0, 0]}
    filters = dict.fromkeys(LEARNER, summary | filtering)
    scores, review = {}, review(labels) if review else {}
    if in_paper:
        predicted = {model: outcome.predicted for model, outcome in outcomes.items()}
        scores["paper"] = {name: score_as_paper(facts, labels, predicted)}
        scores["fair"] = {name: score_every_row(facts, labels, outcomes, filters, review)}
        scores["fair"][name]["nb_ada"].importances = []
    scores["tuned"] = {name: score_every_row(facts, labels, outcomes, filters, review)}
    return Results([facts], scores, 0.0)


@pytest.fixture
def review():
    """Two rounds of checks, and 100 checked test rows, of which every label was wrong."""
    return lambda labels: {
        "mistakes": [[2500.2, 299.8], [60.0, 1140.0]],
        "rounds": [
            {"checked": 100, "found": 40, "rate": 0.12, "low": 0.03, "high": 0.3},
            {"checked": 200, "found": 65, "rate": 0.09, "low": 0.05, "high": 0.16},
        ],
        "test_rows": list(range(100, 200)),
        "test_labels": (1 - labels[100:200]).tolist(),
    }


@pytest.fixture
def simulated():
    return simulate
