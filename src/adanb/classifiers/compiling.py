"""The decorator that turns a function over arrays into a cached numba kernel.

A kernel that Python calls returns numbers, in plain tuples, or one array. To hand back a named
tuple, or an array within a tuple, numba runs Python code, and crashes if Ctrl-C lands there.
"""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

from adanb.progress import announce

F = TypeVar("F", bound=Callable[..., Any])

# Within a kernel these fix an integer's type. To a type checker the result is an ordinary int.
int8 = cast(Callable[[Any], int], np.int8)
uint8 = cast(Callable[[Any], int], np.uint8)
int32 = cast(Callable[[Any], int], np.int32)
int64 = cast(Callable[[Any], int], np.int64)


def kernel(function: F, **options: Any) -> F:
    """Compile `function` on first use. It releases the GIL, so plain threads can share it."""
    # numba checks only a kernel's own file for changes, not the files of kernels that it calls.
    function.__qualname__ += _fingerprint()
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    try:
        return cast(F, numba.njit(function, cache=True, **options))
    except RuntimeError:  # Neither the install nor the user's cache folder can be written.
        return cast(F, numba.njit(function, **options))


def lean_kernel(function: F) -> F:
    """A kernel that neither makes nor returns an array, so it can skip counting references.

    Other kernels inline it: a call would copy every field of every array in its arguments.
    """
    return kernel(function, _nrt=False, forceinline=True)


def summing_kernel(function: F) -> F:
    """A `lean_kernel` whose sums may be reordered, which lets them use vector instructions."""
    return kernel(function, _nrt=False, forceinline=True, fastmath={"reassoc", "nsz"})


def glue(function: F) -> F:
    """A function that kernels may call, but that runs as plain Python when Python calls it."""
    return cast(F, register_jitable(error_model="numpy")(function))


@cache
def _fingerprint() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return f"_{zlib.crc32(b''.join(text for text in sources if b'kernel' in text)):08x}"


class _CompilationNotice(event.Listener):
    """Says once why the first call is slow."""

    shown = False

    def on_start(self, compilation: Any) -> None:
        if not self.shown and compilation.data["dispatcher"].__module__.startswith("adanb."):
            self.shown = True
            announce("adanb: compiling on first use; later runs skip this.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
