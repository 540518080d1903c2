"""Writing one file so that a failure loses nothing."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from tensorgraph.errors import Error, FileError
from tensorgraph.files.paths import PathLike, followed
from tensorgraph.proto.wire import Buffer


@contextmanager
def explained(action: str, path: PathLike) -> Iterator[None]:
    """Turn the system's errors into ours, as in "Cannot write out.pb: no space left"."""
    try:
        yield
    except (Error, BrokenPipeError):
        raise
    except OSError as error:
        raise FileError(f"Cannot {action} {path}: {error.strerror or error}.") from error


def temporary_sibling(path: Path) -> Path:
    """An unused name in the same folder, from which a rename to `path` is atomic."""
    return path.with_name(f".{path.name[:40]}.{os.urandom(6).hex()}.tmp")


def check_writable(path: Path) -> None:
    """Refuse a read-only file, which a rename would replace all the same."""
    if path.exists() and not path.is_symlink() and not os.access(path, os.W_OK):
        raise FileError(f"Cannot write {path}: it is read-only.")


@contextmanager
def replacing(path: PathLike, *, follow_link: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends without an error."""
    with explained("write", path):
        if os.path.exists(path) and not os.path.isfile(path):
            # A device or a pipe has no content to protect, and must not be renamed over.
            with open(path, "wb") as file:
                yield file
            return
        target = followed(path) if follow_link else Path(path)
        check_writable(target)
        temporary = temporary_sibling(target)
        try:
            with open(temporary, "xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists() and not target.is_symlink():
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
            temporary.replace(target)
        finally:
            with suppress(OSError):
                temporary.unlink()


def write_file(path: PathLike, chunks: Iterable[Buffer]) -> None:
    """Write the chunks to `path`, or leave it as it was."""
    with replacing(path) as file:
        file.writelines(chunks)


def write_standard_output(chunks: Iterable[Buffer], *, is_text: bool) -> None:
    """Write bytes, also where standard output takes only text, as in a notebook."""
    with explained("write", "standard output"):
        if hasattr(sys.stdout, "buffer"):
            sys.stdout.flush()
            sys.stdout.buffer.writelines(chunks)
        elif is_text:
            sys.stdout.write(b"".join(chunks).decode())
        else:
            raise FileError("Standard output takes only text here. Name a file, or use dumps.")
        sys.stdout.flush()
