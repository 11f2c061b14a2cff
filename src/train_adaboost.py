"""Fit plain AdaBoost on every training row."""

from adanb.project.stage import run
from adanb.project.training import Training


def main(experiment: str, dataset: str) -> None:
    training = Training(experiment, dataset)
    model = training.adaboost().fit(training.X, training.y, groups=training.groups)
    training.keep("adaboost", model)


if __name__ == "__main__":
    run(main)
