"""Writing and reading TFRecord files in Python."""

from __future__ import annotations

import enum
import gzip
import io
import weakref
import zlib
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple, Self, TypeAlias, cast

from tensorgraph.errors import DataLossError, DTypeError, FailedPreconditionError, GraphError
from tensorgraph.files import PathLike, explained
from tensorgraph.formats.events import DamageError, records
from tensorgraph.formats.events import record as framed
from tensorgraph.values.arrays import encode_text

# zlib chooses the container by the number of window bits.
_WINDOW_BITS = {"": None, "ZLIB": zlib.MAX_WBITS, "GZIP": zlib.MAX_WBITS + 16}


class TFRecordCompressionType(enum.IntEnum):
    """The compressions of a TFRecord file. Their names, as strings, do as well."""

    NONE = 0
    ZLIB = 1
    GZIP = 2


class TFRecordOptions(NamedTuple):
    """How a TFRecord file is compressed: "GZIP", "ZLIB" or not at all."""

    compression_type: str | TFRecordCompressionType | None = None


_Options: TypeAlias = TFRecordOptions | TFRecordCompressionType | str | None


def _compression(options: _Options) -> str:
    kind = options.compression_type if isinstance(options, TFRecordOptions) else options
    name = kind.name if kind and isinstance(kind, TFRecordCompressionType) else kind or ""
    if not isinstance(name, str) or name not in _WINDOW_BITS:
        raise GraphError(f'The compression is "GZIP", "ZLIB" or "", not {kind!r}.')
    return name


class TFRecordWriter:
    """Writes a new TFRecord file, which is complete once the writer is closed."""

    def __init__(self, path: PathLike, options: _Options = None) -> None:
        self._path, bits = path, _WINDOW_BITS[_compression(options)]
        self._compressor = None if bits is None else zlib.compressobj(wbits=bits)
        with explained("write", path):
            self._file = open(path, "wb")  # noqa: SIM115
        # Many programs never close their writer.
        self._finish = weakref.finalize(self, _finish, self._file, self._compressor)

    def write(self, record: bytes | str) -> None:
        """Append one record, such as `example.SerializeToString()`."""
        if not isinstance(record, bytes | str):
            raise DTypeError(
                f"A record is bytes, not a {type(record).__name__}. A message gives its own with "
                "`SerializeToString()`."
            )
        data = b"".join(framed(encode_text(record)))
        self._append(self._compressor.compress(data) if self._compressor else data)

    def _append(self, data: bytes) -> None:
        if self._file.closed:
            raise FailedPreconditionError(f"The writer of {self._path} is closed.")
        with explained("write", self._path):
            self._file.write(data)

    def flush(self) -> None:
        """Put all records so far into the file."""
        self._append(self._compressor.flush(zlib.Z_SYNC_FLUSH) if self._compressor else b"")
        with explained("write", self._path):
            self._file.flush()

    def close(self) -> None:
        with explained("write", self._path):
            self._finish()
        self._compressor = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _finish(file: BinaryIO, compressor: zlib._Compress | None) -> None:
    with file:
        file.write(compressor.flush() if compressor else b"")


def tf_record_iterator(path: PathLike, options: _Options = None) -> Iterator[bytes]:
    """The records of a TFRecord file, whose checksums are verified."""
    compression = _compression(options)
    with explained("read", path), open(path, "rb") as file:
        try:
            source = cast(BinaryIO, gzip.GzipFile(fileobj=file)) if compression == "GZIP" else file
            yield from records(
                io.BytesIO(zlib.decompress(file.read())) if compression == "ZLIB" else source
            )
        except DamageError as error:
            hint = "" if compression else " If it is compressed, say how in `options`."
            raise DataLossError(f"{path} {error}.{hint}") from None
        except (zlib.error, gzip.BadGzipFile, EOFError) as error:
            raise DataLossError(f"{path} is not whole {compression} data: {error}") from None
