"""Looking into checkpoints, and starting variables from them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from tensorgraph.builder import build
from tensorgraph.builder.scopes import name_scope
from tensorgraph.errors import DTypeError, NotFoundError, ShapeError, UnknownNameError, suggest
from tensorgraph.files import PathLike
from tensorgraph.proto.checkpoint_pb2 import CheckpointState
from tensorgraph.proto.graph_pb2 import DataType
from tensorgraph.saved_model.checkpoint import read_checkpoint
from tensorgraph.saved_model.checkpoint.state_file import (
    STATE_FILE,
    has_checkpoint,
    latest_checkpoint,
    read_state,
)
from tensorgraph.values.arrays import Array
from tensorgraph.values.dtypes import DType
from tensorgraph.variables.variable import Variable, at_top_level, global_variables


def get_checkpoint_state(
    checkpoint_dir: PathLike, latest_filename: str | None = None
) -> CheckpointState | None:
    """What a folder's `checkpoint` file lists, with usable paths. None if there is no such file."""
    path = Path(checkpoint_dir, latest_filename or STATE_FILE)
    if not path.is_file():
        return None
    state = read_state(path)
    state.model_checkpoint_path = os.path.join(checkpoint_dir, state.model_checkpoint_path)
    paths = state.all_model_checkpoint_paths
    paths[:] = [os.path.join(checkpoint_dir, each) for each in paths]
    return state


def checkpoint_exists(checkpoint_prefix: PathLike) -> bool:
    """Whether this is the prefix of a checkpoint."""
    return has_checkpoint(os.fspath(checkpoint_prefix))


class CheckpointReader:
    """A checkpoint's values, under TensorFlow's method names."""

    def __init__(self, prefix: str) -> None:
        self._stored = read_checkpoint(prefix)

    def has_tensor(self, name: str) -> bool:
        return name in self._stored

    def get_tensor(self, name: str) -> Array:
        return self._stored[name].copy()[()]

    def get_variable_to_shape_map(self) -> dict[str, list[int]]:
        return {name: list(self._stored.shape(name)) for name in self._stored}

    def get_variable_to_dtype_map(self) -> dict[str, DType]:
        return {name: self._stored.dtype(name) for name in self._stored}

    def debug_string(self) -> bytes:
        """A line for each value, with its dtype and shape."""
        lines = []
        for name in sorted(self._stored):
            dtype = DataType.Name(self._stored.dtype(name).as_datatype_enum)
            lines.append(f"{name} ({dtype}) [{','.join(map(str, self._stored.shape(name)))}]\n")
        return "".join(lines).encode()


def _prefix(place: PathLike) -> str:
    prefix = latest_checkpoint(place) if os.path.isdir(place) else os.fspath(place)
    if prefix is None:
        raise NotFoundError(f"The folder {os.fspath(place)} lists no checkpoint.")
    return prefix


def load_checkpoint(ckpt_dir_or_file: PathLike) -> CheckpointReader:
    """A reader of a checkpoint, or of a folder's latest one."""
    return CheckpointReader(_prefix(ckpt_dir_or_file))


def load_variable(ckpt_dir_or_file: PathLike, name: str) -> Array:
    """One value of a checkpoint."""
    return load_checkpoint(ckpt_dir_or_file).get_tensor(name.removesuffix(":0"))


def list_variables(ckpt_dir_or_file: PathLike) -> list[tuple[str, list[int]]]:
    """The names and shapes in a checkpoint, sorted."""
    return sorted(load_checkpoint(ckpt_dir_or_file).get_variable_to_shape_map().items())


def init_from_checkpoint(
    ckpt_dir_or_file: PathLike, assignment_map: Mapping[str, str | Variable]
) -> None:
    """Make the initializers of some variables read a checkpoint.

    `assignment_map` leads from a name in the checkpoint to a variable or its name, or from a scope
    such as `old/` to one such as `new/`. `/` is the top.
    """
    prefix = _prefix(ckpt_dir_or_file)
    stored, pairs = read_checkpoint(prefix), list(_pairs(assignment_map))
    for key, variable in pairs:
        shape, dtype = stored.shape(key), stored.dtype(key)
        if dtype is not variable.dtype or not variable.shape.is_compatible_with(shape):
            error = ShapeError if dtype is variable.dtype else DTypeError
            raise error(f"{variable!r} cannot start from {key!r}, which is {dtype} {shape}.")
    for key, variable in pairs:
        with at_top_level(variable.graph), name_scope(f"{variable.op.name}/Initializer/"):
            value = build("RestoreV2", prefix, [key], [""], dtypes=[variable.dtype])
        value.set_shape(variable.shape)
        variable.graph.set_input(variable.initializer, 1, value)
        variable.initial_value = value


def _pairs(assignment_map: Mapping[str, str | Variable]) -> Iterator[tuple[str, Variable]]:
    known = {variable.op.name: variable for variable in global_variables()}
    for key, target in assignment_map.items():
        if not isinstance(target, str):
            yield key, target
        elif target in known:
            yield key, known[target]
        else:
            old, new = key.lstrip("/"), f"{target.rstrip('/')}/".lstrip("/")
            inside = [name for name in known if name.startswith(new)]
            if not inside or not key.endswith("/"):
                raise UnknownNameError(
                    f"There is no variable {target!r}.{suggest(target, known)} To map a scope that "
                    "has variables, end both names with `/`."
                )
            yield from ((old + name.removeprefix(new), known[name]) for name in inside)
