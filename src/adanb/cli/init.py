"""`adanb init`: a git and DVC project that is ready for `dvc repro`."""

import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

from adanb._utils.errors import InputError
from adanb._utils.files import write_text
from adanb.cli import template
from adanb.io.settings import ReadSettings
from adanb.io.sources import BUNDLED
from adanb.project import paths
from adanb.project.workspace import add_checks_file

_STAND_IN_AUTHOR = ("-c", "user.name=adanb init", "-c", "user.email=adanb@localhost")


def init(
    directory: Path,
    data: Path | None = None,
    target: str | None = None,
    test: Path | None = None,
    settings: ReadSettings | None = None,
    positive: str | None = None,
    paper: bool = False,
) -> None:
    """Make a project for `data` or, without it, for the data sets that come with scikit-learn."""
    if directory.exists() and (directory.is_file() or any(directory.iterdir())):
        raise InputError(f"{directory} exists and is not an empty folder: choose another name.")
    if not shutil.which("git"):
        raise InputError("A project needs git, which is not installed.")
    inputs: dict[Path, Path] = {}
    if data is not None and target is not None:
        settings = settings or ReadSettings()
        _check_files(data, test, target, settings, positive)
        name = _dataset_name(data)
        location, inputs = _place_inputs(name, data, test)
        entry: dict[str, Any] = {**location, "target": target}
        entry |= {"positive": positive} if positive else {}
        entry |= settings.model_dump(exclude_unset=True)
        if any(isinstance(column, str) for column in settings.types):  # DVC sorts the keys
            entry["types"] = {str(column): kind for column, kind in settings.types.items()}
        datasets = {name: entry}
    elif data or target or test or positive or (settings and settings.model_fields_set):
        raise InputError("For a table of your own, give both --data and --target.")
    else:
        datasets = {
            name: {"path": f"{paths.DOWNLOADS.as_posix()}/{name}.csv", "target": "class"}
            for name in BUNDLED
        }

    existed = directory.exists()
    try:
        _write_project(directory, datasets, paper, inputs)
    except BaseException:
        for made in list(directory.iterdir()) if existed else [directory]:
            if made.is_file():
                made.unlink()
            else:
                shutil.rmtree(made, ignore_errors=True)
        raise
    for copy, original in inputs.items():
        print(f"Copied {original} to {directory / copy}; the project reads that copy.")
    if "file:" in (line := template.requirement()) or "==" in line:
        print(
            f"{template.REQUIREMENTS} has `{line}`. For other machines and the pull-request "
            "workflows, give a URL there that they can reach."
        )
    print(f"Made a project in {directory}. To run it:", *_next_commands(directory), sep="\n  ")


def _next_commands(directory: Path) -> list[str]:
    """The stages call `python`, which has to be the one that adanb is installed in."""
    scripts, found = Path(sys.executable).parent, shutil.which("python")
    if found and Path(found).parent.absolute() == scripts:
        activation = []
    elif sys.platform == "win32":
        activation = [str(scripts / "activate")]
    elif (scripts / "activate").exists():
        activation = [f". {shlex.quote(str(scripts / 'activate'))}"]
    else:
        activation = [f'export PATH={shlex.quote(str(scripts))}:"$PATH"']
    return [*activation, f"cd {shlex.quote(str(directory))}", "dvc repro"]


def _check_files(
    data: Path, test: Path | None, target: str, settings: ReadSettings, positive: str | None
) -> None:
    from adanb.learning.metrics.measures import positive_class
    from adanb.project.preparing import read_files

    _, table = read_files(data, test, target, settings)
    positive_class(table.codes, table.classes, positive)


def _dataset_name(data: Path) -> str:
    """Return the file name's first words: few enough for `dvc metrics show` to fit a terminal."""
    words = " ".join(re.findall(r"[^\W_]+", data.name.partition(".")[0].lower())) or "data"
    return textwrap.wrap(words, 14)[0].replace(" ", "_")


def _place_inputs(
    name: str, data: Path, test: Path | None
) -> tuple[dict[str, str], dict[Path, Path]]:
    """Return the entry's keys that say where its files are, and the original of each copy.

    Copies get plain names, since git and DVC give meanings to `$`, `*`, `\\` and others.
    """

    def named(stem: str, file: Path) -> str:
        return stem + "".join(filter(re.compile(r"\.\w+").fullmatch, file.suffixes[-2:]))

    if test is None:
        copy = paths.INPUT / named(name, data)
        return {"path": copy.as_posix()}, {copy: data}
    folder, names = paths.INPUT / name, {"train": named("train", data), "test": named("test", test)}
    copies = {folder / names["train"]: data, folder / names["test"]: test}
    return {"path": folder.as_posix(), **names}, copies


def _write_project(
    directory: Path, datasets: dict[str, Any], paper: bool, inputs: dict[Path, Path]
) -> None:
    compare = paper or not inputs
    # With one model's metrics, `dvc exp show` has few columns, and short names for them.
    shown = paths.METRICS if compare else paths.metrics("tuned", next(iter(datasets)), "nb_ada")
    files = template.pipeline_files([shown.as_posix()], {}) | template.line_files()
    files |= template.starting_files(directory.resolve().name)
    files[paths.PARAMS] = template.params_text(datasets, paper, compare)
    for path, text in files.items():
        write_text(directory / path, text)
    for name in datasets:
        add_checks_file(name, directory)
    for copy, original in inputs.items():
        (directory / copy).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(original, directory / copy)

    _call(directory, "git", "init")
    if inputs:  # DVC keeps their versions, so that the data stays out of git
        tracked = [entry["path"] for entry in datasets.values()]
        _call(directory, sys.executable, "-m", "dvc", "add", *tracked)
    _call(directory, "git", "add", ".")
    identity = subprocess.run(
        ["git", "var", "GIT_AUTHOR_IDENT"], cwd=directory, capture_output=True
    )
    author = _STAND_IN_AUTHOR if identity.returncode else ()
    _call(directory, "git", *author, "commit", "--message", "Start an adanb project")


def _call(directory: Path, *command: str) -> None:
    done = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    if done.returncode:
        raise InputError(f"`{' '.join(command)}` failed: {done.stderr.strip()}")
