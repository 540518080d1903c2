"""Writing a SavedModel's folder, so that a failure leaves what was there."""

from __future__ import annotations

import os
import shutil
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tensorgraph.errors import FileError, Notice, listed
from tensorgraph.files import explained, inside, replacing_files, write_file
from tensorgraph.files.commit import was_interrupted

MAIN_FILES = ("saved_model.pb", "saved_model.pbtxt")
FINGERPRINT = "fingerprint.pb"
EXTRAS = "assets.extra"
FOLDERS = ("variables", "assets", EXTRAS, "debug")

_PARTS = (*MAIN_FILES, FINGERPRINT, "keras_metadata.pb", "variables", "assets", "debug")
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
    has_main_file = any((folder / name).is_file() for name in MAIN_FILES)
    return has_main_file or was_interrupted(folder / MAIN_FILES[0])


@contextmanager
def replacing_model(folder: Path) -> Iterator[Path]:
    """An empty folder, whose content takes the place of the model in `folder` if all goes well.

    Files there that are no part of a model stay, and so does what is in `assets.extra`.
    """
    target = Path(os.path.realpath(folder))
    if not target.is_dir():
        with explained("write", folder):
            target.parent.mkdir(parents=True, exist_ok=True)
        # A server that watches for new versions sees all of this one or nothing.
        with replacing_files(target) as staged:
            (staged / target.name).mkdir()
            yield staged / target.name
        return
    is_model = _is_model(target)
    with replacing_files(target / MAIN_FILES[0], lambda name: is_model and name in _PARTS) as new:
        yield new
        taken = [name for name in sorted(os.listdir(new)) if os.path.lexists(target / name)]
        if taken and not is_model and not _is_model(target):
            raise FileError(
                f"{target} is no SavedModel, and its {listed(taken)} would be replaced. "
                "Choose another folder."
            )
        if EXTRAS in taken:
            _keep_extras(target / EXTRAS, new / EXTRAS)


def _keep_extras(old: Path, new: Path) -> None:
    """Add the old files that the new model has none in place of."""

    def replaced(folder: str, names: list[str]) -> list[str]:
        here = new / Path(folder).relative_to(old)
        merged = {n for n in names if (here / n).is_dir() and not Path(folder, n).is_symlink()}
        return [name for name in names if (here / name).exists() and name not in merged]

    shutil.copytree(old, new, symlinks=True, ignore=replaced, dirs_exist_ok=True)


def copy_file(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with explained("read", source), source.open("rb") as file:
        write_file(target, iter(lambda: file.read(_PIECE_BYTES), b""))


def copy_tree(
    source: Path,
    target: Path,
    wanted: Callable[[Path], bool] = lambda _: True,
    main: Path | None = None,
) -> None:
    """Copy what is `wanted`, by its relative path, but nothing that is not `inside` the source."""
    pending, seen = [Path()], set[Path]()
    while pending:
        relative = pending.pop()
        try:
            path = inside(source, str(relative), main)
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
