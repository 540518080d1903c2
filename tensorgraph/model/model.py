"""`Model`: a graph, with the values of its variables and the signatures that it is called by."""

from __future__ import annotations

import os
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from tensorgraph.builder.collections import GraphKeys
from tensorgraph.errors import DTypeError, GraphError, ShapeError, UnknownNameError, listed, suggest
from tensorgraph.files import PathLike
from tensorgraph.graph.graph import Graph
from tensorgraph.graph.op_types import VARIABLE_OPS
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.tensor import Tensor
from tensorgraph.graph.variables import declared, variable_ops
from tensorgraph.model.signature import (
    DEFAULT_SIGNATURE,
    PREDICT,
    Signature,
    own_operation,
    own_tensor,
)
from tensorgraph.values.arrays import Array, to_array
from tensorgraph.values.dtypes import DType
from tensorgraph.values.tensor_shape import TensorShape

SERVE = "serve"
# TensorFlow's name for the op that loads all tables, by which a bare graph's is found.
INIT_ALL_TABLES = "init_all_tables"

_STARTUP = "tensorgraph.startup"
# Each run has a cost of its own, and each holds its values in memory twice.
_BYTES_IN_A_STEP = 64 << 20

Step: TypeAlias = tuple[list[Operation], dict[Tensor, Any]]


class SavedTable(NamedTuple):
    """The contents that a checkpoint has for a mutable table, by the name of the table's node."""

    name: str
    keys: Callable[[], Array]
    values: Callable[[], Array]


class OpaqueState(NamedTuple):
    """State in a checkpoint that only the model's own restore op can bring back."""

    restore: Operation
    filename: Tensor
    prefix: str
    # The names of the nodes that it goes to, as far as they are known.
    targets: list[str]


class Values(ChainMap[str, Any]):
    """Values by variable name. Those that were set lie over those that are read on demand."""

    def __missing__(self, name: str) -> Any:
        raise UnknownNameError(f"No variable {name!r} has a value.{suggest(name, self)}")

    def __repr__(self) -> str:
        return f"<values of {len(self):,} variables>"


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

    def __init__(
        self,
        graph: Graph,
        inputs: Any = None,
        outputs: Any = None,
        *,
        signatures: Mapping[str, Signature] | None = None,
        variables: Mapping[str, Any] | None = None,
        initializers: Iterable[Any] | None = None,
        assets: Mapping[Any, PathLike] | None = None,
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
        self.initializers = [own_operation(graph, op) for op in initializers]
        self.assets = {
            own_tensor(graph, tensor): Path(path).absolute()
            for tensor, path in (assets or {}).items()
        }
        given: Any = {} if variables is None else variables
        self.variables: MutableMapping[str, Any] = Values({}, given)
        for name in given:
            _variable(graph, name)
        for key, signature in (signatures or {}).items():
            self.signatures[key] = signature.in_graph(graph)
        if inputs is not None or outputs is not None:
            self.add_signature(DEFAULT_SIGNATURE, inputs, outputs)
        self.saved_tables: list[SavedTable] = []
        self.opaque_state: OpaqueState | None = None
        self.origin: Any = None
        """What `load_model` read, so that `save_model` can write back what is not modelled here."""

    @classmethod
    def from_session(
        cls, session: Any, inputs: Any = None, outputs: Any = None, **options: Any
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
        model.variables.update(session.run({op.name: _a_read(op) for op in wanted}))
        return model

    def update_variables(self, session: Any) -> None:
        """Take the values that this model's variables have in a session, as after training."""
        reads = {name: _a_read(_variable(session.graph, name)) for name in self.variables}
        self.variables.update(session.run(reads))

    def add_signature(
        self, key: str, inputs: Any, outputs: Any, *, method_name: str = PREDICT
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
        is_trusted = self.origin is not None and variable.name not in changed_values(self)
        if not is_trusted and not shape.is_compatible_with(array.shape):
            raise ShapeError(
                f"The variable {variable.name!r} has the shape {shape}, "
                f"but its value has {array.shape}."
            )
        return array

    def startup(self) -> tuple[Graph, Iterator[Step]]:
        """A copy of the graph with more nodes, and the runs of it that make a session ready."""
        graph = self.graph.copy()
        assignments = {
            op: _add_assignment(graph[op.name])
            for op in variable_ops(self.graph)
            if op.name in self.variables
        }
        contents = {}
        for table in (table for table in self.saved_tables if table.name in graph):
            arrays = table.keys(), table.values()
            fed = [_add_placeholder(graph[table.name], to_array(array)[1]) for array in arrays]
            op = add_table_import(graph[table.name], fed, f"{_STARTUP}/{table.name}/import")
            contents[op] = dict(zip(fed, arrays))
        return graph, self._steps(graph, assignments, contents)

    def _steps(
        self,
        graph: Graph,
        assignments: Mapping[Operation, Operation],
        contents: Mapping[Operation, dict[Tensor, Any]],
    ) -> Iterator[Step]:
        paths = {
            own_tensor(graph, tensor): os.fsencode(path)
            for tensor, path in self.assets.items()
            if tensor.op in self.graph
        }
        if (state := self.opaque_state) and state.restore.name in graph:
            filename = {own_tensor(graph, state.filename): os.fsencode(state.prefix)}
            yield [graph[state.restore.name]], paths | filename
        targets, feeds, size = list[Operation](), dict[Tensor, Any](), 0
        for count, (variable, assignment) in enumerate(assignments.items(), 1):
            value = feeds[assignment.inputs[1]] = self.value_of(variable)
            targets.append(assignment)
            size += value.nbytes
            if size > _BYTES_IN_A_STEP or count == len(assignments):
                yield targets, feeds
                targets, feeds, size = [], {}, 0
        yield from (([op], arrays) for op, arrays in contents.items())
        if self.initializers:
            yield [own_operation(graph, op) for op in self.initializers], paths

    def __repr__(self) -> str:
        return (
            f"<tg.Model of {len(self.graph):,} operations and {len(self.variables):,} variables, "
            f"with signatures {list(self.signatures)}>"
        )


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


def changed_values(model: Model) -> Mapping[str, Any]:
    """The values that were set since the model was made."""
    return model.variables.maps[0] if isinstance(model.variables, Values) else model.variables


def table_initializers(graph: Graph) -> list[Operation]:
    """Those in the collection, or else the ops that by their name run them all, in any scope."""
    listed = graph.get_collection(GraphKeys.TABLE_INITIALIZERS)
    ops = [own_operation(graph, item) for item in listed if isinstance(item, Tensor | Operation)]
    if not ops and INIT_ALL_TABLES in graph:
        return [graph[INIT_ALL_TABLES]]
    return ops or [op for op in graph if op.name.endswith(f"/{INIT_ALL_TABLES}")]


def _variable(graph: Graph, name: str) -> Operation:
    if name not in graph or graph[name].type not in VARIABLE_OPS:
        hint = suggest(name, (op.name for op in variable_ops(graph)))
        raise UnknownNameError(f"The graph has no variable {name!r}.{hint}")
    return graph[name]


def _a_read(variable: Operation) -> Tensor:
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


def add_table_import(table: Operation, contents: list[Tensor], name: str) -> Operation:
    """A new op that gives a mutable table these keys and values."""
    graph, handle, (keys, values) = table.graph, table.output(), contents
    return graph.add(
        "LookupTableImport" if handle.is_ref else "LookupTableImportV2",
        [handle, keys, values],
        {"Tin": keys.dtype, "Tout": values.dtype},
        name=graph.unique_name(name),
    )


def _add_placeholder(owner: Operation, dtype: DType) -> Tensor:
    name = owner.graph.unique_name(f"{_STARTUP}/{owner.name}/value")
    attrs = {"dtype": dtype, "shape": TensorShape(None)}
    return owner.graph.add("Placeholder", (), attrs, name=name).output()


def _add_assignment(variable: Operation) -> Operation:
    graph, dtype = variable.graph, declared(variable)[0]
    inputs = [variable.output(), _add_placeholder(variable, dtype)]
    name = graph.unique_name(f"{_STARTUP}/{variable.name}/Assign")
    if variable.type == "VarHandleOp":
        return graph.add("AssignVariableOp", inputs, {"dtype": dtype}, name=name)
    attrs = {"T": dtype, "validate_shape": False, "use_locking": True}
    return graph.add("Assign", inputs, attrs, name=name)
