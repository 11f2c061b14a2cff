"""Everything that `evaluate` finds, as the tables and figures read it."""

from dataclasses import dataclass
from typing import Any, Self

CLASSIFIERS = {"adaboost": "AdaBoost", "nb": "NB", "ada_nb": "ADA+NB", "nb_ada": "NB+ADA"}
JUDGE = {"ada_nb": "adaboost", "nb_ada": "nb"}
LEARNER = {"ada_nb": "nb", "nb_ada": "adaboost"}
SIGNIFICANCE = 0.05

_DESCRIPTIONS = {
    "paper": "hybrids scored only on the test rows that their judge gets right",
    "fair": "the paper's models and rule, scored on every test row",
    "tuned": "adanb's own models and filter, scored on every test row",
}


@dataclass
class Facts:
    """One data set."""

    name: str
    in_paper: bool  # whether published figures stand beside ours
    rows: int
    test_rows: int
    attributes: int
    categorical: int
    classes: list[str]
    positive: int | None  # a position in `classes`, when there are two

    @property
    def title(self) -> str:
        return self.name.capitalize() if self.in_paper else self.name


@dataclass
class Score:
    """One classifier on one data set's test rows."""

    measures: dict[str, float]
    rows: int
    share: float  # of the test rows; below 1 only for the hybrids of `paper`
    interval: list[float]  # exact, 95%, of the accuracy
    confusion: list[list[int]]  # true class, predicted class and count, where that is not zero
    gain: float | None = None  # accuracy over the plain learner's, on the same rows
    p_value: float | None = None  # McNemar's, for that gain
    filtering: dict[str, Any] | None = None

    @property
    def accuracy(self) -> float:
        return self.measures["accuracy"]

    @property
    def verdict(self) -> str:
        """How a hybrid stands against its plain learner."""
        if self.gain is None or self.p_value is None:
            return ""
        if self.p_value >= SIGNIFICANCE:
            return "no clear difference"
        return "better" if self.gain > 0 else "worse"


@dataclass
class Results:
    datasets: list[Facts]
    scores: dict[str, dict[str, dict[str, Score]]]  # by experiment, data set and classifier
    noise_rate: float

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        scores = {
            experiment: {
                dataset: {classifier: Score(**score) for classifier, score in four.items()}
                for dataset, four in by_dataset.items()
            }
            for experiment, by_dataset in saved["scores"].items()
        }
        return cls([Facts(**facts) for facts in saved["datasets"]], scores, saved["noise_rate"])

    def describe(self, experiment: str) -> str:
        text = _DESCRIPTIONS.get(experiment, "scored on every test row")
        return text + (f"; label noise {100 * self.noise_rate:g}%" if self.noise_rate else "")
