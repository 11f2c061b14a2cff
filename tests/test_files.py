import stat

import pytest

from adanb._utils.errors import InputError
from adanb._utils.files import first_line, guard_output, replacing, write_text


def is_own(path):
    return first_line(path) == "mine"


@pytest.mark.parametrize("contents", [None, b"", b"mine\nrest", b"\xef\xbb\xbfmine\r\nrest"])
def test_a_new_or_empty_file_or_an_earlier_output_may_be_written(tmp_path, contents):
    if contents is not None:
        (tmp_path / "out").write_bytes(contents)
    assert guard_output(tmp_path / "out", is_own) is None


@pytest.mark.parametrize("contents", [b"theirs\n", b"\xff\xfe\x00binary"])
def test_any_other_file_needs_force(tmp_path, contents):
    (tmp_path / "out").write_bytes(contents)
    with pytest.raises(InputError, match="--force"):
        guard_output(tmp_path / "out", is_own)
    guard_output(tmp_path / "out", is_own, force=True)


def test_force_allows_neither_an_input_nor_a_folder(tmp_path):
    (tmp_path / "in").write_text("mine")
    (tmp_path / "link").symlink_to("in")
    with pytest.raises(InputError, match="is an input file"):
        guard_output(tmp_path / "link", is_own, force=True, inputs=[None, tmp_path / "in"])
    with pytest.raises(InputError, match="is not a file"):
        guard_output(tmp_path, is_own, force=True)


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_rewrite_follows_a_link_and_keeps_the_permissions(tmp_path, mode):
    file, link = tmp_path / "file", tmp_path / "link"
    file.write_text("old")
    file.chmod(mode)
    link.symlink_to(file)
    write_text(link, "new")
    assert link.is_symlink()
    assert file.read_text() == "new"
    assert stat.S_IMODE(file.stat().st_mode) == mode


def test_a_failed_write_leaves_only_the_old_file(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(tmp_path / "file") as scratch:
        scratch.write_text(str(1 / 0))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
