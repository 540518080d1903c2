"""All that commands print goes through here, so that a name in a file cannot drive the terminal."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePath
from typing import TextIO

# Control characters but the newline, those that reorder text, and lone surrogates.
_UNSAFE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    """The text with what a terminal would act on spelt out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def _write(stream: TextIO, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    stream.write(safe(text).encode(encoding, "backslashreplace").decode(encoding) + "\n")


def say(text: str = "") -> None:
    """Print a result."""
    _write(sys.stdout, text)


def note(text: str) -> None:
    """Print a warning, an error or a word of progress."""
    _write(sys.stderr, text)


def counted(count: int, noun: str) -> str:
    """As in "1 fault" and "2,000 faults"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]], indent: int = 2) -> None:
    """Print aligned columns, with numbers to the right. No cell is cut, so names can be copied."""
    rows = list(rows)
    numeric = [any(isinstance(cell, int | float) for cell in column) for column in zip(*rows)]
    lines = [[_cell(cell) for cell in row] for row in ([headings] if headings else []) + rows]
    widths = [max(map(len, column)) for column in zip(*lines)]
    for line in lines if rows else ():
        cells = [(c.rjust if right else c.ljust)(w) for c, w, right in zip(line, widths, numeric)]
        say(" " * indent + "  ".join(cells).rstrip())


def _cell(value: object) -> str:
    return f"{value:,}" if isinstance(value, int) else safe(str(value)).replace("\n", "\\n")


@contextmanager
def progress(what: str) -> Iterator[None]:
    """On a terminal, show a spinner and the time taken while the block runs."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as display:
        display.add_task(safe(what))
        yield


def short_path(path: str) -> str:
    """A file's name after that of its folder, as many a model is only called `model` or `1`."""
    return "/".join(PurePath(path).parts[-2:]).removeprefix("/") or path
