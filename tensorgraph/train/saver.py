"""`Saver`: the ops that write a session's variables to a checkpoint, and read them back."""

from __future__ import annotations

import glob
import os
import time
import warnings
from collections.abc import Iterable, Mapping
from functools import partial
from typing import SupportsIndex, TypeAlias

import numpy as np

from tensorgraph.builder.collections import GraphKeys
from tensorgraph.builder.scopes import as_operation, get_default_graph
from tensorgraph.errors import (
    DataLossError,
    DTypeError,
    FileError,
    GraphError,
    NotFoundError,
    Notice,
    OpError,
    as_integer,
    listed,
)
from tensorgraph.files import PathLike, check_not_interrupted, write_file
from tensorgraph.graph import Graph, Operation, Tensor, TensorLike
from tensorgraph.graph.op_types import VARIABLE_OPS
from tensorgraph.graph.tensor import SessionLike
from tensorgraph.graph.variables import variable_ops
from tensorgraph.proto import wire
from tensorgraph.proto.model_pb2 import MetaGraphDef, SaverDef
from tensorgraph.saved_model.checkpoint.state_file import remove_checkpoint, write_state
from tensorgraph.saved_model.checkpoint.writer import replacing_checkpoint
from tensorgraph.saved_model.saver_ops import add_saver
from tensorgraph.train.graph_export import export_meta_graph, meta_graph_chunks
from tensorgraph.variables.variable import Variable

_Saved: TypeAlias = Variable | Tensor | Operation
VarList: TypeAlias = Iterable[_Saved] | Mapping[str, _Saved]


class NoCheckpointError(NotFoundError, ValueError):
    """A prefix names no checkpoint. TF1 programs catch this as either base."""


class Saver:
    """Adds ops that save and restore variables, in checkpoints that TensorFlow also reads.

    A host in any language feeds a prefix to `save/Const:0`, and runs `save/control_dependency`
    to save, or `save/restore_all` to restore.

    Args:
        var_list: Variables, or a dict of them by their names in the checkpoint. Default: all those
            of the default graph that are not local.
        max_to_keep: How many of its checkpoints the saver keeps. None or 0 keeps all.
        name: The scope of the ops, in place of `save`.
        keep_checkpoint_every_n_hours: Spare one checkpoint from `max_to_keep` this often.
        reshape: Restore values of another shape, if they have as many elements.
        saver_def: Use the ops that this names, which the default graph has, and add none.
        defer_build: Add the ops only when `build` is called.
        allow_empty: Accept that there are no variables. Saving and restoring then do nothing.
        pad_step_number: Write the step with eight digits.
        filename: What `save/Const:0` is when it is not fed.
        sharded, restore_sequentially, save_relative_paths: Have no effect. There is one shard, all
            is read before any of it is assigned, and the `checkpoint` file's paths are relative.
        builder, write_version: TensorFlow's own builder and the V2 format are the only ones.
    """

    def __init__(
        self,
        var_list: VarList | None = None,
        *,
        max_to_keep: int | None = 5,
        name: str | None = None,
        keep_checkpoint_every_n_hours: float = 10000.0,
        reshape: bool = False,
        sharded: bool = False,
        restore_sequentially: bool = False,
        saver_def: SaverDef | None = None,
        builder: None = None,
        defer_build: bool = False,
        allow_empty: bool = False,
        write_version: int = SaverDef.V2,
        pad_step_number: bool = False,
        save_relative_paths: bool = False,
        filename: str | None = None,
    ) -> None:
        if builder is not None:
            raise GraphError("A Saver takes no `builder`. Leave it out.")
        if write_version != SaverDef.V2:
            note = "Checkpoints are written in the V2 format, which TensorFlow reads since 0.12."
            warnings.warn(note, Notice, stacklevel=2)
        self._var_list, self._allow_empty = var_list, allow_empty
        self._add_ops = partial(
            add_saver, name=name, reshape=reshape, default_prefix=filename or "model"
        )
        self._step_digits = 8 if pad_step_number else 0
        self._graph = get_default_graph().functions.graph
        self._is_built = saver_def is not None
        self.last_checkpoints: list[str] = []
        """The prefixes of the checkpoints that this saver keeps, the latest last."""
        self._saved_at: dict[str, float] = {}
        self._last_spared_at = time.time()
        self.saver_def = SaverDef(
            max_to_keep=min(max(as_integer(max_to_keep or 0, "`max_to_keep`"), 0), 2**31 - 1),
            keep_checkpoint_every_n_hours=keep_checkpoint_every_n_hours,
        )
        if saver_def is not None:
            self.saver_def = wire.coerce(SaverDef, saver_def)
        if not defer_build:
            self.build()

    def __setstate__(self, state: dict[str, object]) -> None:
        # A pickle of the first release lacks these.
        self._is_built, self._step_digits = True, 0
        self._saved_at, self._last_spared_at = {}, time.time()
        vars(self).update(state)

    def build(self) -> None:
        """Add the ops, if `defer_build` has put that off."""
        if self._is_built:
            return
        if variables := _by_name(self._var_list):
            self._graph = next(iter(variables.values())).graph
            self.saver_def.MergeFrom(self._add_ops(variables)[0])
        elif not self._allow_empty:
            raise GraphError("There are no variables to save. Make the Saver after them.")
        self._is_built, self._var_list = True, None

    def recover_last_checkpoints(self, checkpoint_paths: Iterable[str]) -> None:
        """Take over an earlier process's checkpoints that exist, to delete them in turn."""
        indexes = {prefix: f"{prefix}.index" for prefix in checkpoint_paths}
        self.set_last_checkpoints_with_time(
            (p, os.path.getmtime(f)) for p, f in indexes.items() if os.path.isfile(f)
        )

    def set_last_checkpoints_with_time(
        self, last_checkpoints_with_time: Iterable[tuple[str, float]]
    ) -> None:
        """Replace `last_checkpoints` by these prefixes, each with the time of its saving."""
        self._saved_at = dict(last_checkpoints_with_time)
        self.last_checkpoints = list(self._saved_at)

    def as_saver_def(self) -> SaverDef:
        """The names of the tensor to feed, and of what to run."""
        return self.saver_def

    def save(
        self,
        sess: SessionLike,
        save_path: PathLike,
        global_step: SupportsIndex | TensorLike | None = None,
        latest_filename: str | None = None,
        meta_graph_suffix: str = "meta",
        write_meta_graph: bool = True,
        write_state: bool = True,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> str:
        """Write a checkpoint, and the graph beside it. Returns the prefix.

        `global_step`, a number or a variable, is appended to `save_path`. The last two arguments
        have no effect.
        """
        self._check_session(sess)
        prefix = _prefix(save_path)
        if global_step is not None:
            step = sess.run(global_step) if isinstance(global_step, TensorLike) else global_step
            if isinstance(step, np.floating) and step.is_integer():
                step = int(step)  # `get_variable("global_step", [])` counts in floats.
            prefix = f"{prefix}-{as_integer(step, '`global_step`'):0{self._step_digits}d}"
        if not self.saver_def.save_tensor_name:
            return prefix
        with replacing_checkpoint(prefix) as staged:
            self._run(sess, self.saver_def.save_tensor_name, staged)
            if write_meta_graph:
                write_file(
                    f"{staged}.{meta_graph_suffix}", meta_graph_chunks(self._graph, self.saver_def)
                )
        if write_state:
            self._record(prefix, latest_filename)
        return prefix

    def restore(self, sess: SessionLike, save_path: PathLike) -> None:
        """Give the variables the values in a checkpoint: all, or none. They need no initializer."""
        self._check_session(sess)
        prefix = _prefix(save_path)
        check_not_interrupted(f"{prefix}.index")
        if not self.saver_def.restore_op_name:
            return
        try:
            self._run(sess, self.saver_def.restore_op_name, prefix)
        except OpError as error:
            raise _not_restored(prefix, error) from None

    def export_meta_graph(
        self,
        filename: PathLike | None = None,
        collection_list: Iterable[str] | None = None,
        as_text: bool = False,
        *,
        clear_devices: bool = False,
        clear_extraneous_savers: bool = False,
        strip_default_attrs: bool = False,
    ) -> MetaGraphDef:
        """The graph with its collections and this saver, also written to `filename` if given.

        The last two arguments have no effect.
        """
        return export_meta_graph(
            filename,
            saver_def=self.saver_def,
            collection_list=collection_list,
            as_text=as_text,
            graph=self._graph,
            clear_devices=clear_devices,
        )

    def _check_session(self, sess: SessionLike) -> None:
        if not self._is_built:
            raise GraphError("This Saver was made with `defer_build`. Call its `build` first.")
        if getattr(sess, "graph", None) is not self._graph:
            raise GraphError("The first argument must be a session of the saver's graph.")

    def _run(self, sess: SessionLike, fetch: str, prefix: str) -> None:
        sess.run(fetch, {self.saver_def.filename_tensor_name: os.fsencode(prefix)})

    def _record(self, prefix: str, latest_filename: str | None) -> None:
        here = os.path.realpath(prefix)
        kept = [old for old in self.last_checkpoints if os.path.realpath(old) != here] + [prefix]
        self.last_checkpoints = kept[-self.saver_def.max_to_keep :]
        self._saved_at[prefix] = time.time()
        write_state(self.last_checkpoints, latest_filename)
        for old in kept[: -len(self.last_checkpoints)]:
            period = self.saver_def.keep_checkpoint_every_n_hours * 3600
            if period and self._saved_at.pop(old, 0) > self._last_spared_at + period:
                self._last_spared_at += period
            else:
                remove_checkpoint(old)


def _not_restored(prefix: str, error: OpError) -> OpError:
    if os.path.isfile(f"{prefix}.index"):
        hint = "\nTensorFlow takes the `[` for a pattern: rename the path." * ("[" in prefix)
        return type(error)(f"Cannot restore from {prefix}: {error}{hint}")
    if not isinstance(error, NotFoundError | DataLossError):
        return error
    folder = prefix if os.path.isdir(prefix) else os.path.dirname(prefix)
    indexes = sorted(glob.glob(os.path.join(glob.escape(folder), "*.index")))
    return NoCheckpointError(
        f"There is no checkpoint {prefix}. "
        f"Those there are: {listed(name.removesuffix('.index') for name in indexes)}."
    )


def _prefix(path: PathLike) -> str:
    if not isinstance(path, str | os.PathLike):
        hint = " `latest_checkpoint` gives None if a folder has no checkpoint." * (path is None)
        raise DTypeError(f"Expected a checkpoint's prefix, but got {path!r}.{hint}")
    if not (prefix := os.fsdecode(path)) or "\0" in prefix:
        raise FileError(f"{prefix!r} is not a path.")
    return prefix


def _default_variables(graph: Graph) -> list[Operation]:
    """The global ones, and the loaded ones that are in no collection."""
    others = [*graph._made_variables, *graph.get_collection(GraphKeys.LOCAL_VARIABLES)]
    known = set(map(as_operation, others))
    loaded = [op for op in variable_ops(graph) if op not in known]
    return [*graph.get_collection(GraphKeys.GLOBAL_VARIABLES), *loaded]


def _by_name(var_list: VarList | None) -> dict[str, Operation]:
    if var_list is None:
        var_list = _default_variables(get_default_graph().functions.graph)
    if isinstance(var_list, TensorLike) or not isinstance(var_list, Iterable):
        raise DTypeError(f"`Saver` takes a list or a dict of variables, but got {var_list!r}.")
    if isinstance(var_list, Mapping):
        found = {name: as_operation(variable) for name, variable in var_list.items()}
    else:
        found = {op.name: op for op in map(as_operation, var_list)}
    for name, op in found.items():
        if not isinstance(name, str) or not name:
            raise DTypeError(f"A variable is saved under a string, not under {name!r}.")
        if op.type not in VARIABLE_OPS:
            raise DTypeError(f"Only variables are saved, but {op.name!r} is a {op.type}.")
    return found
