"""From probabilities to a class, when the likeliest is not the best answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from adanb._utils.errors import InputError
from adanb.learning.core.base import Rows
from adanb.learning.core.calibration import Calibrator
from adanb.learning.core.probabilities import softmax

_LEAST_PROBABILITY = 1e-300


class HeldOut(NamedTuple):
    """Training rows, with the probabilities of a model that did not see them."""

    proba: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    transition_matrix: np.ndarray | None = None  # as in `NoiseReport`

    def class_weights(self) -> np.ndarray:
        """Return each row's weight, shared among the classes that it may truly have."""
        matrix = self.transition_matrix
        odds = (np.eye(self.proba.shape[1]) if matrix is None else matrix).T[self.labels]
        odds *= self.proba + _LEAST_PROBABILITY
        return odds * (self.weights / odds.sum(axis=1))[:, np.newaxis]


@dataclass
class Threshold:
    """Of two classes, predicts the positive one from this probability up."""

    positive: int
    probability: float

    def decide(self, proba: np.ndarray) -> np.ndarray:
        is_positive = proba[:, self.positive] >= self.probability
        return np.where(is_positive, self.positive, 1 - self.positive)


@dataclass
class LeastCost:
    """Predicts the class whose expected cost is least, once the probabilities are calibrated."""

    costs: np.ndarray  # (true class, predicted class)
    factor: float
    offsets: np.ndarray

    def decide(self, proba: np.ndarray) -> np.ndarray:
        calibrated = softmax(self.factor * np.log(proba + _LEAST_PROBABILITY) + self.offsets)
        return (calibrated @ self.costs).argmin(axis=1)


def fit_decision(
    threshold: Any, positive: int | None, classes: np.ndarray, held_out: HeldOut
) -> Threshold | LeastCost:
    """Meet a goal or costs, as the parameter `threshold` gives them."""
    if threshold == "balanced":
        sizes = held_out.class_weights().sum(axis=0)
        costs = (1 - np.eye(len(classes))) / np.where(sizes > 0, sizes, np.inf)[:, np.newaxis]
    elif "costs" in threshold:
        costs = _cost_matrix(threshold["costs"], classes)
    else:
        assert positive is not None
        [(measure, goal)] = threshold.items()
        return Threshold(positive, _meeting(measure, goal, positive, held_out))

    log_proba = np.log(held_out.proba + _LEAST_PROBABILITY)
    blend = Calibrator([log_proba], held_out.labels, held_out.weights).fit(
        held_out.transition_matrix
    )
    factor, offsets = float(blend.factors[0]), blend.offsets
    if positive is None:
        return LeastCost(costs, factor, offsets)
    negative = 1 - positive
    with np.errstate(divide="ignore", invalid="ignore"):
        log_odds = np.log(costs[negative, positive] / costs[positive, negative])
    log_odds = np.nan_to_num(log_odds) - offsets[positive] + offsets[negative]
    return Threshold(positive, float(expit(np.clip(log_odds, -1e3, 1e3) / max(factor, 1e-9))))


def _meeting(measure: str, goal: float, positive: int, held_out: HeldOut) -> float:
    """Return the highest threshold that gives the recall, or the lowest for the precision."""
    order = np.argsort(-held_out.proba[:, positive], kind="stable")
    proba = held_out.proba[order, positive]
    ends = np.flatnonzero(np.append(proba[1:] < proba[:-1], True))  # ties stay together
    hits = held_out.class_weights()[order, positive].cumsum()[ends]
    flagged = np.maximum(held_out.weights[order].cumsum()[ends], _LEAST_PROBABILITY)
    if measure == "recall":
        last = ends[np.argmax(hits >= goal * hits[-1] * (1 - 1e-12))]
    elif (hits >= goal * flagged).any():
        last = ends[hits >= goal * flagged][-1]
    else:
        raise InputError(
            f"No threshold gives a precision of {goal} on held-out training rows; the best is "
            f"{(hits / flagged).max():.2f}. Lower the goal in `threshold`."
        )
    return float(proba[last : last + 2].mean()) if last + 1 < len(proba) else 0.0


def _cost_matrix(costs: Mapping[Any, Any], classes: np.ndarray) -> np.ndarray:
    matrix = np.ones((len(classes), len(classes)))
    for true, cost in costs.items():
        row = matrix[find_class(true, classes, "threshold")]
        if isinstance(cost, Mapping):
            for predicted, value in cost.items():
                row[find_class(predicted, classes, "threshold")] = value
        else:
            row[:] = cost
    np.fill_diagonal(matrix, 0)
    return matrix


def class_factors(class_weight: Any, data: Rows) -> np.ndarray:
    """Return each class's weight, as the parameter `class_weight` gives them."""
    classes = data.classes
    if class_weight == "balanced":
        return 1 / np.where(data.priors > 0, data.priors * len(classes), 1)
    factors = np.ones(len(classes))
    for name, weight in (class_weight or {}).items():
        factors[find_class(name, classes, "class_weight")] = weight
    return factors


def class_position(name: Any, classes: np.ndarray) -> int | None:
    """Return a class's position. Its text will do, since YAML and files type labels apart."""
    for spelling in (lambda label: label, str, lambda label: str(label).casefold()):
        if spelling(name) in (spelled := list(map(spelling, classes.tolist()))):
            return spelled.index(spelling(name))
    return None


def find_class(name: Any, classes: np.ndarray, parameter: str) -> int:
    """Return the position of the class that a `parameter` names."""
    if (position := class_position(name, classes)) is not None:
        return position
    names = classes.tolist()
    known = ", ".join(map(repr, names[:10])) + ", ..." * (len(names) > 10)
    raise InputError(f"`{parameter}` names {name!r}, but the classes are {known}.")
