"""Progress bars: on a terminal for commands and stages, never in logs or as a library."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic
from typing import Any, TypeVar

T = TypeVar("T")

# Counted from the start of the command, not of each bar: long work is often many short steps.
_QUIET_SECONDS = 1.0
# Worker threads start with the default, so only the directing thread draws.
_first_shown: ContextVar[float | None] = ContextVar("first_shown", default=None)


def enable_progress() -> None:
    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    _first_shown.set(monotonic() + _QUIET_SECONDS if is_terminal else None)


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Yield `items` under a bar. With no `description` there is none."""
    if (first_shown := _first_shown.get()) is None or not description:
        return items
    return _tqdm()(items, description, total, leave=False, delay=max(0, first_shown - monotonic()))


@contextmanager
def activity(description: str) -> Iterator[None]:
    """Name a piece of work that has no steps to count."""
    if _first_shown.get() is None:
        yield
    else:
        with _tqdm()(desc=description, leave=False, bar_format="{desc}..."):
            yield


def announce(line: str) -> None:
    """Print a line on standard error, above any bar."""
    if _first_shown.get() is None:
        print(line, file=sys.stderr)
    else:
        _tqdm().write(line, sys.stderr)


def _tqdm() -> Any:
    from tqdm import tqdm  # late, so that `adanb --help` stays quick

    return tqdm
