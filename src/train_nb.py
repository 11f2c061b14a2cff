"""Fit plain naive Bayes, and score the training rows with it and with a linear model."""

from adanb.project.stage import run


def main(experiment: str, dataset: str) -> None:
    from adanb.io.model_file import save
    from adanb.learning.core.cross_fit import cross_fit
    from adanb.learning.linear.classifier import LinearClassifier
    from adanb.learning.naive_bayes.classifier import NaiveBayesClassifier
    from adanb.project import paths
    from adanb.project.training import Training

    training = Training(experiment, dataset)
    nb = NaiveBayesClassifier(**training.settings["nb"])
    training.keep("nb", training.fit_plain("nb", nb))

    scores = None
    if training.rule == "posterior":  # no other rule hears the linear model
        with cross_fit(LinearClassifier(), training.data, training.seed) as linear:
            scores = linear.oof_scores()
    save(scores, paths.row_scores(experiment, dataset, "linear"))


if __name__ == "__main__":
    run(main)
