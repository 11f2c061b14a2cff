"""A file's content, decompressed and decoded."""

import bz2
import gzip
import io
import lzma
import shutil
import zipfile
import zlib
from pathlib import Path, PurePath
from typing import Any

import chardet
import ncompress
import pyarrow as pa

from adanb._utils.errors import InputError
from adanb.io.limits import check_limit

_OPENERS: dict[str, Any] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda file: pa.CompressedInputStream(file, "zstd"),
}
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.error)
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# One for each script: given two Latin code pages, chardet takes `£` for `Ł`.
_CODE_PAGES = ["cp1252", "cp1251", "cp932", "cp949", "gb18030"]


class _LimitedBuffer(io.BytesIO):
    def write(self, data: Any) -> int:
        check_limit("bytes unpacked", self.tell() + len(data))
        return super().write(data)


def unpack(path: Path) -> tuple[bytes, str]:
    """Return the content of a plain or compressed file, and the suffix that names its format."""
    if not path.is_file():
        raise InputError("it is a folder, not a file." if path.is_dir() else "no such file.")
    check_limit("bytes unpacked", path.stat().st_size)
    name, suffix, content = path.stem, path.suffix.lower(), _LimitedBuffer()
    try:
        with path.open("rb") as file:
            if suffix == ".zip":
                archive = checked_archive(file)
                name = _only_member(archive)
                shutil.copyfileobj(archive.open(name), content)
            elif suffix == ".z":
                ncompress.decompress(file, content)
            elif suffix in _OPENERS:
                shutil.copyfileobj(_OPENERS[suffix](file), content)
            else:
                return file.read(), suffix
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"cannot open or unpack it ({error}).") from None
    return content.getvalue(), PurePath(name).suffix.lower()


def checked_archive(file: Any) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(file)
    check_limit("bytes unpacked", sum(member.file_size for member in archive.infolist()))
    return archive


def _only_member(archive: zipfile.ZipFile) -> str:
    # macOS adds hidden files to the archives that it makes.
    names = [name for name in archive.namelist() if name.rpartition("/")[2][:1] not in ("", ".")]
    if len(names) != 1:
        raise InputError(f"it holds {len(names)} files: unpack it and give the table's own file.")
    return names[0]


def to_utf8(content: bytes, encoding: str | None, code_page: str | None) -> tuple[bytes, str]:
    """Return the text in UTF-8, and the name of the encoding that it had.

    With no `encoding`, it is taken to be Unicode or `code_page`.
    """
    if encoding in (None, "ascii") and content.isascii() and b"\0" not in content:
        return content, "ascii"  # spares loading chardet's language models
    pages = [code_page] if code_page else _CODE_PAGES
    encoding = encoding or chardet.detect(
        content,
        max_bytes=len(content) + 1,
        include_encodings=_UNICODE + pages,
        no_match_encoding=pages[0],
    ).get("encoding")
    if encoding is None:
        raise InputError("it is not text. Workbooks end in .xlsx, and Parquet files in .parquet.")
    try:  # files that were joined have a byte order mark each
        return content.decode(encoding).replace("\ufeff", "").encode(), encoding
    except (UnicodeError, LookupError):
        raise InputError(f"it is not {encoding} text: set `encoding`.") from None
