"""Holding a project's files and params against `dvc.lock`, with no data and without DVC.

`dvc status` needs all the data, and importing DVC would take as long as a prediction.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from adanb.project import paths
from adanb.project.params import read_yaml

Record = dict[str, Any]  # a stage, or one of its deps or outs, as the lock has it

CODE = Path("src")
_IGNORED = ("__pycache__", ".partial-*", ".DS_Store", "Thumbs.db")  # as in .dvcignore
_ABSENT = object()


class Lock:
    """What each stage read and wrote when it last ran. `names` leaves out stages that are gone."""

    def __init__(self, names: list[str] | None = None) -> None:
        stages = (read_yaml(paths.LOCK) or {}).get("stages", {}) if paths.LOCK.exists() else {}
        self.stages: dict[str, Record] = {
            name: stage for name, stage in stages.items() if names is None or name in names
        }
        self.written = {
            Path(out["path"]): (name, out.get("md5"))
            for name, stage in self.stages.items()
            for out in stage.get("outs", ())
        }
        self._params = read_yaml(paths.PARAMS)
        self._hashes: dict[Path, str | None] = {}

    def leading_to(self, path: Path) -> set[str]:
        """Return the stage that wrote `path`, and all those before it."""
        found, waiting = set(), [path]
        while waiting:
            place = waiting.pop()
            for out, (name, _) in self.written.items():
                if name not in found and (out.is_relative_to(place) or place.is_relative_to(out)):
                    found.add(name)
                    waiting += [Path(dep["path"]) for dep in self.stages[name].get("deps", ())]
        return found

    def changed_params(self, name: str) -> Iterator[str]:
        for key, value in self.stages[name].get("params", {}).get(str(paths.PARAMS), {}).items():
            now = self._params
            for part in key.split("."):
                entries = now.items() if isinstance(now, dict) else ()
                now = next((inner for at, inner in entries if str(at) == part), _ABSENT)
            if now != value:
                yield f"{paths.PARAMS}: {key} has changed"

    def changed_deps(self, name: str, ignored: Sequence[Path] = ()) -> Iterator[str]:
        for dep in self.stages[name].get("deps", ()):
            path = Path(dep["path"])
            if any(map(path.is_relative_to, ignored)):
                continue
            if path not in self._hashes:
                self._hashes[path] = self._expected(path, dep)
            if self._hashes[path] not in (None, dep.get("md5")):
                if path.is_relative_to(paths.DATA):
                    yield "A stage has not been run since its input changed"
                else:
                    yield f"{path.as_posix()} has changed"

    def is_as_written(self, path: Path) -> bool:
        return path.exists() and md5(path) == self.written[path][1]

    def _expected(self, path: Path, dep: Record) -> str | None:
        """Return the hash that a stage would find if it ran now, or None if that is unknown."""
        if path in self.written:
            return self.written[path][1]
        if path.is_relative_to(paths.DATA):
            inside = {
                file.relative_to(path): md5
                for file, (_, md5) in self.written.items()
                if file.is_relative_to(path)
            }
            return _folder_md5(inside) if len(inside) == dep.get("nfiles") else None
        if path.exists():
            return md5(path)
        # In a clone, a table is missing until it is pulled.
        return "missing" if path.is_relative_to(CODE) else _pointed_md5(Path(f"{path}.dvc"))


def md5(path: Path) -> str | None:
    """Return DVC's hash of a file or folder, as it will be once its tables are pulled."""
    if path.is_file():
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    hashes = {}
    for found in path.rglob("*"):
        inner = found.relative_to(path)
        if found.is_file() and not any(fnmatch(p, name) for p in inner.parts for name in _IGNORED):
            hashes[inner] = md5(found)
            if found.suffix == ".dvc" and not found.with_suffix("").exists():
                hashes[inner.with_suffix("")] = _pointed_md5(found)
    return _folder_md5(hashes)


def _pointed_md5(pointer: Path) -> str | None:
    return read_yaml(pointer)["outs"][0].get("md5") if pointer.is_file() else None


def _folder_md5(hashes: dict[Path, str | None]) -> str | None:
    if any(md5 is None or md5.endswith(".dir") for md5 in hashes.values()):
        return None
    entries = sorted((path.as_posix(), md5) for path, md5 in hashes.items())
    listing = json.dumps([{"md5": md5, "relpath": name} for name, md5 in entries])
    return hashlib.md5(listing.encode(), usedforsecurity=False).hexdigest() + ".dir"
