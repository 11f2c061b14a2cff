"""Draw the figures."""

from adanb._utils.progress import progress
from adanb.project import paths
from adanb.project.stage import read_json, run
from adanb.reporting import figures
from adanb.reporting.results import Results


def main() -> None:
    results = Results.from_json(read_json(paths.SCORES))
    for experiment in progress(results.scores, "Drawing"):
        figures.draw_figure6(results, experiment, paths.plot(experiment, "figure6"))
        figures.draw_figure7(results, experiment, paths.plot(experiment, "figure7"))
        for facts in results.datasets:
            path = paths.plot(experiment, f"confusion_{facts.name}")
            figures.draw_confusion(results, experiment, facts, path)
    if any(facts.in_paper for facts in results.datasets):
        figures.draw_comparison(results, paths.plot("comparison"))
    print(f"The figures are in {paths.PLOTS}/")


if __name__ == "__main__":
    run(main)
