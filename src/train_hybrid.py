"""Fit each hybrid's learner on the training rows that its filter kept."""

from adanb.io.model_file import load
from adanb.project import paths
from adanb.project.filtering import hybrids
from adanb.project.stage import run
from adanb.project.training import Training


def main(experiment: str, dataset: str) -> None:
    training = Training(experiment, dataset)
    for name, hybrid in hybrids(training).items():
        report = load(paths.noise_report(experiment, dataset, name))
        training.keep(name, hybrid.fit(training.X, training.y, training.groups, noise=report))


if __name__ == "__main__":
    run(main)
