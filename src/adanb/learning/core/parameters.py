"""The values that estimators' parameters may take.

It imports nothing heavy, since `params.yaml` is checked against the same constraints.
"""

from math import inf
from numbers import Integral, Real
from typing import Any, NamedTuple


class Between(NamedTuple):
    """Finite numbers of one kind from `low` to `high`."""

    kind: type
    low: float
    high: float = inf
    above_low: bool = False

    def admits(self, value: Any) -> bool:
        if not isinstance(value, self.kind) or isinstance(value, bool) or value == inf:
            return False
        return self.low <= value <= self.high and not (self.above_low and value == self.low)  # type: ignore[operator]

    def __repr__(self) -> str:
        kind = "an integer" if self.kind is Integral else "a number"
        low = f"above {self.low}" if self.above_low else f"of {self.low} or more"
        return f"{kind} {low}" + (f" up to {self.high}" if self.high < inf else "")


class Keyed(NamedTuple):
    """Mappings whose values all fit `values`. With `keys`, they have just one of those."""

    description: str
    values: list[Any]
    keys: tuple[str, ...] = ()

    def admits(self, value: Any) -> bool:
        if not isinstance(value, dict):
            return False
        has_one_key = len(value) == 1 and next(iter(value)) in self.keys
        return (has_one_key or not self.keys) and all(_fits(v, self.values) for v in value.values())

    def __repr__(self) -> str:
        return self.description


COUNT = Between(Integral, 1)
POSITIVE = Between(Real, 0, above_low=True)
NOT_NEGATIVE = Between(Real, 0)
SHARE = Between(Real, 0, 1, above_low=True)


ADABOOST: dict[str, list[Any]] = {
    "n_estimators": ["auto", COUNT],
    "learning_rate": ["auto", POSITIVE],
    "max_depth": ["auto", None, COUNT],
    "max_features": ["auto", None, "sqrt", "log2", COUNT, SHARE],
    "min_samples_leaf": ["auto", COUNT],
    "algorithm": ["auto", "SAMME", "SAMME.R", "M1"],
}
NAIVE_BAYES: dict[str, list[Any]] = {
    "numeric": ["auto", "binned", "gaussian"],
    "alpha": [NOT_NEGATIVE],
    "n_bins": ["auto", Between(Integral, 2, 255)],
    "var_smoothing": [NOT_NEGATIVE],
    "variance_floor": ["column", "shared"],
    "all_gaussian": [False, True],
}
FILTER: dict[str, list[Any]] = {"rule": ["posterior", "misclassified", "consensus"]}
_COSTS = Keyed("", [NOT_NEGATIVE, Keyed("", [NOT_NEGATIVE])])
DECISION: dict[str, list[Any]] = {
    "class_weight": [None, "balanced", Keyed("{class: positive weight}", [POSITIVE])],
    "threshold": [
        None,
        "balanced",
        Between(Real, 0, 1),
        Keyed("{recall: share} or {precision: share}", [SHARE], ("recall", "precision")),
        Keyed("{costs: {class: cost of missing it}}", [_COSTS], ("costs",)),
    ],
}


def check_value(name: str, value: Any, options: list[Any]) -> None:
    """Raise unless `value` equals, or lies in, one of the `options`."""
    if not _fits(value, options):
        raise ValueError(f"{name} must be {' or '.join(map(repr, options))}, not {value!r}.")


def check_parameters(estimator: Any, **allowed: list[Any]) -> None:
    for name, options in allowed.items():
        check_value(f"{type(estimator).__name__}'s {name}", getattr(estimator, name), options)


def _fits(value: Any, options: list[Any]) -> bool:
    if getattr(value, "ndim", 0):  # an array would be compared cell by cell
        return False
    return any(o.admits(value) if isinstance(o, Between | Keyed) else o == value for o in options)
