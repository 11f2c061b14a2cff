"""`adanb upgrade`: make a project that another version wrote work with this one."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import adanb
from adanb._utils.errors import InputError
from adanb._utils.files import write_text
from adanb.cli import template
from adanb.project import paths
from adanb.project.params import absent_settings, load_params, mixed_mappings, read_yaml

_RETIRED_STAGE, _RETIRED_SCRIPT = "configure", Path("src/configure.py")


def upgrade() -> None:
    """Renew `dvc.yaml` and the scripts, and add to the other files what they now need."""
    if not paths.PINNED_VERSION.exists():
        raise InputError(f"There is no {paths.PINNED_VERSION}: go to a project of `adanb init`.")
    renewed = _changed(_renewed_pipeline())
    retired = [_RETIRED_SCRIPT] * _RETIRED_SCRIPT.exists()
    _require_committed([path for path in [*renewed, *retired] if path != paths.PINNED_VERSION])

    starting = template.starting_files(Path.cwd().name)
    files = {path: text for path, text in starting.items() if not path.exists()}
    files |= {path: _with_lines(path, text) for path, text in template.line_files().items()}
    files = _changed(files | {paths.PARAMS: _migrated_params()}) | renewed
    if not files and not retired:
        print(f"The project is already as adanb {adanb.__version__} makes it.")
        return
    if paths.PINNED_VERSION in files:  # `evaluate` would track those that no stage writes now
        shutil.rmtree(paths.OUTCOMES, ignore_errors=True)
    for path in retired:
        path.unlink()
    for path, text in files.items():  # the version comes last, so that stages wait for the rest
        write_text(path, text)
    print(
        f"Upgraded the project to adanb {adanb.__version__}; `git diff` shows what changed. "
        "Now run `dvc repro`, and commit."
    )


def _renewed_pipeline() -> dict[Path, str]:
    """Stages that the user added stay, as does their choice of metrics."""
    pipeline = read_yaml(paths.PIPELINE) if paths.PIPELINE.exists() else {}
    ours = {_RETIRED_STAGE, *read_yaml(template.template() / paths.PIPELINE)["stages"]}
    theirs = {name: stage for name, stage in pipeline.get("stages", {}).items() if name not in ours}
    return template.pipeline_files(pipeline.get("metrics") or [paths.METRICS.as_posix()], theirs)


def _migrated_params() -> str:
    params, given = load_params(), template.editable_yaml(paths.PARAMS)
    before = template.as_yaml(given)
    for name, experiment in params.experiments.items():
        if given["experiments"][name] is None:
            given["experiments"][name] = absent_settings(experiment)
        else:
            for key, value in absent_settings(experiment).items():
                given["experiments"][name].insert(0, key, value)
    for _, mapping in mixed_mappings(given):
        _quote_keys(mapping)
    after = template.as_yaml(given)
    return _read(paths.PARAMS) if after == before else after


def _quote_keys(mapping: Any) -> None:
    for position, key in enumerate(list(mapping)):
        if not isinstance(key, str):
            if comments := mapping.ca.items.pop(key, None):
                mapping.ca.items[str(key)] = comments
            mapping.insert(position, str(key), mapping.pop(key))


def _with_lines(path: Path, needed: str) -> str:
    lines = _read(path).splitlines()
    if path == template.REQUIREMENTS:
        lines = [line for line in lines if not re.match(r"adanb\s*(@|==|$)", line)]
    return "\n".join([*lines, *(line for line in needed.splitlines() if line not in lines), ""])


def _changed(files: dict[Path, str]) -> dict[Path, str]:
    return {
        path: text for path, text in files.items() if _read(path).splitlines() != text.splitlines()
    }


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8") if path.exists() else ""


def _require_committed(files: list[Path]) -> None:
    """Refuse to replace a file unless the last commit has it as it is."""
    unsaved = [file.as_posix() for file in files if file.exists() and not _is_committed(file)]
    if unsaved:
        raise InputError(
            f"The upgrade replaces {', '.join(unsaved)}, which git does not hold as "
            f"{'they are' if unsaved[1:] else 'it is'} now. Commit, and run it again."
        )


def _is_committed(file: Path) -> bool:
    held = subprocess.run(["git", "show", f"HEAD:./{file.as_posix()}"], capture_output=True)
    return not held.returncode and held.stdout.splitlines() == file.read_bytes().splitlines()
