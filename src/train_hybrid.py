"""Make each hybrid from the plain models, refitting only where its filter changed the rows."""

from adanb.project.stage import run


def main(experiment: str, dataset: str) -> None:
    from adanb.project.hybrid_training import HybridTraining

    HybridTraining(experiment, dataset).keep_both()


if __name__ == "__main__":
    run(main)
