"""Fetching a data set of arrays once, offered as `tg.datasets`."""

from __future__ import annotations

import gzip
import hashlib
import http.client
import os
import sys
import urllib.request
import zlib
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path
from typing import IO

from tensorgraph.errors import FileError, FormatError
from tensorgraph.files import explained, replacing
from tensorgraph.values.arrays import Array
from tensorgraph.values.numpy_files import read_npz

__all__ = ["load"]

_BLOCK_BYTES = 2**16
_TIMEOUT_SECONDS = 60


def load(name: str, url: str, sha256: str | None = None) -> dict[str, Array]:
    """The arrays of the .npz file `~/.keras/datasets/NAME`, fetched from `url` if it is not there.

    `KERAS_HOME`, if it is set, takes the place of `~/.keras`. The stored file may be a link.
    With `sha256`, a stored file with another digest is fetched again, and a download with another
    digest is refused. Nothing is unpickled, and a download is kept only if it is whole.
    """
    folder = Path(os.path.expanduser(os.environ.get("KERAS_HOME") or "~/.keras"), "datasets")
    if name in ("", "..") or Path(name).name != name or "\\" in name or "\0" in name:
        raise FileError(f"{name!r} would leave {folder}. Give a plain file name, as 'mnist.npz'.")
    path = folder / name
    with explained("read", path):
        if path.is_file():
            with open(path, "rb") as stored:
                if sha256 is None or _digest(stored) == sha256.lower():
                    return read_npz(stored, str(path))
    with explained("create", folder):
        folder.mkdir(parents=True, exist_ok=True)
    # What a link leads to is not the cache's to overwrite.
    with replacing(path, follow_link=False) as file:
        file.writelines(_download(url, name))
        file.flush()
        with open(file.name, "rb") as fetched:
            if sha256 is not None and (digest := _digest(fetched)) != sha256.lower():
                raise FormatError(f"{url} has the SHA-256 {digest}, and not {sha256}.")
            return read_npz(fetched, url)


def _digest(file: BufferedReader) -> str:
    digest = hashlib.file_digest(file, "sha256").hexdigest()
    file.seek(0)
    return digest


def _download(url: str, name: str) -> Iterator[bytes]:
    if not url.lower().startswith(("http://", "https://")):
        raise FileError(f"Cannot fetch {url!r}: the address must start with http:// or https://.")
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            body, expected, received = response, response.length, 0
            if response.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip"):
                body, expected = gzip.GzipFile(fileobj=response), None  # It checks its own length.
            for block in _with_progress(body, name, expected):
                received += len(block)
                yield block
    except (OSError, ValueError, EOFError, zlib.error, http.client.HTTPException) as error:
        raise FileError(f"Cannot fetch {url}: {error}.") from error
    if expected is not None and received < expected:
        raise FileError(f"{url} broke off after {received:,} of {expected:,} bytes. Try again.")


def _with_progress(response: IO[bytes], name: str, total: int | None) -> Iterator[bytes]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import DownloadColumn, Progress

    console = Console(file=sys.stderr)
    columns = *Progress.get_default_columns(), DownloadColumn()
    with Progress(*columns, console=console, redirect_stdout=False) as progress:
        task = progress.add_task(escape(f"Fetching {name!r}"), total=total)
        while block := response.read(_BLOCK_BYTES):
            progress.advance(task, len(block))
            yield block
