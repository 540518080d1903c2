"""Writing a SavedModel's folder, so that a failure leaves what was there."""

from __future__ import annotations

import os
import shutil
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tensorgraph.errors import FileError, Notice, listed
from tensorgraph.files import explained, inside, temporary_sibling, write_file

MAIN_FILES = ("saved_model.pb", "saved_model.pbtxt")
FINGERPRINT = "fingerprint.pb"
FOLDERS = ("variables", "assets", "assets.extra", "debug")

_PARTS = (*MAIN_FILES, FINGERPRINT, "keras_metadata.pb", *FOLDERS)
_PIECE_BYTES = 1 << 20


def check_target(folder: Path) -> None:
    """Refuse a place where a model cannot go, before any work is done."""
    with explained("write", folder):
        if folder.exists() and not folder.is_dir():
            raise FileError(f"Cannot write {folder}: it is a file, and a SavedModel is a folder.")
        if not folder.exists() or _is_model(folder):
            return
        versions = [int(c.name) for c in folder.iterdir() if c.name.isdecimal() and _is_model(c)]
    if versions:
        raise FileError(
            f"{folder} holds numbered versions of a model. "
            f"Name one, such as {folder / str(max(versions) + 1)}."
        )


def _is_model(folder: Path) -> bool:
    return any((folder / name).is_file() for name in MAIN_FILES)


@contextmanager
def replacing_model(folder: Path) -> Iterator[Path]:
    """An empty folder, whose content takes the place of the model in `folder` if all goes well.

    Files there that are no part of a model stay.
    """
    with explained("write", folder):
        target = Path(os.path.realpath(folder))
        existed = target.is_dir()
        target.parent.mkdir(parents=True, exist_ok=True)
        staged = temporary_sibling(target / "new" if existed else target)
        staged.mkdir()
        try:
            yield staged
            if existed:
                _exchange(staged, target)
            else:
                # A server that watches for new versions sees all of this one or nothing.
                staged.rename(target)
        finally:
            shutil.rmtree(staged, ignore_errors=True)


def _exchange(staged: Path, target: Path) -> None:
    new = sorted(os.listdir(staged), key=MAIN_FILES.__contains__)
    replaced = dict.fromkeys([*_PARTS, *new] if _is_model(target) else new)
    old = [name for name in replaced if os.path.lexists(target / name)]
    if old and not _is_model(target):
        raise FileError(
            f"{target} is no SavedModel, and its {listed(old)} would be replaced. "
            "Choose another folder."
        )
    earlier = temporary_sibling(target / "old")
    moves = [(target / name, earlier / name) for name in old]
    moves += [(staged / name, target / name) for name in new]
    with ExitStack() as undo:
        earlier.mkdir()
        undo.callback(earlier.rmdir)
        for source, destination in moves:
            source.rename(destination)
            undo.callback(destination.rename, source)
        undo.pop_all()
    shutil.rmtree(earlier, ignore_errors=True)


def copy_file(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with explained("read", source), source.open("rb") as file:
        write_file(target, iter(lambda: file.read(_PIECE_BYTES), b""))


def copy_tree(source: Path, target: Path, wanted: Callable[[Path], bool] = lambda _: True) -> None:
    """Copy what is `wanted`, by its relative path, but nothing that a link leads outside to."""
    pending, seen = [Path()], set[Path]()
    while pending:
        relative = pending.pop()
        try:
            path = inside(source, str(relative))
        except FileError:
            message = f"{source / relative} is not copied, as it is a link to outside {source}."
            warnings.warn(message, Notice, stacklevel=4)
            continue
        if path.is_file():
            copy_file(path, target / relative)
        elif path.is_dir() and path.resolve() not in (*seen, target.resolve()):
            seen.add(path.resolve())
            (target / relative).mkdir(parents=True, exist_ok=True)
            pending += filter(wanted, (relative / name for name in os.listdir(path)))
