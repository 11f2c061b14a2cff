"""Draw the figures, and write the curves that `dvc plots` draws."""

from adanb.project.stage import run


def main() -> None:
    from adanb.project import paths
    from adanb.project.stage import read_json
    from adanb.reporting.plotting import write_plots
    from adanb.reporting.results import Results

    write_plots(Results.from_json(read_json(paths.SCORES)))
    print(f"The figures are in {paths.PLOTS}/")


if __name__ == "__main__":
    run(main)
