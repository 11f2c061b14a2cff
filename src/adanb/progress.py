"""Progress bars: on a terminal for commands and stages, never in logs or as a library."""

from collections.abc import Iterable
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

# Worker threads start with the default, so only the directing thread draws.
_wanted = ContextVar("progress_bars", default=False)


def enable_progress() -> None:
    _wanted.set(True)


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    if not _wanted.get():
        return items
    from tqdm import tqdm

    return tqdm(items, description, total, leave=False, delay=1, disable=None)
