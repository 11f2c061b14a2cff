"""Whether the results in git are those of today's code and params.

`dvc status` cannot say on a fresh clone, where all data is missing. This needs no data: it holds
code, params and results against `dvc.lock`, and what each stage read against what others wrote.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from adanb._utils.errors import InputError
from adanb.project import paths

_DATA, _CODE, _CONFIGURE = Path("data"), Path("src"), Path("src/configure.py")


def stale_results(root: str | os.PathLike[str] = ".") -> list[str]:
    """Return a line for each reason to run `dvc repro`; none if the results are current."""
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    root = Path(root).resolve()
    if not (root / "dvc.yaml").exists():
        raise InputError(f"There is no dvc.yaml in {root}: go to a project, or run `adanb init`.")
    if not (root / "dvc.lock").exists():
        return ["There is no dvc.lock: the pipeline has not been run."]
    affected = defaultdict(list)
    try:
        with Repo(str(root)) as repo:
            stages = repo.index.stages
            written = {_place(out, root): out.hash_info.value for s in stages for out in s.outs}
            written |= _fresh_settings(root, {_place(dep, root) for s in stages for dep in s.deps})
            for stage in stages:
                for reason in _reasons(stage, root, written) if stage.cmd else ():
                    affected[reason].append(stage.name)
    except DvcException as error:
        raise InputError(f"DVC cannot read the project: {' '.join(str(error).split())}") from None
    return [
        f"{reason} ({', '.join(names[:3])}{f' and {len(names) - 3} more' * (len(names) > 3)})"
        for reason, names in affected.items()
    ]


def _reasons(stage: Any, root: Path, written: dict[Path, str]) -> Iterator[str]:
    if not all(out.hash_info for out in stage.outs):
        yield "A stage has not been run"
        return
    if stage.changed_stage():
        yield "A command in dvc.yaml has changed"
    for dep in stage.deps:
        path = _place(dep, root)
        if dep in stage.params:
            for keys in dep.workspace_status().values():
                for key in keys if isinstance(keys, dict) else ["a setting"]:
                    yield f"{path.as_posix()}: {key} has changed"
        elif path in written or path.is_relative_to(_DATA):
            if not dep.hash_info or _expected(path, dep, written) not in (
                None,
                dep.hash_info.value,
            ):
                yield "A stage has not been run since its input changed"
        elif (dep.exists or path.is_relative_to(_CODE)) and dep.workspace_status():
            yield f"{path.as_posix()} has changed"
    for out in stage.outs:
        path = _place(out, root)
        if not out.use_cache and not path.is_relative_to(_DATA) and out.workspace_status():
            yield f"{path.as_posix()} is not what the last run wrote"


def _place(item: Any, root: Path) -> Path:
    return Path(os.path.relpath(item.fs_path, root))


def _expected(path: Path, dep: Any, written: dict[Path, str]) -> str | None:
    """Return the hash of a file or folder that earlier stages wrote, if their records tell it."""
    if path in written or not dep.hash_info.isdir:
        return written.get(path)
    prefix = path.as_posix() + "/"
    inside = sorted(
        (name.removeprefix(prefix), md5)
        for file, md5 in written.items()
        if (name := file.as_posix()).startswith(prefix)
    )
    if len(inside) != dep.meta.nfiles or not all(md5 and ".dir" not in md5 for _, md5 in inside):
        return None
    listing = json.dumps([{"md5": md5, "relpath": name} for name, md5 in inside])
    return _md5(listing.encode()) + ".dir"


def _fresh_settings(root: Path, deps: set[Path]) -> dict[Path, str]:
    """Return the hashes of the stages' settings files, by running `configure` in a scratch folder.

    dvc.lock has only one hash for them all, so it would hide a run that stopped after `configure`.
    """
    is_outside = any(dep.is_relative_to("..") for dep in deps)  # it cannot be stood in for
    if is_outside or not (root / _CONFIGURE).exists() or not (root / paths.PARAMS).exists():
        return {}
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(root / paths.PARAMS, scratch)
        # It wants the user's tables to exist, but reads none.
        for dep in deps - {paths.PARAMS, paths.PINNED_VERSION}:
            if not dep.is_relative_to(paths.SETTINGS):
                Path(scratch, dep).mkdir(parents=True, exist_ok=True)
        done = subprocess.run([sys.executable, root / _CONFIGURE], cwd=scratch, capture_output=True)
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise InputError(f"The configure stage fails: {cause.removeprefix('Error: ')}")
        files = Path(scratch, paths.SETTINGS).rglob("*.json")
        return {file.relative_to(scratch): _md5(file.read_bytes()) for file in files}


def _md5(contents: bytes) -> str:
    return hashlib.md5(contents, usedforsecurity=False).hexdigest()
