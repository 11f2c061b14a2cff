"""A stage that runs in a fork must not be told from one that has a process of its own."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import adanb
from adanb.project import fork_server

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the server")

STAGE = """
import os, sys, time
from adanb.project.stage import run

def main(action):
    print(os.getpid(), "sklearn" in sys.modules, os.environ["DVC_STAGE"], flush=True)
    if action == "fail":
        raise OSError("no luck")
    if action == "crash":
        os.kill(os.getpid(), 9)
    if action == "edit":
        os.utime(sys.modules["adanb"].__file__)
    if action == "draw":
        import numpy
        print(numpy.random.random(), file=sys.stderr)
    if action == "wait":
        time.sleep(60)

run(main)
"""
# It stands in for DVC, and prints each stage's process and then its exit status.
DVC = """
import os, signal, subprocess, sys
for action in sys.argv[1:]:
    stage = subprocess.Popen(
        [sys.executable, "stage.py", action], env=os.environ | {"DVC_STAGE": action}
    )
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    print(stage.pid, file=sys.stderr, flush=True)
    print(stage.wait(), flush=True)
    signal.signal(signal.SIGINT, handler)
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("stage.py").write_text(STAGE)


@contextmanager
def repro(*actions):
    with subprocess.Popen(
        [sys.executable, "-c", DVC, *actions],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as dvc:
        yield dvc


def outcomes(*actions):
    """Return whether each stage found the libraries imported, its name and its status."""
    with repro(*actions) as dvc:
        printed, errors = dvc.communicate(timeout=60)
    words = printed.split()
    return list(zip(words[1::4], words[2::4], words[3::4], strict=True)), errors


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_forks_report_as_stages_do_and_leave_no_file():
    found, errors = outcomes("first", "fail", "crash", "last")
    assert found == [
        ("False", "first", "0"),
        ("True", "fail", "1"),
        ("True", "crash", "1"),
        ("True", "last", "0"),
    ]
    assert "Error: no luck" in errors and "Error: Killed" in errors
    assert list(Path().iterdir()) == [Path("stage.py")]


def test_the_server_ends_with_dvc():
    with repro("first", "wait") as dvc:
        stage = int([dvc.stderr.readline() for _ in range(2)][-1])
        assert f"@adanb-{dvc.pid}-" in Path("/proc/net/unix").read_text()
        os.kill(stage, signal.SIGKILL)
        dvc.communicate(timeout=60)
    until(lambda: f"@adanb-{dvc.pid}-" not in Path("/proc/net/unix").read_text())


def test_neither_end_deals_with_another_user(monkeypatch):
    address = f"\0adanb-test-{os.getpid()}"
    monkeypatch.setattr(fork_server, "_IDLE_SECONDS", 0.2)
    with socket.socket(socket.AF_UNIX) as listener, socket.socket(socket.AF_UNIX) as stage:
        listener.bind(address)
        listener.listen()
        monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
        assert not fork_server._request(stage, address)
        assert fork_server._next_stage(listener, Path()) is None
        assert stage.recv(1) == b""


def test_an_edit_during_a_run_is_not_served_from_memory():
    shutil.copytree(Path(adanb.__file__).parent, "adanb")
    found, _ = outcomes("first", "edit", "last")
    assert [is_preloaded for is_preloaded, _, _ in found] == ["False", "True", "False"]


def test_each_fork_draws_random_numbers_of_its_own():
    _, errors = outcomes("first", "draw", "draw")
    assert len({word for word in errors.split() if "." in word}) == 2


def test_an_editors_lock_file_in_the_package_is_not_read():
    shutil.copytree(Path(adanb.__file__).parent, "adanb")
    Path("adanb/learning/boosting/.#trees.py").symlink_to("nowhere")
    assert outcomes("first", "last")[0] == [("False", "first", "0"), ("True", "last", "0")]


@pytest.mark.parametrize("cause", ["switched off", "sockets are refused"])
def test_stages_run_without_a_server(monkeypatch, cause):
    if cause == "switched off":
        monkeypatch.setenv("ADANB_FORK_SERVER", "0")
    else:
        refusal = "import socket\nsocket.socket.bind = lambda *_: open('/')\n"
        Path("stage.py").write_text(refusal + STAGE)
    assert outcomes("first", "last")[0] == [("False", "first", "0"), ("False", "last", "0")]


@pytest.mark.parametrize("how", ["Ctrl-C", "kill"])
def test_stopping_a_stage_stops_its_fork(how):
    with repro("first", "wait") as dvc:
        fork = int([dvc.stdout.readline() for _ in range(3)][-1].split()[0])
        stage = int([dvc.stderr.readline() for _ in range(2)][-1])
        assert fork != stage
        if how == "Ctrl-C":
            os.killpg(dvc.pid, signal.SIGINT)
        else:
            os.kill(stage, signal.SIGKILL)
        assert int(dvc.stdout.readline()) == (130 if how == "Ctrl-C" else -signal.SIGKILL)
        until(lambda: not Path(f"/proc/{fork}").exists())
        assert dvc.stderr.read() == ""
