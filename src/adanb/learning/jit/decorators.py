"""The decorator that turns a function over arrays into a cached numba kernel.

A kernel that Python calls returns numbers, in plain tuples, or one array. To hand back a named
tuple, or an array within a tuple, numba runs Python code, and crashes if Ctrl-C lands there.
"""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import is_jitted

from adanb._utils.files import SOURCE_FILES
from adanb.learning.jit.first_use import KernelCache, guarded
from adanb.learning.jit.inner import register_inner

F = TypeVar("F", bound=Callable[..., Any])

# Within a kernel these fix an integer's type. To a type checker the result is an ordinary int.
int8 = cast(Callable[[Any], int], np.int8)
uint8 = cast(Callable[[Any], int], np.uint8)
int32 = cast(Callable[[Any], int], np.int32)
int64 = cast(Callable[[Any], int], np.int64)

# Inlined, since a call would copy every field of every array in its arguments.
_LEAN = {"_nrt": False, "forceinline": True}
_SUMMING = {"fastmath": {"reassoc", "nsz"}}


def kernel(function: F, **options: Any) -> F:
    """Compile `function` on first use. It releases the GIL, so plain threads can share it."""
    # numba checks only a kernel's own file for changes, not the files of kernels that it calls.
    function.__qualname__ += _fingerprint(Path(function.__code__.co_filename).parent)
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    dispatcher = numba.njit(function, **options)
    if is_jitted(dispatcher):
        with suppress(RuntimeError):  # if neither the install nor a cache folder can be written
            dispatcher._cache = KernelCache(function)  # type: ignore[attr-defined]
        dispatcher.compile = guarded(dispatcher.compile)  # type: ignore[method-assign]
    return cast(F, dispatcher)


def lean_kernel(function: F) -> F:
    """A kernel that neither makes nor returns an array, so it can skip counting references."""
    return kernel(function, **_LEAN)


def summing_kernel(function: F) -> F:
    """A `lean_kernel` whose sums may be reordered, which lets them use vector instructions."""
    return kernel(function, **_LEAN, **_SUMMING)


def jitable(function: F, **options: Any) -> F:
    """A function that is compiled into the kernels that call it, and is plain Python otherwise.

    That takes less time to compile than a kernel, which needs machine code of its own. Kernels
    must give it all its arguments, by position.
    """
    register_inner(function, {"error_model": "numpy", **options})
    return function


def inlined(function: F) -> F:
    """`jitable` that is lean, as a `lean_kernel` is."""
    return jitable(function, **_LEAN)


def inlined_sum(function: F) -> F:
    """`jitable` whose sums may be reordered, as a `summing_kernel`'s."""
    return jitable(function, **_LEAN, **_SUMMING)


@cache
def _fingerprint(folder: Path) -> str:
    """Hash the kernels in one of adanb's folders. A kernel calls none from another folder."""
    callers = [file for file in folder.glob(SOURCE_FILES) if b"learning.jit" in file.read_bytes()]
    sources = map(Path.read_bytes, sorted([*Path(__file__).parent.glob(SOURCE_FILES), *callers]))
    return f"_{zlib.crc32(b''.join(sources)):08x}"
