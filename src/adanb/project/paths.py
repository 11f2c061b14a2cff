"""Where a project keeps each artifact, relative to its root. `dvc.yaml` names the same places."""

from pathlib import Path

PARAMS = Path("params.yaml")
PIPELINE = Path("dvc.yaml")
LOCK = Path("dvc.lock")
PINNED_VERSION = Path("adanb-version.txt")
INPUT = Path("input")

# Out of git.
DATA = Path("data")
DOWNLOADS = Path("data/downloads")
READY = DOWNLOADS / "ready"
PREPARED = Path("data/prepared")
OUTCOMES = Path("data/outcomes")
SCORES = Path("data/scores.json")
STUDY_CACHE = Path("data/study-cache")

# In git.
METRICS = Path("metrics")
CHECKS = Path("checks")
PLOTS = Path("plots")
JACKKNIFE = Path("jackknife.json")
RESULTS = Path("results.md")


def prepared(dataset: str) -> Path:
    return PREPARED / dataset


def schema(dataset: str) -> Path:
    return prepared(dataset) / "schema.json"


def summary(dataset: str) -> Path:
    return prepared(dataset) / "summary.txt"


def train_rows(dataset: str) -> Path:
    return Path("data/split", dataset, "train")


def test_rows(dataset: str) -> Path:
    return Path("data/split", dataset, "test")


def model(experiment: str, dataset: str, classifier: str) -> Path:
    return Path("data/models", experiment, dataset, f"{classifier}.adanb")


def row_scores(experiment: str, dataset: str, classifier: str) -> Path:
    """A plain model's scores for the training rows."""
    return Path("data/row-scores", experiment, dataset, f"{classifier}.adanb")


def noise_report(experiment: str, dataset: str, hybrid: str) -> Path:
    return Path("data/noise", experiment, dataset, f"{hybrid}.adanb")


def suspects(experiment: str, dataset: str, hybrid: str) -> Path:
    return Path("data/noise", experiment, dataset, f"{hybrid}_suspects.csv")


def truth(dataset: str) -> Path:
    """The data set's classes and size, and the labels of its test rows."""
    return OUTCOMES / dataset / "truth.json"


def outcome(experiment: str, dataset: str, classifier: str) -> Path:
    """How a model does on the test rows."""
    return OUTCOMES / dataset / experiment / f"{classifier}.npz"


def filtering(experiment: str, dataset: str) -> Path:
    """What each hybrid's filter dropped."""
    return OUTCOMES / dataset / experiment / "filtering.json"


def review(experiment: str, dataset: str) -> Path:
    """What the checked rows say."""
    return OUTCOMES / dataset / experiment / "review.json"


def checks(dataset: str) -> Path:
    """The labels that a person checked. It is in git, and empty until then."""
    return CHECKS / f"{dataset}.csv"


def metrics(experiment: str, dataset: str, classifier: str) -> Path:
    return METRICS / experiment / dataset / f"{classifier}.json"


def plot(*parts: str) -> Path:
    return PLOTS.joinpath(*parts).with_suffix(".png")


def study(name: str) -> Path:
    return Path("studies", name)


def timed_fits(name: str) -> Path:
    """Every fit of a study with its time, which would keep `study` from being byte-stable."""
    return Path("data/study-times", f"{name}.csv")
