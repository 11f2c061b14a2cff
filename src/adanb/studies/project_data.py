"""The data sets of a study: the pipeline's own, or files that only studies use."""

from pathlib import Path
from typing import Any

from adanb._utils.errors import InputError
from adanb.project import paths
from adanb.project.params import load_params
from adanb.project.preparing import read_files
from adanb.project.study_params import StudyFile
from adanb.project.table import Table


def load_study_data(entries: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str | None]]:
    """Return `datasets` and `positive`, as `run_study` takes them."""
    datasets, positive = {}, {}
    for name, entry in entries.items():
        if entry is not None:
            file = StudyFile(**entry)
            _, table = read_files(Path(file.path), None, file.target, file)
            positive[name] = file.positive
        elif own := load_params().datasets.get(name):
            table, positive[name] = Table.load(paths.prepared(name)), own.positive
        else:
            raise InputError(
                f"The study's data set {name!r} has no `path`, and is not in `datasets`."
            )
        datasets[name] = table.features, table.rows["label"], table.rows.get("group")
    return datasets, positive
