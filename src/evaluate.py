"""Score every model's predictions of the test rows, and write the metrics and the tables."""

from dataclasses import asdict

from adanb._utils.files import write_text
from adanb.project import paths
from adanb.project.stage import read_json, run, write_json
from adanb.reporting.results_page import accuracy_table, results_page
from adanb.reporting.scoring import gather_results, metrics_of


def main() -> None:
    results = gather_results(**read_json(paths.settings("evaluate")))
    for experiment, by_dataset in results.scores.items():
        for dataset, four in by_dataset.items():
            for classifier, score in four.items():
                write_json(paths.metrics(experiment, dataset, classifier), metrics_of(score))
    write_json(paths.SCORES, asdict(results))
    write_text(paths.RESULTS, results_page(results))
    print(f"Accuracy (%), with more in {paths.RESULTS}:\n{accuracy_table(results)}")


if __name__ == "__main__":
    run(main)
