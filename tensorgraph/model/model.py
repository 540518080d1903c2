"""`Model`: a graph, with the values of its variables and the signatures that it is called by."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, MutableMapping
from copy import copy
from pathlib import Path
from typing import Any, Literal, Protocol

from numpy.typing import ArrayLike

from tensorgraph.builder.collections import GraphKeys
from tensorgraph.errors import DTypeError, GraphError, ShapeError, UnknownNameError, listed, suggest
from tensorgraph.files import PathLike
from tensorgraph.graph.graph import Graph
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
from tensorgraph.model.signature import DEFAULT_SIGNATURE, PREDICT, Endpoints, Signature, parts
from tensorgraph.model.values import OpaqueState, SavedTable, Values, copy_values
from tensorgraph.values.arrays import Array, to_array
from tensorgraph.values.nest import Nest

SERVE = "serve"
# TensorFlow's name for the op that loads all tables, by which a bare graph's is found.
INIT_ALL_TABLES = "init_all_tables"


class Runs(Protocol):
    """What a model asks of a `Session`."""

    _model: Model | None

    @property
    def graph(self) -> Graph: ...

    def run(self, fetches: Nest) -> Nest: ...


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
        tags: What a host asks for when it loads the model.
    """

    provenance: Provenance | None = None
    """What `load_model` read, so that `save_model` can write back what is not modelled here."""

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
            for tensor, path in (assets or {}).items()
        }
        given: Any = {} if variables is None else variables
        self.variables: MutableMapping[str, ArrayLike] = Values({}, given)
        for name in given:
            _variable(graph, name)
        for key, signature in (signatures or {}).items():
            self.signatures[key] = signature.in_graph(graph)
        if inputs is not None or outputs is not None:
            self.add_signature(DEFAULT_SIGNATURE, inputs, outputs)
        self.saved_tables: list[SavedTable] = []
        self.opaque_state: OpaqueState | None = None

    @classmethod
    def from_session(
        cls, session: Runs, inputs: Endpoints = None, outputs: Endpoints = None, **options: Any
    ) -> Model:
        """A model of a session's graph, with the values that its variables have now.

        If the session was made of a model, that one's initializers and assets are the defaults.
        """
        if not hasattr(session, "run_signature"):
            raise DTypeError(f"Expected a Session, but got {type(session).__name__}.")
        source: Model | None = session._model
        if source is not None:
            options = {"initializers": source.initializers, "assets": source.assets} | options
        model = cls(session.graph, inputs, outputs, **options)
        if source is not None:
            model.saved_tables = source.saved_tables
        local = {variable.op for variable in model.graph.get_collection(GraphKeys.LOCAL_VARIABLES)}
        wanted = [op for op in variable_ops(model.graph) if op not in local]
        model.variables.update(session.run({op.name: _read_of(op) for op in wanted}))
        return model

    def update_variables(self, session: Runs) -> None:
        """Take the values that this model's variables have in a session, as after training."""
        reads = {name: _read_of(_variable(session.graph, name)) for name in self.variables}
        self.variables.update(session.run(reads))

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
    new = copy(model)
    graph = new.graph = model.graph.copy()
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


def follow_renames(model: Model, names: Mapping[str, str]) -> None:
    """After edits of its graph, keep the state of just these nodes, under their new names."""
    graph = model.graph
    model.variables = copy_values(model.variables, names)
    tables = [table for table in model.saved_tables if table.name in names]
    model.saved_tables = [table._replace(name=names[table.name]) for table in tables]
    model.assets = {tensor: path for tensor, path in model.assets.items() if tensor.op in graph}
    if state := model.opaque_state:
        targets = [names[name] for name in state.targets if name in names]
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


def _read_of(variable: Operation) -> Tensor:
    """A tensor with the variable's value, added to the graph only if there is none."""
    graph, handle = variable.graph, variable.output()
    if variable.type != "VarHandleOp":
        return handle
    for user in handle.consumers():
        if user.type == "ReadVariableOp" and not user.control_inputs:
            return user.output()
    name = graph.unique_name(f"{variable.name}/Read/ReadVariableOp")
    return graph.add(
        "ReadVariableOp", [handle], {"dtype": declared(variable)[0]}, name=name
    ).output()
