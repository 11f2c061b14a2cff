"""Reading a project's files as they were at a git commit. Paths are relative to the project."""

import subprocess
from io import BytesIO
from pathlib import Path

from adanb._utils.errors import InputError

_MAIN_BRANCHES = ("origin/HEAD", "main", "master")


def resolve(revision: str) -> str:
    """Return the commit that a branch, tag or other revision names."""
    _git("rev-parse", "--git-dir")
    if commit := _text("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"):
        return commit
    raise InputError(f"git knows no commit {revision!r}. In a shallow clone, fetch it first.")


def branch_point() -> str:
    """Return the commit at which this branch left the main one or, with none, the last commit."""
    found = (_text("merge-base", "HEAD", branch) for branch in _MAIN_BRANCHES)
    return next(filter(None, found), None) or resolve("HEAD")


def files_at(commit: str, places: list[Path]) -> dict[Path, bytes]:
    """Return the contents of the files at or under `places`."""
    listing = _git("ls-tree", "-r", "-z", commit, "--", *map(str, places))
    entries = [entry.split(maxsplit=3) for entry in listing.split(b"\0")[:-1]]
    blobs = {Path(name.decode()): blob for _, kind, blob, name in entries if kind == b"blob"}
    stream = BytesIO(_git("cat-file", "--batch=%(objectsize)", given=b"\n".join(blobs.values())))
    return {path: stream.read(int(stream.readline()) + 1)[:-1] for path in blobs}


def last_change(commit: str, path: Path) -> str:
    """Return the commit that gave `path` the contents that it has at `commit`."""
    return _text("--literal-pathspecs", "rev-list", "-1", commit, "--", str(path))


def project_folder() -> Path:
    """Return the project's place within its repository."""
    return Path(_text("rev-parse", "--show-prefix"))


def _text(*arguments: str) -> str:
    """Return what git prints, which is nothing if it has no answer."""
    return subprocess.run(["git", *arguments], capture_output=True).stdout.decode().strip()


def _git(*arguments: str, given: bytes = b"") -> bytes:
    done = subprocess.run(["git", *arguments], input=given, capture_output=True)
    if done.returncode:
        raise InputError(f"git says: {' '.join(done.stderr.decode(errors='replace').split())}")
    return done.stdout
