"""Make each hybrid from the plain models, refitting only where its filter changed the rows."""

from adanb.project.stage import run


def main(experiment: str, dataset: str) -> None:
    from adanb.hybrid.parts import Trained
    from adanb.io.model_file import load
    from adanb.project import paths
    from adanb.project.hybrids import hybrids
    from adanb.project.training import Training

    def trained(name: str) -> Trained:
        model = None if name == "linear" else load(paths.model(experiment, dataset, name))
        return Trained(model, load(paths.row_scores(experiment, dataset, name)))

    training = Training(experiment, dataset)
    ada, nb, linear = map(trained, ["adaboost", "nb", "linear"])
    for name, hybrid in hybrids(training.settings, training.seed, training.decision).items():
        judge, learner = (ada, nb) if name == "ada_nb" else (nb, ada)
        report = load(paths.noise_report(experiment, dataset, name))
        hybrid.fit_encoded(
            training.data, report, {"judge": judge, "learner": learner, "linear": linear}
        )
        training.keep(name, hybrid)


if __name__ == "__main__":
    run(main)
