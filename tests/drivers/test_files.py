import errno

import pytest

from drivers.errors import InputError
from drivers.files import written


def fill_the_disk(path):
    with written(path, replace=True) as partial:
        partial.write_text("ha")
        raise OSError(errno.ENOSPC, "No space left on device")


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "a.json").write_text("old")
    with pytest.raises(InputError, match=r"a\.json: not written: No space"):
        fill_the_disk(path)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def test_a_link_stays_a_link(tmp_path):
    (target := tmp_path / "a.json").write_text("old")
    (link := tmp_path / "link.json").symlink_to(target)
    with written(link, replace=True) as partial:
        partial.write_text("new")
    assert (link.is_symlink(), target.read_text()) == (True, "new")
