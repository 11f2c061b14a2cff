"""Progress bars: on a terminal for commands and stages, never in logs or as a library."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

# Counted from the start of the command, not of each bar: long work is often many short steps.
_QUIET_SECONDS = 1.0
# Worker threads start with the default, so only the directing thread draws.
_first_shown: ContextVar[float | None] = ContextVar("first_shown", default=None)


def enable_progress() -> None:
    _first_shown.set(time.monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else None)


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Yield `items` under a bar. With no `description` there is none."""
    if _first_shown.get() is None or not description:
        return items
    return _bar(items, description, total=total)


@contextmanager
def activity(description: str) -> Iterator[None]:
    """Name a piece of work that has no steps to count."""
    if _first_shown.get() is None:
        yield
    else:
        with _bar(None, description, bar_format="{desc}..."):
            yield


def announce(line: str) -> None:
    """Print a line on standard error, above any bar."""
    if _first_shown.get() is None:
        print(line, file=sys.stderr)
    else:
        from tqdm import tqdm

        tqdm.write(line, sys.stderr)


def _bar(items: Any, description: str, **options: Any) -> Any:
    from tqdm import tqdm

    delay = max(0, (_first_shown.get() or 0) - time.monotonic())
    return tqdm(items, description, leave=False, delay=delay, **options)
