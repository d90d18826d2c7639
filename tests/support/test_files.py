import os
import stat

import pytest

from bann_desktop.support.errors import UserError
from bann_desktop.support.files import check_destination, open_for_reading, replacing, write_text

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and permission bits")


def test_an_interrupted_write_leaves_only_the_old_file(tmp_path):
    path = tmp_path / "kept.txt"
    write_text(path, "old")

    def write_half():
        with replacing(path) as temporary:
            temporary.write_text("ne")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept.txt", "old")]


@posix_only
def test_saving_keeps_a_link_and_the_files_permissions(tmp_path):
    real, link = tmp_path / "real.txt", tmp_path / "link.txt"
    real.touch(0o600)
    link.symlink_to(real)
    write_text(link, "new")
    assert (link.is_symlink(), real.read_text(), stat.S_IMODE(real.stat().st_mode)) == (True, "new", 0o600)


@pytest.mark.parametrize(
    ("name", "message"),
    [("gone/out.txt", "folder does not exist"), (".", "not an ordinary file"), ("x" * 300, "could not be saved")],
    ids=["no folder", "a folder", "long name"],
)
def test_a_bad_destination_is_named_before_any_work(tmp_path, name, message):
    with pytest.raises(UserError, match=message):
        check_destination(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_source_is_recognised_by_another_path(tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "data.csv").touch()
    with pytest.raises(UserError, match="made from"):
        check_destination(tmp_path / "folder" / ".." / "data.csv", None, tmp_path / "data.csv")


@pytest.mark.parametrize(("name", "message"), [("gone.csv", "no file called"), (".", "not an ordinary file")])
def test_what_cannot_be_read_is_named(tmp_path, name, message):
    with pytest.raises(UserError, match=message):
        open_for_reading(tmp_path / name)
