import gzip
import hashlib
import socket
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO

import ncompress
import pandas as pd
import pytest

from adanb import InputError
from adanb.io import download as module
from adanb.io.download import download
from adanb.io.sources import ARCHIVES, Archive

TABLE = b"x,y\n1,a\n2,b\n"


def sha256(contents):
    return hashlib.sha256(contents).hexdigest()


def archive(first=b"1,a\n"):
    packed = BytesIO()
    with zipfile.ZipFile(packed, "w") as file:
        file.writestr("first.gz", gzip.compress(first))
        file.writestr("second.Z", ncompress.compress(b"2,b\n\n"))
        file.writestr("Index", "not needed")
    return packed.getvalue()


@pytest.fixture(autouse=True)
def toy_source(monkeypatch, tmp_path):
    members = {"first.gz": sha256(b"1,a\n"), "second.Z": sha256(b"2,b\n\n")}
    monkeypatch.setitem(ARCHIVES, "toy", Archive(0, "to+y.zip", members, ["x", "y"], sha256(TABLE)))
    monkeypatch.setattr(module, "_PAUSES", (0, 0, 0))
    monkeypatch.setenv("ADANB_MIRROR", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "downloads" / "toy.csv"


@pytest.fixture
def answers(monkeypatch):
    """What a loopback mirror answers, in turn: status, body, and bytes promised but not sent."""
    queue = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, withheld = queue.pop(0) if self.path == "/to+y.zip" else (404, b"", 0)
            if status is None:
                return time.sleep(0.5)
            self.send_response(status)
            self.send_header("Content-Length", len(body) + withheld)
            self.end_headers()
            return self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("ADANB_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        yield queue
        server.shutdown()


def test_an_intact_table_is_not_fetched_again_but_a_damaged_one_is(answers, path):
    answers += [(200, archive(), 0)] * 2
    download("toy", path)
    download("toy", path)
    assert len(answers) == 1
    path.write_bytes(TABLE[:-2])
    download("toy", path)
    assert path.read_bytes() == TABLE


def test_passing_faults_are_retried(answers, path):
    answers += [(503, b"", 0), (200, archive()[:50], 100), (200, archive(), 0)]
    download("toy", path)
    assert path.read_bytes() == TABLE


@pytest.mark.parametrize(
    ("answer", "attempts", "message"),
    [
        ((404, b"", 0), 1, "answered 404"),
        ((200, archive()[:50], 100), 3, "cut off"),
        ((200, b"<html>Sign in</html>", 0), 3, "not a zip file"),
        ((200, archive(b"9,z\n"), 0), 3, "first.gz has the wrong checksum"),
    ],
    ids=["404", "cut off", "a web page", "other rows"],
)
def test_a_failed_download_says_why_and_leaves_no_file(answers, path, answer, attempts, message):
    answers += [answer] * attempts
    with pytest.raises(InputError, match=message):
        download("toy", path)
    assert not answers
    assert not list(path.parent.glob("*"))


def test_a_silent_server_times_out(answers, path, monkeypatch):
    monkeypatch.setattr(module, "_TIMEOUTS", 0.05)
    answers += [(None, b"", 0)] * 3
    with pytest.raises(InputError, match="no answer in time"):
        download("toy", path)


def test_no_network_names_both_ways_on(path, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ADANB_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(InputError, match=r"no connection.*ADANB_MIRROR.*make demo"):
            download("toy", path)


def test_a_folder_is_a_mirror(path, tmp_path):
    with pytest.raises(InputError, match=r"to\+y.zip: no such file"):
        download("toy", path)
    (tmp_path / "to+y.zip").write_bytes(archive())
    download("toy", path)
    assert path.read_bytes() == TABLE


@pytest.mark.parametrize(
    ("name", "target", "rows", "classes"),
    [
        ("adult", "income", 48_842, 2),
        ("covertype", "cover_type", 581_012, 7),
        ("dota2", "winner", 102_944, 2),
        ("isolet", "letter", 7_797, 26),
    ],
)
def test_the_papers_data_sets_arrive_whole(
    name, target, rows, classes, real_data, path, monkeypatch
):
    monkeypatch.setenv("ADANB_MIRROR", str(real_data / "uci"))
    download(name, path)
    labels = pd.read_csv(path, usecols=[target], dtype=str)[target]
    assert (len(labels), labels.nunique()) == (rows, classes)
    assert sha256(path.read_bytes()) == ARCHIVES[name].table_checksum
