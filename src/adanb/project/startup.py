"""Starting and ending a stage or command quickly. None of it applies to adanb as a library."""

import atexit
import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

# Imports make a few hundred thousand objects that are never garbage, and searching them is slow.
_OBJECTS_BETWEEN_COLLECTIONS = 500_000
# scikit-learn and seaborn import these, which doubles their cost, for work that adanb seldom asks.
_SELDOM_CALLED = {"scipy.stats": ["gaussian_kde", "gmean", "rankdata", "spearmanr"]}


def cut_overheads() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or Python spends a while on collecting what is about to vanish
    for module, functions in _SELDOM_CALLED.items():
        sys.modules.setdefault(module, _DeferredModule(module, functions))


@contextmanager
def exiting_at_once(ends_process: bool) -> Iterator[None]:
    """If the block succeeds and `ends_process`, skip Python's tear-down of every module."""
    if ends_process:
        atexit.register(os._exit, 0)  # the first handler runs last, after the libraries' own
    try:
        yield
    except BaseException as error:
        if not (isinstance(error, SystemExit) and error.code == 0):
            atexit.unregister(os._exit)
        raise
    finally:
        sys.stdout.flush()


class _DeferredModule(ModuleType):
    """Stands in for a module until it is used. To import one of its `functions` is not a use."""

    _lock = threading.Lock()

    def __init__(self, name: str, functions: list[str]) -> None:
        super().__init__(name)
        vars(self).update({function: self._deferred(function) for function in functions})

    @property
    def __path__(self) -> Iterator[str]:  # type: ignore[override]
        # Every `from` import asks for it, but only that of a submodule goes through it.
        yield from self._module().__path__

    def __getattr__(self, name: str) -> Any:
        if name == "__file__":  # `inspect` asks every module for it
            raise AttributeError(name)
        return getattr(self._module(), name)

    def _deferred(self, function: str) -> Callable[..., Any]:
        return lambda *given, **named: getattr(self._module(), function)(*given, **named)

    def _module(self) -> ModuleType:
        with self._lock:
            if sys.modules.get(self.__name__) is self:
                del sys.modules[self.__name__]
        return import_module(self.__name__)
