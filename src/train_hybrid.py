"""Make each hybrid from the plain models, refitting only where its filter changed the rows."""

from adanb.project.stage import run


def main(experiment: str, dataset: str) -> None:
    import adanb.learning.metrics.baseline  # noqa: F401  # two threads must not race to import scikit-learn
    from adanb._utils.threads import Threads
    from adanb.io.model_file import load
    from adanb.learning.hybrid.parts import Trained
    from adanb.project import paths
    from adanb.project.hybrids import hybrids
    from adanb.project.training import Training

    def trained(name: str) -> Trained:
        model = None if name == "linear" else load(paths.model(experiment, dataset, name))
        return Trained(model, load(paths.row_scores(experiment, dataset, name)))

    def make(name: str) -> None:
        judge, learner = (ada, nb) if name == "ada_nb" else (nb, ada)
        report = load(paths.noise_report(experiment, dataset, name))
        parts = {"judge": judge, "learner": learner, "linear": linear}
        training.keep(name, unfitted[name].fit_encoded(training.data, report, parts))

    training = Training(experiment, dataset)
    unfitted = hybrids(training.settings, training.seed, training.decision)
    with Threads(-1) as threads:  # much of each hybrid's work uses one core
        ada, nb, linear = threads.map(trained, ["adaboost", "nb", "linear"])
        threads.map(make, unfitted)


if __name__ == "__main__":
    run(main)
