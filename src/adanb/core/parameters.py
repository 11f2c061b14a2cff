"""Checking an estimator's parameters, with a message that names the one at fault."""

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


COUNT = Between(Integral, 1)
POSITIVE = Between(Real, 0, above_low=True)
NOT_NEGATIVE = Between(Real, 0)
SHARE = Between(Real, 0, 1, above_low=True)


def check_parameters(estimator: Any, **allowed: list[Any]) -> None:
    """Raise unless each named parameter equals, or lies in, one of its options."""
    for name, options in allowed.items():
        value = getattr(estimator, name)
        if not any(o.admits(value) if isinstance(o, Between) else o == value for o in options):
            choices = " or ".join(map(repr, options))
            raise ValueError(
                f"{type(estimator).__name__}'s {name} must be {choices}, not {value!r}."
            )
