"""`Model`: a graph, with the values of its variables and the signatures that it is called by."""

from __future__ import annotations

import os
import warnings
from collections.abc import Container, Iterable, Mapping, MutableMapping
from copy import copy
from pathlib import Path
from typing import Any, Generic, Literal, Protocol, TypeVar, cast

from numpy.typing import ArrayLike

from tensorgraph.builder.collections import AUTHORED_ASSETS, GraphKeys
from tensorgraph.errors import (
    DTypeError,
    GraphError,
    Notice,
    ShapeError,
    UnknownNameError,
    listed,
    suggest,
)
from tensorgraph.files import PathLike
from tensorgraph.graph.graph import Graph, as_graph
from tensorgraph.graph.lookup import (
    Named,
    Names,
    find_op,
    find_ops,
    find_tensor,
    has_name,
    names_of,
    one_or_many,
)
from tensorgraph.graph.op_types import VARIABLE_OPS
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.tensor import Tensor
from tensorgraph.graph.variables import declared, variable_ops
from tensorgraph.model.provenance import Provenance
from tensorgraph.model.renames import find_renames
from tensorgraph.model.session_state import mutable_tables, table_contents, variable_values
from tensorgraph.model.signature import (
    DEFAULT_SIGNATURE,
    PREDICT,
    Endpoints,
    Signature,
    edited,
    parts,
)
from tensorgraph.model.values import OpaqueState, SavedTable, Values, copy_values
from tensorgraph.values.arrays import Array, to_array
from tensorgraph.values.dtypes import string
from tensorgraph.values.nest import Nest
from tensorgraph.variables.variable import Variable

SERVE = "serve"
# TensorFlow's name for the op that loads all tables, by which a bare graph's is found.
INIT_ALL_TABLES = "init_all_tables"

_State = TypeVar("_State")


class Runs(Protocol):
    """What a model asks of a `Session`."""

    _model: Model | None

    @property
    def graph(self) -> Graph: ...

    def run(self, fetches: Nest) -> Nest: ...


class _ByNodeName(Generic[_State]):
    """An attribute of a model that holds names of nodes, and follows when they are renamed."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, model: Model | None, owner: type) -> _State:
        if model is None:
            return cast(_State, self)
        model._follow_renames()
        return cast(_State, vars(model)[self._name])

    def __set__(self, model: Model, value: _State) -> None:
        model._follow_renames()
        vars(model)[self._name] = value


class Model:
    """A graph, with all else that it needs to run: give it to `Session`, `save_model` or `freeze`.

    Tensors and operations may be given by name, or as their namesakes in another graph.

    Args:
        inputs, outputs: Those of the signature "serving_default", as for `add_signature`.
        signatures: Those of another model, by key.
        variables: Values by the name of the variable's node.
        initializers: Operations to run once, after the variables have their values. Default: the
            graph's table initializers, and those of its local variables.
        assets: For each tensor that the initializers take a file's path from, that file.
            Default: the files of the graph's `lookup.TextFileInitializer`s.
        tags: What a host asks for when it loads the model.
    """

    provenance: Provenance | None = None
    """What `load_model` read, so that `save_model` can write back what is not modelled here."""
    variables = _ByNodeName[MutableMapping[str, ArrayLike]]()
    saved_tables = _ByNodeName[list[SavedTable]]()
    opaque_state = _ByNodeName[OpaqueState | None]()
    # The nodes by the names that those attributes have for them, and the graph's revision then.
    _nodes: Mapping[str, Operation] = {}
    _revision: tuple[int, int, int] | None = None

    def __init__(
        self,
        graph: Graph,
        inputs: Endpoints = None,
        outputs: Endpoints = None,
        *,
        signatures: Mapping[str, Signature] | None = None,
        variables: Mapping[str, ArrayLike] | None = None,
        initializers: Names | None = None,
        assets: Mapping[str, PathLike] | Mapping[Tensor, PathLike] | None = None,
        tags: str | Iterable[str] = SERVE,
    ) -> None:
        if not isinstance(graph, Graph) or graph.function is not None:
            raise DTypeError(f"A model is made of a whole Graph, not {graph!r}.")
        self.graph = graph
        self.tags = as_tags(tags)
        self.signatures: dict[str, Signature] = {}
        if initializers is None:
            local = graph.get_collection(GraphKeys.LOCAL_VARIABLES)
            initializers = [v.initializer for v in local if hasattr(v, "initializer")]
            initializers += table_initializers(graph)
        self.initializers = find_ops(graph, initializers)
        self.assets = {
            find_tensor(graph, tensor): Path(path).absolute()
            for tensor, path in (_authored_assets(graph) if assets is None else assets).items()
        }
        given: Any = {} if variables is None else variables
        vars(self).update(variables=Values({}, given), saved_tables=[], opaque_state=None)
        for name in given:
            _variable(graph, name)
        for key, signature in (signatures or {}).items():
            self.signatures[key] = signature.in_graph(graph)
        if inputs is not None or outputs is not None:
            self.add_signature(DEFAULT_SIGNATURE, inputs, outputs)
        self._follow_renames()

    def _follow_renames(self) -> None:
        graph, state = self.graph, vars(self)
        if self._revision == (revision := (id(graph), graph.revision, len(graph))):
            return
        self._revision = revision
        former, self._nodes = self._nodes, dict(graph._by_name)
        renames = {old: op.name for old, op in former.items() if op.name != old and op in graph}
        freed = dict(getattr(state["variables"], "former_names", {}))
        if renames:
            freed = {old: renames.get(name, name) for old, name in freed.items()}
            freed |= {old: name for old, name in renames.items() if old in state["variables"]}
            taken = set(renames.values())
            same = {name: name for name in state["variables"] if name not in taken}
            if any(name in state["variables"] for name in (*renames, *taken)):
                state["variables"] = copy_values(state["variables"], same | renames)
            state["saved_tables"] = [
                table._replace(name=renames.get(table.name, table.name))
                for table in state["saved_tables"]
            ]
            if opaque := state["opaque_state"]:
                targets = [renames.get(name, name) for name in opaque.targets]
                state["opaque_state"] = opaque._replace(targets=targets)
        if freed:
            state["variables"].former_names = {k: v for k, v in freed.items() if k not in graph}

    def __getstate__(self) -> dict[str, object]:
        self._follow_renames()
        return {k: v for k, v in vars(self).items() if k not in ("_nodes", "_revision")}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._follow_renames()

    @classmethod
    def from_session(
        cls, session: Runs, inputs: Endpoints = None, outputs: Endpoints = None, **options: Any
    ) -> Model:
        """A model of a session's graph, with what its variables and mutable tables hold now.

        If the session was made of a model, that one's initializers and assets are the defaults.
        """
        if not hasattr(session, "run_signature"):
            raise DTypeError(f"Expected a Session, but got {type(session).__name__}.")
        source: Model | None = session._model
        if source is not None:
            options = {"initializers": source.initializers, "assets": source.assets} | options
        model = cls(session.graph, inputs, outputs, **options)
        stored = {table.name for table in source.saved_tables} if source else set()
        tables = table_contents(session, mutable_tables(model.graph))
        model.saved_tables = [t for t in tables if t.keys().size or t.name in stored]
        local = {variable.op for variable in model.graph.get_collection(GraphKeys.LOCAL_VARIABLES)}
        wanted = [op for op in variable_ops(model.graph) if op not in local]
        model.variables.update(variable_values(session, wanted))
        return model

    def update_variables(self, session: Runs) -> None:
        """Take what this model's variables and tables hold in a session, as after training."""
        graph = session.graph
        variables = [_variable(graph, name) for name in self.variables]
        self.variables.update(variable_values(session, variables))
        tables = [graph[table.name] for table in self.saved_tables if table.name in graph]
        self.saved_tables = table_contents(session, tables)

    def add_signature(
        self, key: str, inputs: Endpoints, outputs: Endpoints, *, method_name: str = PREDICT
    ) -> None:
        """Name a way to call the model. Give tensors by key, or in a list to go by their names."""
        if not isinstance(key, str) or not key:
            raise DTypeError(f"A signature's key is a string, not {key!r}.")
        signature = Signature.of(self.graph, inputs, outputs, method_name)
        if not signature.outputs:
            raise GraphError(f"The signature {key!r} needs at least one output.")
        self.signatures[key] = signature

    def remove_signature(self, key: str) -> None:
        """Remove a signature. Its nodes stay in the graph."""
        signature_of(self, key)
        del self.signatures[key]

    def rename_signature(self, key: str, new_key: str) -> None:
        """Give a signature a key that no other has."""
        signature_of(self, key)
        if not isinstance(new_key, str) or not new_key:
            raise DTypeError(f"A signature's key is a string, not {new_key!r}.")
        if new_key != key and new_key in self.signatures:
            raise GraphError(f"The model has a signature {new_key!r} already. Remove that first.")
        self.signatures[new_key] = self.signatures.pop(key)

    def edit_signature(
        self,
        key: str = DEFAULT_SIGNATURE,
        *,
        inputs: Endpoints = None,
        outputs: Endpoints = None,
        rename_inputs: Mapping[str, str] | None = None,
        rename_outputs: Mapping[str, str] | None = None,
        remove_inputs: str | Iterable[str] = (),
        remove_outputs: str | Iterable[str] = (),
    ) -> None:
        """Change a signature's keys: remove some, rename some, then add `inputs` and `outputs`.

        The renames are new keys by old ones. A result that could not be run is refused.
        """
        key = meant_key(self, key)
        self.signatures[key] = edited(
            signature_of(self, key),
            Signature.of(self.graph, inputs, outputs),
            {"inputs": rename_inputs or {}, "outputs": rename_outputs or {}},
            {"inputs": remove_inputs, "outputs": remove_outputs},
        )

    def with_graph(self, graph: Graph) -> Model:
        """This model around a copy of another graph, such as its own after an edit in a file.

        Values, signatures and all else go to the nodes of the same names. A node that differs from
        a removed one only by its name takes that one's place, with a notice.
        """
        old, graph = self.copy(), as_graph(graph).copy()
        if renames := find_renames(old.graph, graph):
            pairs = listed(f"{before} -> {after}" for before, after in renames.items())
            warnings.warn(f"Taken as renamed: {pairs}.", Notice, stacklevel=2)
        for before, after in renames.items():
            old.graph.rename(before, after)
        _copy_collections(old.graph, graph)
        try:
            model = _around(old, graph)
        except UnknownNameError as error:
            raise UnknownNameError(
                f"{error} A signature or an initializer of the model needs it. Keep that node "
                "under its name, or change the signature first."
            ) from None
        for op in variable_ops(graph):
            if op.name in model.variables and declared(op) != declared(old.graph[op.name]):
                _check_declared(op, old.value_of(old.graph[op.name]), old.graph[op.name])
        return model

    def value_of(self, variable: Operation) -> Array:
        """A variable's value as an array of its dtype. One that was set must fit its shape."""
        dtype, shape = declared(variable)
        value = self.variables[variable.name]
        try:
            array = to_array(value, dtype)[0]
        except GraphError as error:
            raise type(error)(f"The value of {variable.name!r} is wrong. {error}") from None
        # A model's own checkpoint is trusted, as training may have changed a variable's size.
        is_trusted = self.provenance is not None and variable.name not in changed_values(self)
        if not is_trusted and not shape.is_compatible_with(array.shape):
            raise ShapeError(
                f"The variable {variable.name!r} has the shape {shape}, "
                f"but its value has {array.shape}."
            )
        return array

    def copy(self) -> Model:
        """An independent model. What a checkpoint holds is still read only when it is needed."""
        model = copy_with_shared_values(self)
        model.variables = copy_values(self.variables, {name: name for name in self.variables})
        return model

    def __repr__(self) -> str:
        return (
            f"<tg.Model of {len(self.graph):,} operations and {len(self.variables):,} variables, "
            f"with signatures {list(self.signatures)}>"
        )


def copy_with_shared_values(model: Model) -> Model:
    """A model around a copy of the graph, whose `variables` are the original's."""
    return _around(model, model.graph.copy())


def _copy_collections(source: Graph, graph: Graph) -> None:
    """Give `graph` the collections of `source`, as far as it has nodes of the same names."""
    for key in source.get_all_collection_keys():
        items = graph.get_collection_ref(key)
        items.clear()
        for item in source.get_collection(key):
            if isinstance(item, Variable):
                nodes = item.handle, item.as_fetch(), item.initializer
                if all(has_name(graph, node) for node in nodes):
                    handle, value = (find_tensor(graph, node) for node in nodes[:2])
                    items.append(Variable._of_nodes(handle, value, find_op(graph, nodes[2])))
                    items[-1].trainable = item.trainable
            elif not isinstance(item, Tensor | Operation):
                items.append(item)
            elif has_name(graph, item):
                items.append((find_tensor if isinstance(item, Tensor) else find_op)(graph, item))


def _check_declared(variable: Operation, value: Array, former: Operation) -> None:
    dtype, shape = declared(variable)
    if dtype is not declared(former)[0] or not shape.is_compatible_with(value.shape):
        raise ShapeError(
            f"The variable {variable.name!r} is now {dtype} {shape}, but the model's value is "
            f"{declared(former)[0]} {value.shape}. Undo that edit."
        )


def _around(model: Model, graph: Graph) -> Model:
    """The model's parts on the nodes of the same names in `graph`."""
    new = copy(model)
    new.graph = graph
    new.signatures = {key: each.in_graph(graph) for key, each in model.signatures.items()}
    new.initializers = find_ops(graph, model.initializers)
    present = [tensor for tensor in model.assets if has_name(graph, tensor)]
    new.assets = {find_tensor(graph, tensor): model.assets[tensor] for tensor in present}
    new.saved_tables = list(model.saved_tables)
    if (state := model.opaque_state) and has_name(graph, state.restore):
        restore, filename = find_op(graph, state.restore), find_tensor(graph, state.filename)
        new.opaque_state = state._replace(restore=restore, filename=filename)
    new.provenance = model.provenance and model.provenance.in_graph(graph)
    return new


def keep_state(model: Model, names: Container[str]) -> None:
    """After edits of its graph, keep the state of just the nodes of these names."""
    graph = model.graph
    model.variables = copy_values(model.variables, {n: n for n in model.variables if n in names})
    model.saved_tables = [table for table in model.saved_tables if table.name in names]
    model.assets = {tensor: path for tensor, path in model.assets.items() if tensor.op in graph}
    if state := model.opaque_state:
        targets = [name for name in state.targets if name in names]
        model.opaque_state = state._replace(targets=targets) if state.restore in graph else None


def resolve_keys(model: Model, items: Names, side: Literal["inputs", "outputs"]) -> list[str]:
    """The names of these items, with each key of a signature replaced by its tensors' names."""
    sides = [getattr(signature, side) for signature in model.signatures.values()]
    found: list[str] = []
    given: list[Named] = one_or_many(items)
    for item, name in zip(given, names_of(given)):
        entries = [each[name] for each in sides if isinstance(item, str) and name in each]
        found += [part.name for entry in entries for part in parts(entry)] or [name]
    return list(dict.fromkeys(found))


def as_tags(tags: str | Iterable[str]) -> tuple[str, ...]:
    """Tags from a list, or from a string with commas between them."""
    given = tags.split(",") if isinstance(tags, str) else tags
    every = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(tag, str) for tag in every):
        raise DTypeError(f"Tags are strings, such as ['serve'], not {tags!r}.")
    return tuple(dict.fromkeys(filter(None, map(str.strip, every))))


def as_model(value: object) -> Model:
    """`value`, or an error that says how to get a model."""
    if not isinstance(value, Model):
        raise DTypeError(
            f"Expected a Model, but got {type(value).__name__}. Get one from `tg.load_model`, "
            "`tg.Model(graph, inputs, outputs)` or `tg.Model.from_session`."
        )
    return value


def meant_key(model: Model, key: str) -> str:
    """A model's only signature is also its default one."""
    is_only = key == DEFAULT_SIGNATURE and len(model.signatures) == 1
    return next(iter(model.signatures)) if is_only else key


def signature_of(model: Model, key: str) -> Signature:
    """The signature of this key, or an error that lists the keys."""
    if not isinstance(key, str):
        raise DTypeError("A signature's key comes first, and is a string such as 'predict'.")
    if key not in model.signatures:
        raise UnknownNameError(
            f"The model has no signature {key!r}.{suggest(key, model.signatures)} "
            f"Its signatures are {listed(model.signatures)}."
        )
    return model.signatures[key]


def changed_values(model: Model) -> Mapping[str, ArrayLike]:
    """The values that were set since the model was made."""
    return model.variables.maps[0] if isinstance(model.variables, Values) else model.variables


def _authored_assets(graph: Graph) -> dict[Tensor, Path]:
    """The listed assets that are safe to copy, as no loaded file chose their paths."""
    own, assets = graph.get_collection(AUTHORED_ASSETS), {}
    for item in graph.get_collection(GraphKeys.ASSET_FILEPATHS) if own else ():
        value = item.fact.constant if isinstance(item, Tensor) and item.dtype is string else None
        if value is not None and value.size == 1 and Path(os.fsdecode(value.item())) in own:
            assets[item] = Path(os.fsdecode(value.item()))
    return assets


def table_initializers(graph: Graph) -> list[Operation]:
    """Those in the collection, or else the ops that by their name run them all, in any scope."""
    listed = graph.get_collection(GraphKeys.TABLE_INITIALIZERS)
    ops = [find_op(graph, item) for item in listed if isinstance(item, Tensor | Operation)]
    if not ops and INIT_ALL_TABLES in graph:
        return [graph[INIT_ALL_TABLES]]
    return ops or [op for op in graph if op.name.endswith(f"/{INIT_ALL_TABLES}")]


def _variable(graph: Graph, name: str) -> Operation:
    if name not in graph or graph[name].type not in VARIABLE_OPS:
        hint = suggest(name, (op.name for op in variable_ops(graph)))
        raise UnknownNameError(f"The graph has no variable {name!r}.{hint}")
    return graph[name]
