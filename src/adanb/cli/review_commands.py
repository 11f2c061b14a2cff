"""The options of `adanb audit` and `adanb review`."""

from typing import Any

import click

from adanb.cli.options import PATH, TARGET_HELP, dataset_option, force_option, settings_option

_top_option = click.option(
    "--top", type=click.IntRange(min=1), metavar="N", help="How many rows to ask about."
)
_checked_option = click.option(
    "--checked", type=PATH, multiple=True, help="A sheet that you have filled in. Repeatable."
)


@click.command("audit")
@click.argument("file", type=PATH)
@click.option("--target", metavar="COLUMN", required=True, help=TARGET_HELP)
@click.option(
    "--output",
    "-o",
    type=PATH,
    default="suspects.csv",
    show_default=True,
    help="The sheet to fill in: .csv or .xlsx.",
)
@_top_option
@_checked_option
@click.option("--cleaned", type=PATH, help="Also write the table with each row's best label.")
@settings_option
@force_option
def audit_command(**arguments: Any) -> None:
    """Find wrong labels, and learn from the rows that you check. It needs no project.

    \b
      adanb audit customers.csv --target Churn --output review.xlsx
      # fill in the column `checked`, then:
      adanb audit customers.csv --target Churn --checked review.xlsx --output review2.xlsx
    """
    from adanb.cli.audit import audit

    audit(**arguments)


@click.command("review")
@click.option(
    "--output",
    "-o",
    type=PATH,
    help="The sheet: .csv or .xlsx. By default review-DATASET.xlsx. What it holds is taken in.",
)
@_top_option
@_checked_option
@dataset_option
@force_option
def review_command(**arguments: Any) -> None:
    """Take in the sheet that you filled in, and write the next rows to check."""
    from adanb.cli.review import review

    review(**arguments)
