"""Writing files so that a failure loses nothing, and keeping paths inside their folder."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from tensorgraph.errors import Error, FileError
from tensorgraph.proto.wire import Buffer

PathLike: TypeAlias = str | os.PathLike[str]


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


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends without an error."""
    with explained("write", path):
        if os.path.exists(path) and not os.path.isfile(path):
            # A device or a pipe has no content to protect, and must not be renamed over.
            with open(path, "wb") as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        if target.exists() and not os.access(target, os.W_OK):
            raise FileError(f"Cannot write {path}: it is read-only.")
        temporary = temporary_sibling(target)
        try:
            with open(temporary, "xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            with suppress(FileNotFoundError):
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


def inside(folder: PathLike, relative: str) -> Path:
    """The path that a file names, refused if it leaves `folder`, also by way of a link."""
    root = Path(os.path.realpath(folder))
    if "\0" in relative or not Path(os.path.realpath(root / relative)).is_relative_to(root):
        raise FileError(
            f"{relative!r} is outside {folder}. Only files inside that folder are used: "
            "move the file there, and name it by a relative path."
        )
    return Path(folder, relative)
