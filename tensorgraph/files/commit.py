"""Replacing several files of one folder together, with a rollback journal.

The journal is a folder beside the main file. The old files move into it, the main file first. Then
the new files move in, the main file last. So whenever the main file is there, the others belong to
it. The journal is also what writers lock.
"""

from __future__ import annotations

import os
import shutil
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tensorgraph.errors import FileError
from tensorgraph.files.paths import PathLike
from tensorgraph.files.writing import check_writable, explained, temporary_sibling

if sys.platform != "win32":
    import fcntl

# A lock is held for a few renames only.
_WAIT_SECONDS = 10
_POLL_SECONDS = 0.005


@contextmanager
def replacing_files(
    main: PathLike, is_stale: Callable[[str], object] = lambda name: False
) -> Iterator[Path]:
    """An empty folder to write files and folders into, which then all move beside `main`, or none.

    They replace those of the same names, and take their modes. A link is replaced, not followed.

    Args:
        main: The file that readers open first, after `check_not_interrupted`. The block writes it.
        is_stale: Tells by name which other files belong to the old version, and go with it.
    """
    main = Path(main)
    work = temporary_sibling(main)
    with explained("write", main):
        try:
            work.mkdir(mode=0o700)
            (work / "new").mkdir()
            yield work / "new"
            for file in filter(Path.is_file, _contents(work / "new")):
                with file.open("r+b" if sys.platform == "win32" else "rb") as opened:
                    os.fsync(opened.fileno())
            _commit(main, work, is_stale)
        finally:
            shutil.rmtree(work, ignore_errors=True)


def check_not_interrupted(main: PathLike) -> None:
    """Wait for a save that is replacing `main`. If its process died, say how to undo it."""
    main = Path(main)
    if not main.name or not was_interrupted(main):
        return
    journal = _journal(main)
    with explained("read", main), suppress(FileNotFoundError), _locked(journal):
        if was_interrupted(main):
            advice = (
                f"To restore the earlier version, move all that is in {journal} to "
                f"{main.absolute().parent}, in place of what has the same name there. Or save again"
                if os.listdir(journal)
                else "It had replaced nothing. Save again"
            )
            raise FileError(f"A save of {main} was interrupted. {advice}.")


def was_interrupted(main: Path) -> bool:
    """Whether a save has begun to move files, and has not finished."""
    return not os.path.lexists(main) and os.path.isdir(_journal(main))


def _journal(main: Path) -> Path:
    # A name has at most 255 bytes.
    return main.with_name(f"{os.fsdecode(os.fsencode(main.name)[-240:])}.before-save")


def _commit(main: Path, work: Path, is_stale: Callable[[str], object]) -> None:
    folder, staged, journal = main.parent, work / "new", _journal(main)
    new = sorted(os.listdir(staged), key=lambda name: name == main.name)
    with _holding(journal):
        try:
            if os.listdir(journal):
                _roll_back(main, journal)
                for number, name in enumerate(os.listdir(journal)):
                    (journal / name).replace(work / str(number))
            old = [name for name in os.listdir(folder) if name in new or is_stale(name)]
            for name in new:
                check_writable(folder / name)
                if (folder / name).is_dir() and (staged / name).is_file():
                    raise FileError(f"Cannot write {folder / name}: it is a folder.")
            _keep_modes(staged, main)
            if {*old, *new} == {main.name} and not main.is_dir():
                old = []  # One rename does it.
            for name in sorted(old, key=lambda name: (name != main.name, (folder / name).is_dir())):
                (folder / name).replace(journal / name)
            for name in new:
                (staged / name).replace(folder / name)
        finally:
            if not os.path.lexists(main):
                for name in set(new).difference(os.listdir(staged)):
                    (folder / name).replace(staged / name)
                _roll_back(main, journal)
            journal.replace(work / "old")


def _roll_back(main: Path, journal: Path) -> None:
    """Put the old files back, unless the new ones are complete."""
    if os.path.lexists(main):
        return
    for name in sorted(os.listdir(journal), key=lambda name: name == main.name):
        place = main.parent / name
        if place.is_dir() and not place.is_symlink():
            shutil.rmtree(place)
        (journal / name).replace(place)


def _contents(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if not path.is_symlink()]


def _keep_modes(staged: Path, main: Path) -> None:
    """A file that replaces none takes the main file's mode, so that private weights stay so."""
    for path in _contents(staged):
        for old in (main.parent / path.relative_to(staged), main):
            if old.exists() and not old.is_symlink() and old.is_dir() == path.is_dir():
                path.chmod(stat.S_IMODE(old.stat().st_mode))
                break


@contextmanager
def _holding(journal: Path) -> Iterator[None]:
    """Make the journal, and be its only writer."""
    with ExitStack() as stack:
        while True:
            with suppress(FileExistsError):
                journal.mkdir()
            if journal.is_symlink() or journal.is_file():
                raise FileError(f"{journal} is in the way of the save. Remove it.")
            with suppress(FileNotFoundError):  # The writer before has just taken it away.
                stack.enter_context(_locked(journal))
                break
        yield


@contextmanager
def _locked(journal: Path) -> Iterator[None]:
    """The system frees the lock when a process dies. Windows has none for folders."""
    if sys.platform == "win32":
        yield
        return
    descriptor, deadline = os.open(journal, os.O_RDONLY), time.monotonic() + _WAIT_SECONDS
    try:
        while not _try_lock(descriptor):
            if time.monotonic() > deadline:
                raise FileError(f"Another save holds {journal}. Try again when it has ended.")
            time.sleep(_POLL_SECONDS)
        if not os.path.samestat(os.fstat(descriptor), journal.stat()):
            raise FileNotFoundError(journal)
        yield
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:  # Some network file systems have no locks, and must still be written.
        return not isinstance(error, BlockingIOError)
    return True
