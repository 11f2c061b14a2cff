"""Score every model's predictions of the test rows, and write the metrics and the tables."""

from adanb.project.stage import run


def main() -> None:
    from dataclasses import asdict

    from adanb._utils.files import write_text
    from adanb.project import paths
    from adanb.project.params import load_params
    from adanb.project.stage import write_json
    from adanb.reporting.metric_files import write_metrics
    from adanb.reporting.results_page import accuracy_table, results_page
    from adanb.reporting.scoring import gather_results

    results = gather_results(**load_params().evaluation())
    write_metrics(results)
    write_json(paths.SCORES, asdict(results))
    write_text(paths.RESULTS, results_page(results))
    print(f"Accuracy (%), with more in {paths.RESULTS}:\n{accuracy_table(results)}")


if __name__ == "__main__":
    run(main)
