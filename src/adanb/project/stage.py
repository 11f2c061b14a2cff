"""What every stage script and command shares.

A project's scripts import only `run` before it has checked their version, so that name stays.
"""

import json
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from io import TextIOWrapper
from pathlib import Path
from typing import Any, TextIO, cast

from adanb import __version__
from adanb._utils.errors import InputError
from adanb._utils.files import write_text
from adanb._utils.progress import announce, enable_progress
from adanb.project import paths
from adanb.project.startup import cut_overheads, exiting_at_once


@contextmanager
def talking_to_user() -> Iterator[None]:
    """Show progress on a terminal, and give warnings and the user's mistakes one line each."""
    enable_progress()
    cut_overheads()
    if isinstance(sys.stdout, TextIOWrapper):  # a label may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings(), redirect_stdout(cast(TextIO, _Printout(sys.stdout))):
        warnings.showwarning = lambda message, *_, **__: _tell(f"Warning: {message}")
        try:
            yield
            sys.stdout.flush()
        except (InputError, OSError) as error:
            _tell(f"Error: {error}")
            sys.exit(1)
        except BaseException as error:
            if _is_ctrl_c(error):
                sys.exit(130)
            raise


def run(main: Callable[..., None], *, has_workers: bool = False) -> None:
    """Call a stage's `main` with the script's arguments. A fork would wait for idle workers."""
    require_same_version()
    is_script = main.__module__ == "__main__"
    if is_script and not has_workers:
        from adanb.project.fork_server import delegate_stage  # late, as no command needs it

        delegate_stage()
    with exiting_at_once(is_script), talking_to_user():
        main(*sys.argv[1:])


def require_same_version() -> None:
    """Exit if this folder is a project that another version of adanb made."""
    if paths.PINNED_VERSION.exists():
        pinned = paths.PINNED_VERSION.read_text(encoding="utf-8").strip()
        if pinned != __version__:
            sys.exit(
                f"Error: adanb {pinned} made this project, and this is adanb {__version__}: "
                "run `adanb upgrade`."
            )


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, contents: Any) -> None:
    write_text(path, json.dumps(contents, indent=2, ensure_ascii=False) + "\n")


class _Printout:
    """Standard output that may lose its reader, as to `head`, while the work goes on."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[..., Any], *arguments: str) -> None:
        try:
            action(*arguments)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())


def _is_ctrl_c(error: BaseException | None) -> bool:
    """An import that it interrupts may fail with an error of another kind."""
    return error is not None and (
        isinstance(error, KeyboardInterrupt) or _is_ctrl_c(error.__cause__ or error.__context__)
    )


def _tell(message: str) -> None:
    announce(" ".join(message.splitlines()))
