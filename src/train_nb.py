"""Fit plain naive Bayes on every training row, and score those rows for the filter."""

from adanb.project.stage import run


def main(experiment: str, dataset: str) -> None:
    from adanb.naive_bayes.classifier import NaiveBayesClassifier
    from adanb.project.training import Training

    training = Training(experiment, dataset)
    nb = NaiveBayesClassifier(**training.settings["nb"])
    training.keep("nb", training.fit_plain("nb", nb))


if __name__ == "__main__":
    run(main)
