"""The file that holds large tensors beside a YAML or GraphML file, and references into it.

A reference is `FILE#KEY`, where the key is a digest of the bytes. So a diff of the main file shows
which tensors changed and no others, equal tensors are stored once, and weights that belong to
another graph cannot be taken for the right ones.
"""

from __future__ import annotations

import hashlib
import os
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from tensorgraph.errors import Error, FileError, FormatError, listed
from tensorgraph.files import PathLike, explained, followed, inside
from tensorgraph.formats.decoding import HEAD_BYTES, as_utf8, decompressed, is_plain_text, read_file
from tensorgraph.formats.limits import check_message_size
from tensorgraph.formats.wrong_files import LFS_POINTER
from tensorgraph.proto.wire import Buffer

VERSION = 1
MAGIC = b"tensorgraph weights "
LARGE_BYTES = 1024

_FIRST_LINE = re.compile(MAGIC + rb"(\d{1,9})\n")
_SURROGATE = re.compile(r"[\ud800-\udfff]")  # Bytes of a file's name that are not UTF-8.
_KEY_BYTES = 12
_RECORD = struct.Struct(f"<{_KEY_BYTES}sQ")
_ADVICE = "Put the file that was saved with the graph beside it, or save the graph again."


def weights_path(path: PathLike) -> Path:
    """Where the weights of a YAML or GraphML file go."""
    return Path(path).with_name(f"{Path(path).name}.weights")


def main_path(path: Path) -> Path:
    """Where the pair is: at the end of a link, unless the weights are beside the link."""
    return path if os.path.lexists(weights_path(path)) else followed(path)


def free_weights_path(main: Path) -> Path:
    """`weights_path`, or a numbered one if a renamed or copied graph file still needs that."""
    path, numbers = weights_path(main), count(2)
    while path.is_file() and _is_needed(path, main):
        path = weights_path(f"{main}.{next(numbers)}")
    return path


def _is_needed(weights: Path, main: Path) -> bool:
    """Whether a file beside `main` refers to these weights."""
    # Each format escapes other characters in its own way, so only the plain end is compared.
    *escaped, plain = re.split(rb"[^\w.-]", os.fsencode(weights.name))
    reference = re.compile(re.escape(plain + b"#") + (b"" if escaped else _whole_name(plain)))
    for other in main.parent.iterdir():
        with suppress(Error, OSError):
            is_other = _may_be_graph(other) and other.resolve() != main.resolve()
            if is_other and reference.search(as_utf8(decompressed(read_file(other)))):
                return True
    return False


def _whole_name(name: bytes) -> bytes:
    return rb"(?<![\w.-]%s#)" % re.escape(name)


def _may_be_graph(path: Path) -> bool:
    if path.suffix in (".weights", ".tmp") or not path.is_file():
        return False
    if re.search(r"\.(ya?ml|graphml)", path.name.lower()):
        return True
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    return is_plain_text(head) and (b"tensorgraph" in head or b"<graphml" in head)


def _key(data: Buffer) -> bytes:
    return hashlib.sha256(data).digest()[:_KEY_BYTES]


class WeightsWriter:
    """Collects large tensors, without copying them, for the file called `name`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._blobs: dict[bytes, Buffer] = {}

    def __len__(self) -> int:
        """How many tensors were collected. With none, no file is needed."""
        return len(self._blobs)

    @property
    def size(self) -> int:
        """The bytes of all collected tensors."""
        return sum(map(len, self._blobs.values()))

    def add(self, data: Buffer) -> str:
        """Keep `data` for the file, and return the reference to it."""
        if _SURROGATE.search(self.name):
            raise FileError(
                f"A text file cannot name {self.name!r} for its weights. Choose a name in plain "
                "UTF-8, or save with the weights inline."
            )
        key = _key(data)
        self._blobs.setdefault(key, data)
        return f"{self.name}#{key.hex()}"

    def chunks(self) -> Iterator[Buffer]:
        """The content of the file; ask once the main file's chunks have all been taken."""
        yield b"%s%d\n" % (MAGIC, VERSION)
        for key, data in self._blobs.items():
            yield _RECORD.pack(key, len(data))
            yield data


class WeightsReader:
    """Resolves references against the files in one folder, and never outside it."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._by_name: dict[str, dict[str, memoryview]] = {}
        self._by_path: dict[Path, dict[str, memoryview]] = {}
        self._bytes_read = 0

    def read(self, reference: str) -> memoryview:
        """The bytes that `reference` stands for, checked against its key."""
        name, _, key = reference.rpartition("#")
        if name not in self._by_name:
            self._by_name[name] = self._open(name)
        data = self._by_name[name].get(key)
        if data is None:
            raise FormatError(
                f"The weights file {name!r} does not match this graph: it has no tensor "
                f"{key[:64]!r}. {_ADVICE}"
            )
        # Each reference to the same tensor becomes a copy in the graph.
        self._bytes_read += len(data)
        check_message_size(self._bytes_read)
        return data

    def _open(self, name: str) -> dict[str, memoryview]:
        if self._folder is None:
            raise FileError(
                f"The graph keeps its weights in {name!r}, but came with no folder to look in. "
                "Load it by its path, or save it with its weights inline."
            )
        with explained("read the weights file", repr(name[:300])):
            main = self._folder / re.sub(r"(\.\d+)?\.weights$", "", name)
            path = Path(os.path.realpath(inside(self._folder, name, main)))
            if not path.is_file():
                others = sorted(other.name for other in self._folder.glob("*.weights"))
                hint = f" If it was renamed to one of {listed(others, 4)}, rename it back."
                raise FileError(
                    f"The weights file {name!r} is missing. {_ADVICE}{hint if others else ''}"
                )
            if path not in self._by_path:
                with open(path, "rb") as file:
                    _check_first_line(name, file.readline(100))
                    self._by_path[path] = _index(name, memoryview(file.read()))
        return self._by_path[path]


# For data that must be inline.
NO_WEIGHTS = WeightsReader(None)


def _check_first_line(name: str, line: bytes) -> None:
    if line.startswith(LFS_POINTER):
        raise FormatError(f"The weights file {name!r} is a Git LFS pointer. Run `git lfs pull`.")
    match = _FIRST_LINE.match(line)
    if not match:
        raise FormatError(f"{name!r} is not a tensorgraph weights file. {_ADVICE}")
    if int(match[1]) > VERSION:
        raise FormatError(
            f"The weights file {name!r} has format version {int(match[1])}, and this release "
            f"reads up to version {VERSION}. Upgrade tensorgraph."
        )


def _index(name: str, records: memoryview) -> dict[str, memoryview]:
    blobs, position = {}, 0
    while position < len(records):
        start = position + _RECORD.size
        key, size = _RECORD.unpack_from(records, position) if start <= len(records) else (b"", 0)
        position = start + size
        if position > len(records):
            raise FormatError(f"The weights file {name!r} is truncated. {_ADVICE}")
        if _key(records[start:position]) != key:
            raise FormatError(
                f"The weights file {name!r} is corrupt: the tensor {key.hex()} does not match its "
                f"checksum. {_ADVICE}"
            )
        blobs[key.hex()] = records[start:position]
    return blobs
