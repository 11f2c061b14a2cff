"""Let each hybrid's judge mark the training rows to drop, and list them for the user."""

from adanb.io.model_file import save
from adanb.io.writing import write_suspects
from adanb.noise.rules import SYMMETRIC_RULES
from adanb.project import paths
from adanb.project.filtering import count_dropped, hybrids
from adanb.project.stage import run, write_json
from adanb.project.training import Training


def main(experiment: str, dataset: str) -> None:
    training = Training(experiment, dataset)
    rows = training.table.rows
    counts, report = {}, None
    for name, hybrid in hybrids(training).items():
        if report is None or hybrid.rule not in SYMMETRIC_RULES:
            report = hybrid.find_noise(training.X, training.y, training.groups)
        save(report, paths.noise_report(experiment, dataset, name))
        suspects = paths.suspects(experiment, dataset, name)
        write_suspects(report, rows["number"].to_numpy(), suspects)
        counts[name] = count_dropped(report, rows)
        print(f"{name} drops {report.mask.sum():,} of {len(rows):,} training rows: {suspects}")
    write_json(paths.filtering(experiment, dataset), counts)


if __name__ == "__main__":
    run(main)
