"""Everything that `evaluate` finds, as the tables and figures read it."""

from dataclasses import dataclass, field
from typing import Any, Self

CLASSIFIERS = {"adaboost": "AdaBoost", "nb": "NB", "ada_nb": "ADA+NB", "nb_ada": "NB+ADA"}
JUDGE = {"ada_nb": "adaboost", "nb_ada": "nb"}
LEARNER = {"ada_nb": "nb", "nb_ada": "adaboost"}
SHIPPED = "nb_ada"  # the model that `adanb predict` uses
PAPER_EXPERIMENTS = ("paper", "fair")  # they report the paper's measures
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
    text: int = 0  # columns of free text
    train_counts: list[int] = field(default_factory=list)  # of each class
    leaks: list[str] = field(default_factory=list)  # a sentence on each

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
    jackknife: dict[str, list[float]]  # each measure, with each block of test rows left out
    # A hybrid's accuracy over its plain learner's or, for a baseline, the shipped model's over it.
    gain: float | None = None
    p_value: float | None = None  # McNemar's, for that gain
    filtering: dict[str, Any] | None = None
    # These three are the `Outcome`'s.
    decision: dict[str, Any] = field(default_factory=dict)
    curves: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    importances: list[dict[str, Any]] = field(default_factory=list)
    baselines: dict[str, "Score"] = field(default_factory=dict)  # "guess" and "logistic"
    checked: list[int] | None = None  # hits and rows, among the test rows that a person checked
    # The shipped model's, once labels are checked: `mistakes` and `rounds`.
    review: dict[str, Any] = field(default_factory=dict)
    design_effect: float = 1.0  # test rows that are worth one, where copies or groups go together
    training_rows: int | None = None  # of a baseline that was fitted on a sample

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        score = cls(**saved)
        score.baselines = {name: cls.from_json(each) for name, each in saved["baselines"].items()}
        return score

    @property
    def accuracy(self) -> float:
        return self.measures["accuracy"]

    @property
    def verdict(self) -> str:
        """What `gain` amounts to."""
        if self.gain is None or self.p_value is None:
            return ""
        if self.p_value >= SIGNIFICANCE:
            return "no clear difference"
        return "better" if self.gain > 0 else "worse"

    def by_class(self) -> list["ClassScore"]:
        """Return the counts of each class that has a test row or a prediction."""
        found: dict[int, ClassScore] = {}
        for true, predicted, count in self.confusion:
            found.setdefault(true, ClassScore(true)).rows += count
            found.setdefault(predicted, ClassScore(predicted)).predictions += count
            found[true].hits += count * (true == predicted)
        return [found[label] for label in sorted(found)]


@dataclass
class ClassScore:
    label: int  # a position in `classes`
    rows: int = 0
    predictions: int = 0
    hits: int = 0


@dataclass
class Results:
    datasets: list[Facts]
    scores: dict[str, dict[str, dict[str, Score]]]  # by experiment, data set and classifier
    noise_rate: float

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        scores = {
            experiment: {
                dataset: {name: Score.from_json(score) for name, score in four.items()}
                for dataset, four in by_dataset.items()
            }
            for experiment, by_dataset in saved["scores"].items()
        }
        return cls([Facts(**facts) for facts in saved["datasets"]], scores, saved["noise_rate"])

    @property
    def leading(self) -> str:
        """The experiment that a reader wants first: `tuned`, or else their own, or else `fair`."""
        return max(
            self.scores, key=lambda e: (e == "tuned", e not in PAPER_EXPERIMENTS, e == "fair")
        )

    def describe(self, experiment: str) -> str:
        text = _DESCRIPTIONS.get(experiment, "scored on every test row")
        return text + (f"; label noise {100 * self.noise_rate:g}%" if self.noise_rate else "")
