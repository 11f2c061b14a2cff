"""Judge the training rows by the plain models' scores and by any checks, and list the suspects."""

from adanb.project.stage import run


def main(experiment: str, dataset: str) -> None:
    from adanb.io.model_file import load, save
    from adanb.io.writing import write_suspects
    from adanb.learning.metrics.outcomes import summarise_filter
    from adanb.learning.noise.rules import SYMMETRIC_RULES, apply_rule
    from adanb.project import paths
    from adanb.project.checks import apply_checks
    from adanb.project.params import load_params
    from adanb.project.stage import write_json
    from adanb.project.table import load_rows

    params = load_params()
    rule, seed = params.filter_rule(experiment, dataset), params.experiments[experiment].seed
    ada, nb, linear = (
        load(paths.row_scores(experiment, dataset, name)) for name in ("adaboost", "nb", "linear")
    )
    scores = [ada, nb, linear] if rule == "posterior" else None
    if rule in SYMMETRIC_RULES:
        reports = dict.fromkeys(["ada_nb", "nb_ada"], apply_rule(rule, scores or [ada, nb]))
    else:
        reports = {"ada_nb": apply_rule(rule, [ada]), "nb_ada": apply_rule(rule, [nb])}
    reports, review = apply_checks(dataset, reports, scores, seed)
    write_json(paths.review(experiment, dataset), review)

    rows, counts = load_rows(paths.train_rows(dataset)), {}
    for name, report in reports.items():
        save(report, paths.noise_report(experiment, dataset, name))
        suspects = paths.suspects(experiment, dataset, name)
        write_suspects(report, rows["number"].to_numpy(), suspects)
        counts[name] = summarise_filter(report, rows.get("flipped"))
        action = "drops" if report.corrected is None else "relabels"
        print(f"{name} {action} {report.mask.sum():,} of {len(rows):,} training rows: {suspects}")
    write_json(paths.filtering(experiment, dataset), counts)


if __name__ == "__main__":
    run(main)
