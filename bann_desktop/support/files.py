"""Opening and writing files, with plain messages. A failed or killed write leaves the old file whole."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from bann_desktop.support.errors import UserError

UNFINISHED = ".saving"  # The suffix of a file that is being written. Its name begins with a dot and its destination's.

Stamp = tuple[int, int, int]


def stamp_of(path: Path) -> Stamp | None:
    """Something that changes whenever the file is written or replaced; None if it is not there."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def open_for_reading(path: Path) -> BinaryIO:
    try:
        if path.exists() and not path.is_file():
            raise UserError(f'"{path}" is not an ordinary file.')
        return path.open("rb")
    except FileNotFoundError:
        raise UserError(f'There is no file called "{path}".') from None
    except PermissionError:
        raise UserError(
            f'"{path.name}" could not be opened: another program such as Excel has it locked, or you may not read it.'
        ) from None
    except OSError as error:
        raise UserError(f'"{path.name}" could not be opened: {error.strerror}.') from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path to write to, which takes the place of `path` only if the block ends well."""
    with _beside(path) as (temporary, destination):
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        with suppress(OSError):  # There may be no old file, or no permissions on this kind of drive.
            shutil.copymode(destination, temporary)
        temporary.replace(destination)


def check_destination(path: Path, *sources: Path | None) -> None:
    """Fail now, and not after long work, if `path` cannot be written."""
    with _beside(path):
        refuse_to_overwrite(path, *sources)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode("utf-8"))


def refuse_to_overwrite(path: Path, *sources: Path | bytes | None) -> None:
    """Output never takes the place of what it was made from, which is given as a path or as content."""
    if any(source is not None and _same_file(path, source) for source in sources):
        raise UserError(f'"{path.name}" is a file that this was made from. Choose another name, so that it is kept.')


@contextmanager
def _beside(path: Path) -> Iterator[tuple[Path, Path]]:
    """An empty file that lasts as long as the block, and the file that `path` leads to, in the same folder."""
    destination = Path(os.path.realpath(path))  # Write through a link, not over it.
    temporary = destination.parent / f".{destination.stem[:32]}.{secrets.token_hex(6)}{UNFINISHED}"
    try:
        if destination.exists() and not destination.is_file():
            raise UserError(f'"{path.name}" could not be saved: it is not an ordinary file. Choose another name.')
        if destination.exists() and not os.access(destination, os.W_OK):
            raise PermissionError(errno.EACCES, "read-only")
        temporary.touch(exist_ok=False)
        yield temporary, destination
    except OSError as error:
        raise UserError(f'"{path.name}" could not be saved: {_cause(error)}') from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _same_file(one: Path, other: Path | bytes) -> bool:
    try:
        if isinstance(other, bytes):
            return one.is_file() and one.stat().st_size == len(other) and one.read_bytes() == other
        return one.samefile(other)
    except OSError:  # Usually, one of them does not exist.
        return False


def _cause(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return "the disk is full. Free some space, or choose another place."
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return "its folder does not exist."
    if isinstance(error, PermissionError) or error.errno == errno.EROFS:
        return "it is open in another program such as Excel, or it or its folder is read-only."
    return f"{error.strerror or error}."
