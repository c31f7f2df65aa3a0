"""Writing a file so that it appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from drivers.errors import InputError


def claim(path: Path, *, replace: bool = False) -> None:
    """Refuse now, before any long work, a place where the file could not go."""
    if os.path.lexists(path) and not (replace and path.is_file()):
        raise InputError(f"{path}: exists already; give the name of a new file")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InputError(f"{path}: its folder is missing or cannot be written to")


@contextmanager
def written(path: Path, *, replace: bool = False) -> Iterator[Path]:
    """Yields a path to write to. That file takes the name once it is safely on disk."""
    claim(path, replace=replace)
    target = path.resolve()  # a link stays a link
    try:
        with TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
            yield (partial := Path(scratch, path.name))
            with partial.open("rb") as file:
                os.fsync(file.fileno())
            if not replace:
                target.touch(0o600, exist_ok=False)  # the name may have been taken meanwhile
            partial.replace(target)
    except OSError as error:
        raise InputError(f"{path}: not written: {error.strerror}") from error
