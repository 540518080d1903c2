"""Which links are followed, and keeping a path that a file names inside that file's folder.

A store is a folder that holds the content of files, which are links into it. Hugging Face's cache,
Bazel, DVC, git-annex and Nix have one.
"""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TypeAlias

from tensorgraph.errors import FileError

PathLike: TypeAlias = str | os.PathLike[str]

_DIGEST = re.compile(r"[0-9a-f]{30}|^[0-9a-z]{32}-")
# Large stores spread their files over subfolders, named by the first characters of a digest.
_FAN_OUT = re.compile(r"[0-9A-Za-z]{2}")


def followed(path: PathLike) -> Path:
    """The file that a link stands for, beside which its companions are, and which a save replaces.

    A link to a file that is named by its digest stands for itself, as that file must not change.
    """
    real = Path(os.path.realpath(path))
    return real if os.path.islink(path) and not _DIGEST.search(real.name) else Path(path)


def inside(folder: PathLike, relative: str, main: PathLike | None = None) -> Path:
    """The path that a file names, refused if it leaves `folder`, also by way of a link.

    If the model's `main` file is a link into a store, other links may lead into that store too.
    """
    root = Path(os.path.realpath(folder))
    if "\0" in relative or not (
        Path(os.path.realpath(root / relative)).is_relative_to(root)
        or (main is not None and _is_in_store(root, Path(relative), main))
    ):
        raise FileError(
            f"{relative!r} is outside {folder}. Only files inside that folder are used: "
            "move the file there, and name it by a relative path."
        )
    return Path(folder, relative)


def _is_in_store(root: Path, relative: Path, main: PathLike) -> bool:
    if relative.is_absolute() or ".." in relative.parts or not os.path.islink(main):
        return False
    store = Path(os.path.realpath(main)).parent
    while _FAN_OUT.fullmatch(store.name) or _DIGEST.search(store.name):
        store = store.parent
    # A folder around the model is no store: an archive could name the user's home that way.
    if root.is_relative_to(store):
        return False
    steps = (Path(os.path.realpath(root / step)) for step in (relative, *relative.parents))
    return all(step.is_relative_to(root) or store in step.parents for step in steps)
