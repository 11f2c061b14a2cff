"""Importing adanb and its libraries once for each `dvc repro`, and not once for each stage.

On a small table those imports are most of a stage's time. So the first stage leaves a process
that has made them, and each later script runs in a fork of it, much as under `multiprocessing`'s
fork server. It serves one run of DVC, and ends with it.
"""

import gc
import json
import os
import runpy
import signal
import socket
import struct
import sys
import zlib
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from adanb._utils.files import SOURCE_FILES
from adanb.project.startup import cut_overheads

_PRELOADED = [
    "project.checks",
    "project.hybrid_training",
    "project.preparing",
    "learning.metrics.curves",
]
_SWITCH = "ADANB_FORK_SERVER"
_OUTPUTS = [1, 2]
_STARTED = b"."
_POLL_SECONDS = 0.1
_IDLE_SECONDS = 30  # in case DVC is a library in a program that lives on


def delegate_stage() -> None:
    """Run this script in a fork and exit as it did, or else return for it to run here."""
    is_plain_stage = "DVC_STAGE" in os.environ and sys.orig_argv[1:] == sys.argv
    # On other systems, those libraries are not safe to fork.
    if not is_plain_stage or sys.platform != "linux" or os.environ.get(_SWITCH) == "0":
        return
    address = _address()
    with socket.socket(socket.AF_UNIX) as server:
        if _request(server, address):
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # the fork answers Ctrl-C
            status = int(server.recv(16) or -signal.SIGKILL)
            sys.exit(status if status >= 0 else f"Error: {signal.strsignal(-status)}.")
    with suppress(OSError):  # as when a sandbox allows no socket
        _start_server(address)


def _address() -> str:
    """Name a socket for this run of DVC. Another Python, environment or source gets another."""
    environment = sorted((os.environ | {"DVC_STAGE": ""}).items())
    edited = [file.stat().st_mtime_ns for file in Path(__file__).parents[1].rglob(SOURCE_FILES)]
    container = Path("/proc/self/ns/pid").resolve().name  # two may share a network, and so sockets
    run = [container, Path.cwd(), sys.executable, sys.path, environment, edited]
    key = zlib.crc32(ascii(run).encode())
    # An abstract name: a file would outlive DVC for a moment, and fail a copy of the project.
    return f"\0adanb-{os.getppid()}-{key:08x}"


def _is_same_user(connection: socket.socket) -> bool:
    """An abstract socket has no permissions, so each end checks the other."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return struct.unpack("iII", credentials)[1] == os.geteuid()


def _request(server: socket.socket, address: str) -> bool:
    """Return whether a fork has taken the script."""
    try:
        server.connect(address)
        if not _is_same_user(server):
            return False
        message = json.dumps([sys.argv, os.environ["DVC_STAGE"]])
        socket.send_fds(server, [message.encode()], _OUTPUTS)
        return server.recv(1) == _STARTED
    except OSError:
        return False
    except KeyboardInterrupt:
        sys.exit(130)


def _start_server(address: str) -> None:
    dvc = Path("/proc", str(os.getppid()))
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        if os.fork() == 0:
            _serve(listener, dvc)


def _serve(listener: socket.socket, dvc: Path) -> NoReturn:
    """Any failure here ends the server, and the stages then run as they would without it."""
    try:
        on_ctrl_c = signal.signal(signal.SIGINT, signal.SIG_IGN)
        _redirect([os.open(os.devnull, os.O_WRONLY) for _ in _OUTPUTS])
        from multiprocessing import connection, get_context  # late, as each stage imports this file

        cut_overheads()
        for name in _PRELOADED:
            import_module(f"adanb.{name}")
        import_module("adanb.learning.jit.first_use").start_runtime()
        gc.freeze()  # or each fork would copy the memory that its collector visits
        while stage := _next_stage(listener, dvc):
            with stage:
                message, outputs, *_ = socket.recv_fds(stage, 1 << 16, len(_OUTPUTS))
                request = stage, message, outputs, on_ctrl_c
                fork = get_context("fork").Process(target=_run, args=request)
                fork.start()
                for output in outputs:
                    os.close(output)
                if fork.sentinel not in connection.wait([fork.sentinel, stage]):
                    fork.kill()  # as the stage's own process was
                fork.join()
                stage.sendall(str(fork.exitcode).encode())
    finally:
        os._exit(0)


def _next_stage(listener: socket.socket, dvc: Path) -> socket.socket | None:
    """Return a stage's connection, or None once DVC has ended or been idle for long."""
    listener.settimeout(_POLL_SECONDS)
    for _ in range(round(_IDLE_SECONDS / _POLL_SECONDS)):
        if not dvc.exists():
            break
        with suppress(TimeoutError):
            if _is_same_user(stage := listener.accept()[0]):
                return stage
            stage.close()
    return None


def _run(stage: socket.socket, message: bytes, outputs: list[int], on_ctrl_c: Any) -> None:
    sys.argv, os.environ["DVC_STAGE"] = json.loads(message)
    os.environ[_SWITCH] = "0"
    import_module("numpy.random").seed()  # or every fork would draw the same numbers
    signal.signal(signal.SIGINT, on_ctrl_c)
    stage.sendall(_STARTED)
    _redirect(outputs)
    runpy.run_path(sys.argv[0], run_name="__main__")


def _redirect(files: list[int]) -> None:
    for file, output in zip(files, _OUTPUTS, strict=True):
        os.dup2(file, output)
        os.close(file)
