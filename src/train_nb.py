"""Fit plain naive Bayes on every training row."""

from adanb.project.stage import run
from adanb.project.training import Training


def main(experiment: str, dataset: str) -> None:
    training = Training(experiment, dataset)
    training.keep("nb", training.nb().fit(training.X, training.y))


if __name__ == "__main__":
    run(main)
