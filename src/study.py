"""Run one of the studies in params.yaml, and write its tables and figures."""

from adanb.project.stage import run


def main(name: str) -> None:
    import warnings

    from adanb.io.writing import write_csv
    from adanb.project import paths
    from adanb.project.params import load_params
    from adanb.studies.leaderboard import write_study
    from adanb.studies.project_data import load_study_data
    from adanb.studies.running import run_study

    # After Ctrl-C, joblib advises the programmer on the tasks that it cancels.
    warnings.filterwarnings("ignore", r"\d+ tasks", UserWarning, "joblib")
    settings = load_params().studies[name].model_dump()
    datasets, positive = load_study_data(settings.pop("datasets"))
    study = run_study(datasets, positive=positive, cache=paths.STUDY_CACHE, **settings)
    write_study(study, paths.study(name))
    write_csv(study.fits, paths.timed_fits(name))
    n_failed = (study.fits["failure"] != "").sum()
    print(f"{len(study.fits):,} fits, {n_failed:,} failed: {paths.study(name) / 'leaderboard.md'}")


if __name__ == "__main__":
    run(main, has_workers=True)
