"""Validating output paths, and writing files atomically so that a failure leaves the old file intact."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from knnviz.errors import InputError

type PathLike = str | os.PathLike[str]


def check_output_path(path: PathLike, extensions: Collection[str]) -> str:
    """Validate that `path` is writable and has one of `extensions`. Return its extension, such as "png"."""
    file = Path(path).expanduser()
    extension = file.suffix.lower().removeprefix(".")
    if extension not in extensions:
        reason = f"the name must end in one of .{', .'.join(extensions)}"
    elif not file.parent.is_dir():
        reason = f"the directory {str(file.parent)!r} does not exist"
    elif file.is_dir():
        reason = "it is a directory"
    elif file.exists() and not file.is_file():  # `write_atomically` would delete a named pipe or a device
        reason = "it is not a regular file"
    elif not os.access(file.parent, os.W_OK) or (file.exists() and not os.access(file, os.W_OK)):
        reason = "permission denied"
    else:
        return extension
    raise InputError(f"cannot write {str(path)!r}: {reason}", parameter="path")


@contextmanager
def write_atomically(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path to write to. It replaces `path` only if the block raises no exception."""
    file = Path(path).expanduser().resolve()
    # In the same directory, because a rename is atomic only within one file system.
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".knnviz-") as directory:
        temporary_path = Path(directory, f"output{Path(path).suffix}")
        yield temporary_path
        if file.exists():
            shutil.copymode(file, temporary_path)
        temporary_path.replace(file)
