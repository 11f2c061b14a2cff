"""Fit plain AdaBoost on every training row, and score those rows for the filter."""

from adanb.project.stage import run


def main(experiment: str, dataset: str) -> None:
    from adanb.learning.boosting.classifier import AdaBoostClassifier
    from adanb.project.training import Training

    training = Training(experiment, dataset)
    adaboost = AdaBoostClassifier(**training.settings["adaboost"], random_state=training.seed)
    training.keep("adaboost", training.fit_plain("adaboost", adaboost))


if __name__ == "__main__":
    run(main)
