"""The `adanb` command. Each subcommand imports what it needs, so `--help` answers at once."""

from typing import Any

import click

from adanb import __version__
from adanb.cli.options import PATH, TARGET_HELP, dataset_option, force_option, settings_option
from adanb.cli.review_commands import audit_command, review_command
from adanb.project.stage import talking_to_user
from adanb.project.startup import exiting_at_once
from adanb.reporting.results import CLASSIFIERS


class _Commands(click.Group):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        with exiting_at_once(not arguments and not options):  # as the installed script calls it
            return super().__call__(*arguments, **options)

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
      adanb export --output churn.adanb
    """


@main.command()
@click.argument("directory", type=PATH)
@click.option("--data", type=PATH, help="Your table: delimited text, Excel, Parquet, JSON or ARFF.")
@click.option("--target", metavar="COLUMN", help=TARGET_HELP)
@click.option("--test", type=PATH, help="A table of test rows, in place of a split.")
@click.option("--positive", metavar="CLASS", help="Of two classes; by default the rarer.")
@settings_option
@click.option("--paper", is_flag=True, help="Also run the paper's models, and score as it did.")
def init(**arguments: Any) -> None:
    """Make a project that is ready for `dvc repro`.

    Without --data, it uses three small data sets that come with scikit-learn.
    """
    from adanb.cli.init import init

    init(**arguments)


@main.command()
@click.argument("file", type=PATH)
@click.option("--output", "-o", type=PATH, default="predictions.csv", show_default=True)
@click.option(
    "--model",
    metavar="NAME|FILE",
    default="nb_ada",
    show_default=True,
    help=f"One of this project's ({', '.join(CLASSIFIERS)}), or a model file.",
)
@click.option("--explain", is_flag=True, help="Add the cells that speak most for each prediction.")
@dataset_option
@settings_option
@force_option
def predict(**arguments: Any) -> None:
    """Predict new rows with this project's trained model, or with a model file."""
    from adanb.cli.predict import predict

    predict(**arguments)


main.add_command(audit_command)
main.add_command(review_command)


@main.command()
@click.argument("base", required=False)
@click.option("--output", "-o", type=PATH, default="report/report.md", show_default=True)
@click.option("--repository-url", metavar="URL", help="Link figures on GitHub, for a comment.")
@force_option
def report(**arguments: Any) -> None:
    """Compare params, metrics and figures with the commit BASE.

    BASE defaults to where this branch left the main one.
    """
    from adanb.cli.report import report

    report(**arguments)


@main.command()
@click.option("--output", "-o", type=PATH, default="model.adanb", show_default=True)
@click.option(
    "--model", type=click.Choice(["nb_ada", "ada_nb"]), default="nb_ada", show_default=True
)
@dataset_option
@force_option
def export(**arguments: Any) -> None:
    """Train this project's model on all its rows, and write it as one file.

    `adanb predict --model FILE` and `adanb.load` then use it anywhere.
    """
    from adanb.cli.export import export

    export(**arguments)


@main.command()
def check() -> None:
    """Fail if the results are older than the code, tables or params."""
    from adanb.cli.staleness import stale_results

    if stale := stale_results():
        raise click.ClickException("\n  ".join(["The results are stale: run `dvc repro`.", *stale]))
    click.echo("The results are up to date.")


@main.command()
def upgrade() -> None:
    """Make a project of another version of adanb work with this one.

    It renews dvc.yaml and the scripts, and keeps your settings, data and models.
    """
    from adanb.cli.upgrade import upgrade

    upgrade()
