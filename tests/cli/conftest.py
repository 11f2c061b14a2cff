import subprocess
import zipfile
from pathlib import Path

import pytest


@pytest.fixture
def old_project(tmp_path, monkeypatch):
    """Work in a finished and committed project of 0.1.0, with `new.csv` in the folder above."""
    with zipfile.ZipFile(Path(__file__).parents[1] / "kept/project-0.1.0.zip") as kept:
        kept.extractall(tmp_path)
    monkeypatch.chdir(tmp_path / "club")
    for command in "init", "add .", "-c user.name=test -c user.email=test@localhost commit -m.":
        subprocess.run(["git", *command.split()], check=True, capture_output=True)
    return tmp_path / "club"
