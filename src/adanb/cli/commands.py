"""The `adanb` command. Each subcommand imports what it needs, so `--help` answers at once."""

from pathlib import Path
from typing import Any

import click

from adanb import __version__
from adanb.project.stage import talking_to_user
from adanb.reporting.results import CLASSIFIERS

_PATH = click.Path(path_type=Path, readable=False)
_TARGET_HELP = "The column of labels: its name, or its position (0 is the first, -1 the last)."


def _read_settings(context: click.Context, parameter: click.Parameter, options: list[str]) -> Any:
    from adanb.io.settings import ReadSettings

    return ReadSettings.from_options(options)


_settings_option = click.option(
    "--set",
    "settings",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_read_settings,
    help="How to read the file, such as decimal=, or drop=[id] or group=patient. Repeatable.",
)


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        with talking_to_user():
            return super().invoke(context)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Classify tables whose labels are noisy, with AdaBoost and naive Bayes hybrids.

    \b
      adanb init churn --data customers.csv --target Churn
      cd churn && dvc repro
      adanb predict new_customers.csv --output predictions.csv
    """


@main.command()
@click.argument("directory", type=_PATH)
@click.option("--data", type=_PATH, help="Your table: delimited text, Excel, Parquet or ARFF.")
@click.option("--target", metavar="COLUMN", help=_TARGET_HELP)
@click.option("--test", type=_PATH, help="A table of test rows, in place of a split.")
@click.option("--positive", metavar="CLASS", help="Of two classes; by default the rarer.")
@_settings_option
@click.option("--paper", is_flag=True, help="Also score the hybrids as the paper did.")
def init(**arguments: Any) -> None:
    """Make a project that is ready for `dvc repro`.

    Without --data, it uses three small data sets that come with scikit-learn.
    """
    from adanb.cli.init import init

    init(**arguments)


@main.command()
@click.argument("file", type=_PATH)
@click.option("--output", "-o", type=_PATH, default="predictions.csv", show_default=True)
@click.option("--model", type=click.Choice(CLASSIFIERS), default="nb_ada", show_default=True)
@click.option("--dataset", metavar="NAME", help="Whose model, if the project has several.")
@_settings_option
def predict(**arguments: Any) -> None:
    """Predict new rows with this project's trained model."""
    from adanb.cli.predict import predict

    predict(**arguments)


@main.command()
@click.argument("file", type=_PATH)
@click.option("--target", metavar="COLUMN", required=True, help=_TARGET_HELP)
@click.option("--output", "-o", type=_PATH, default="suspects.csv", show_default=True)
@_settings_option
def audit(**arguments: Any) -> None:
    """List the rows whose labels are probably wrong. It needs no project."""
    from adanb.cli.audit import audit

    audit(**arguments)


@main.command()
@click.argument("base", required=False)
@click.option("--output", "-o", type=_PATH, default="report/report.md", show_default=True)
@click.option("--repository-url", metavar="URL", help="Link figures on GitHub, for a comment.")
def report(**arguments: Any) -> None:
    """Compare params, metrics and figures with the commit BASE.

    BASE defaults to where this branch left the main one.
    """
    from adanb.cli.report import report

    report(**arguments)


@main.command()
def check() -> None:
    """Fail if the results are older than the code or params."""
    from adanb.cli.staleness import stale_results

    if stale := stale_results(Path()):
        raise click.ClickException("\n  ".join(["The results are stale: run `dvc repro`.", *stale]))
    click.echo("The results are up to date.")
