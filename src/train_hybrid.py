"""Make each hybrid from the plain models, refitting only where its filter changed the rows."""

from adanb.project.stage import run


def main(experiment: str, dataset: str) -> None:
    from sklearn.base import clone

    from adanb.hybrid.classifiers import AdaNBClassifier, NBAdaClassifier
    from adanb.hybrid.parts import Trained
    from adanb.io.model_file import load
    from adanb.project import paths
    from adanb.project.training import Training

    training = Training(experiment, dataset)
    ada, nb = (
        Trained(*(load(at(experiment, dataset, name)) for at in (paths.model, paths.row_scores)))
        for name in ("adaboost", "nb")
    )
    for name, kind, judge, learner in (
        ("ada_nb", AdaNBClassifier, ada, nb),
        ("nb_ada", NBAdaClassifier, nb, ada),
    ):
        parts = clone(judge.model), clone(learner.model)
        hybrid = kind(*parts, **training.settings["filter"], random_state=training.seed)
        report = load(paths.noise_report(experiment, dataset, name))
        hybrid.fit_encoded(training.data, report, {"judge": judge, "learner": learner})
        training.keep(name, hybrid)


if __name__ == "__main__":
    run(main)
