"""Making a project's folder agree with its params, before any stage reads it."""

import shutil
from pathlib import Path

from adanb._utils.errors import InputError
from adanb._utils.files import write_text
from adanb.project import paths
from adanb.project.params import Params

_NO_CHECKS = "row,given,checked,picked,key\n"


def prepare_workspace(params: Params) -> None:
    for name, entry in params.datasets.items():
        # DVC may yet pull a table that it tracks.
        if not (entry.source or Path(entry.path).exists() or Path(f"{entry.path}.dvc").exists()):
            raise InputError(f"{paths.PARAMS}: datasets.{name}.path: there is no {entry.path!r}.")
        add_checks_file(name)
    if params.run_studies:
        paths.INPUT.mkdir(exist_ok=True)  # `study` depends on it, whether or not it has files
        if not any(paths.INPUT.iterdir()):
            (paths.INPUT / ".gitignore").touch()  # git keeps no empty folder
    _forget_removed(params)


def add_checks_file(dataset: str, root: Path = Path()) -> None:
    """DVC needs each of a stage's deps to exist, and warns of an empty one."""
    if not (file := root / paths.checks(dataset)).exists():
        write_text(file, _NO_CHECKS)


def _forget_removed(params: Params) -> None:
    """Stages depend on these whole folders, so leftovers would end up in dvc.lock."""
    for parent, pattern, wanted in (
        (paths.PREPARED, "*/", params.datasets),
        (paths.OUTCOMES, "*/", params.datasets),
        (paths.OUTCOMES, "*/*/", params.experiments),
    ):
        for folder in list(parent.glob(pattern)):
            if folder.name not in wanted:
                shutil.rmtree(folder)
