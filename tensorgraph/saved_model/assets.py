"""Giving a model's assets their places in a SavedModel."""

from __future__ import annotations

import os
from pathlib import Path

from tensorgraph.errors import FileError
from tensorgraph.model.model import Model
from tensorgraph.saved_model.folders import copy_file, copy_tree
from tensorgraph.saved_model.provenance import container_of


def _own_folder(model: Model) -> Path | None:
    """The folder of assets that the model came with, which is copied whole."""
    origin = container_of(model)
    return origin.folder / "assets" if origin and origin.folder else None


def file_names(model: Model) -> dict[str, str]:
    """By the name of each asset's tensor, the name of its file in the folder `assets`."""
    own, names = _own_folder(model), dict[Path, str]()
    taken = set(os.listdir(own)) if own and own.is_dir() else set()
    for path in map(Path, model.assets.values()):
        if own and path.is_relative_to(own):
            names[path] = path.relative_to(own).as_posix()
        elif path not in names:
            choices = (f"{n}_{path.name}" if n else path.name for n in range(len(taken) + 1))
            names[path] = next(name for name in choices if name not in taken)
            taken.add(names[path])
    return {t.name: names[Path(path)] for t, path in model.assets.items() if t.op in model.graph}


def copy_new(model: Model, names: dict[str, str], folder: Path) -> None:
    """Copy the assets that are from elsewhere than the model's own folder."""
    own = _own_folder(model)
    for tensor, given in model.assets.items():
        path = Path(given)
        if tensor.name not in names or (own and path.is_relative_to(own)):
            continue
        if not path.exists():
            raise FileError(f"The asset {path}, which {tensor.name!r} stands for, is missing.")
        (copy_tree if path.is_dir() else copy_file)(path, folder / "assets" / names[tensor.name])
