"""Fetching a public data set as a CSV table, from UCI or from the mirror in `ADANB_MIRROR`."""

import gzip
import hashlib
import os
import sys
import time
import zipfile
import zlib
from collections.abc import Callable
from io import BytesIO
from pathlib import Path

import ncompress

from adanb._utils.errors import InputError
from adanb._utils.files import replacing
from adanb.io.sources import ARCHIVES, BUNDLED, UCI, Archive

_PAUSES = (0.0, 0.5, 1.5)  # seconds before each attempt
_TIMEOUTS = (3, 30)  # seconds to connect, and to wait for the next bytes
_UNPACK: dict[str, Callable[[bytes], bytes]] = {".gz": gzip.decompress, ".Z": ncompress.decompress}


class _FetchError(Exception):
    def __init__(self, reason: str, may_pass: bool = True) -> None:
        super().__init__(reason)
        self.may_pass = may_pass


def download(name: str, path: Path) -> None:
    """Write the named table to `path`, unless it is already there and intact."""
    if path.is_file() and (name in BUNDLED or _checksum(path) == ARCHIVES[name].table_checksum):
        return
    table = _bundled_table(name) if name in BUNDLED else _fetch_table(ARCHIVES[name])
    with replacing(path) as scratch:
        scratch.write_bytes(table)
    print(f"Wrote {path}")


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _bundled_table(name: str) -> bytes:
    from sklearn import datasets

    bundle = getattr(datasets, f"load_{name}")(as_frame=True)
    table = bundle.data.assign(**{"class": bundle.target_names[bundle.target]})
    return table.to_csv(index=False, lineterminator="\n").encode()


def _fetch_table(archive: Archive) -> bytes:
    base = os.environ.get("ADANB_MIRROR") or f"{UCI}/{archive.number}"
    place = f"{base.rstrip('/')}/{archive.name}"
    for pause in _PAUSES:
        time.sleep(pause)
        try:
            return _as_table(archive, _read(place))
        except _FetchError as error:
            failure = error
            if not (error.may_pass and _is_url(place)):
                break
    raise InputError(
        f"Cannot get {place}: {failure}. Set ADANB_MIRROR to a folder or base URL that holds "
        f"{archive.name}, or run `make demo`, which needs no download."
    )


def _is_url(place: str) -> bool:
    return place.startswith(("http://", "https://"))


def _read(place: str) -> BytesIO:
    import pooch  # late, since most runs have nothing to fetch
    import requests

    try:
        if not _is_url(place):
            return BytesIO(Path(place).expanduser().read_bytes())
        body = BytesIO()
        pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=_TIMEOUTS)(place, body, None)
        return body
    except requests.HTTPError as error:
        status = getattr(error.response, "status_code", 0)
        raise _FetchError(f"the server answered {status}", status >= 500 or status == 429) from None
    except requests.exceptions.ChunkedEncodingError:
        raise _FetchError("the transfer was cut off") from None
    except requests.exceptions.SSLError:
        raise _FetchError("no secure connection could be made", may_pass=False) from None
    except requests.RequestException:
        raise _FetchError("no connection, or no answer in time") from None
    except OSError as error:
        raise _FetchError(str(error.strerror).lower()) from None


def _as_table(archive: Archive, packed: BytesIO) -> bytes:
    parts = [",".join(archive.columns).encode()]
    for member, checksum in archive.members.items():
        try:
            rows = _UNPACK.get(Path(member).suffix, bytes)(zipfile.ZipFile(packed).read(member))
        except (EOFError, KeyError, OSError, ValueError, zipfile.BadZipFile, zlib.error):
            raise _FetchError(f"it is not a zip file with an intact {member}") from None
        if hashlib.sha256(rows).hexdigest() != checksum:
            raise _FetchError(f"{member} has the wrong checksum")
        parts.append(archive.tidy(rows).rstrip())
    return b"\n".join([*parts, b""])
