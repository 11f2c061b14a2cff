"""What surrounds a kernel's first call, when numba compiles it or loads it from its cache."""

import gc
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from adanb._utils.progress import announce
from adanb._utils.threads import stop_if_abandoned


class KernelCache(FunctionCache):
    """numba's cache, without its import of all that the compiler needs before each load."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        loaded = super().load_overload(sig, _LoadingContext(target_context))
        return loaded and loaded._replace(target_context=target_context)


def start_runtime() -> None:
    """Compile numba's memory manager, which is all that compiled code needs of the compiler."""
    rtsys.initialize(cpu_target.target_context)


@dataclass
class _LoadingContext:
    context: Any

    def __getattr__(self, name: str) -> Any:
        return getattr(self.context, name)

    def refresh(self) -> None:
        start_runtime()


def guarded(compile_kernel: Callable[[Any], Any]) -> Callable[..., Any]:
    """Wrap the method of a kernel that compiles or loads it."""

    def run(signature: Any) -> Any:
        # The lock comes first, so that Ctrl-C can end a wait for another thread's compilation.
        with (
            global_compiler_lock,
            _ctrl_c_held(),
            _collector_paused(),
            event.install_listener("numba:run_pass", _Compilations()),
        ):
            return compile_kernel(signature)

    return run


@contextmanager
def _collector_paused() -> Iterator[None]:
    """The garbage collector would take a tenth of the time to compile."""
    if was_enabled := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """LLVM calls back into Python, where a `KeyboardInterrupt` is lost or ends in a crash."""
    if not callable(handler := _interrupt_handler()):
        yield
        return
    signal.signal(signal.SIGINT, held := _HeldInterrupt(handler))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        held.deliver()


def _interrupt_handler() -> Any:
    """Python runs handlers in the main thread alone, so any other has none."""
    is_main = threading.current_thread() is threading.main_thread()
    return signal.getsignal(signal.SIGINT) if is_main else None


@dataclass
class _HeldInterrupt:
    handler: Callable[..., Any]
    arguments: tuple[Any, ...] = ()

    def __call__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def deliver(self) -> None:
        arguments, self.arguments = self.arguments, ()
        if arguments:
            self.handler(*arguments)


class _Compilations(event.Listener):
    """Says once why the first call is slow, and lets Ctrl-C through between passes."""

    is_announced = False

    def on_start(self, compilation: Any) -> None:
        if not _Compilations.is_announced:
            _Compilations.is_announced = True
            announce("adanb: compiling on first use; later runs skip this.")
        if isinstance(handler := _interrupt_handler(), _HeldInterrupt):
            handler.deliver()
        stop_if_abandoned()

    def on_end(self, compilation: Any) -> None:
        pass
