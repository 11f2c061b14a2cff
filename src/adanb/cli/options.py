"""The options that several commands share."""

from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path, readable=False)
TARGET_HELP = "The column of labels: its name, or its position (0 is the first, -1 the last)."


def _read_settings(context: click.Context, parameter: click.Parameter, options: list[str]) -> Any:
    from adanb.io.settings import ReadSettings

    return ReadSettings.from_options(options)


settings_option = click.option(
    "--set",
    "settings",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_read_settings,
    help="How to read the file, such as decimal=, or drop=[id] or group=patient. Repeatable.",
)
force_option = click.option("--force", is_flag=True, help="Replace the output, whatever it holds.")
dataset_option = click.option("--dataset", metavar="NAME", help="If the project has several.")
