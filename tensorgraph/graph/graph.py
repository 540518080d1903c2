"""`Graph`: operations by name and in order, and the primitives that edit them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from copy import deepcopy
from itertools import islice
from typing import Any, TypeAlias

from tensorgraph.errors import DTypeError, GraphError, UnknownNameError, listed, suggest
from tensorgraph.graph import context
from tensorgraph.graph.attr_binding import typed_attrs
from tensorgraph.graph.clone import copy_into
from tensorgraph.graph.function import Function
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.hooks import hooks
from tensorgraph.graph.inference.engine import Inference
from tensorgraph.graph.library import Library
from tensorgraph.graph.lookup import one_or_many
from tensorgraph.graph.names import check_name, check_text, reserve_name
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.serde import node_def
from tensorgraph.graph.serde.graph_def import encode_graph, read_into
from tensorgraph.graph.tensor import Tensor, TensorLike
from tensorgraph.graph.traversal import is_back_edge, reachable
from tensorgraph.graph.use_index import UseIndex
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import GraphDef, VersionDef
from tensorgraph.proto.wire import Buffer
from tensorgraph.values import shapes
from tensorgraph.values.attrs import STORED_SHAPES, Attrs
from tensorgraph.values.shapes import Shape

OpLike: TypeAlias = Operation | str
TensorOrName: TypeAlias = Tensor | str

# TensorFlow 2.19's. Any runtime takes it; 21 or less would change what a scalar placeholder means.
PRODUCER = 2129

_NO_ATTRS = Attrs({})
_NEW_HEADER = wire.serialize(GraphDef(versions=VersionDef(producer=PRODUCER)))


class Graph:
    """A dataflow graph, or the body of a function.

    Iterating gives its operations in file order, as they were when the iteration began. Each edit
    takes an operation or its name, and keeps users, colocation and inferred shapes right.
    """

    def __init__(self) -> None:
        self.seed: int | None = None
        self._ops: dict[Operation, None] = {}
        self._by_name: dict[str, Operation] = {}
        self._missing: dict[str, Operation] = {}
        self._name_counts: dict[str, int] = {}
        self._collections: dict[str, list[Any]] = {}
        # Kept for `variables` and for random ops, in the top-level graph alone.
        self._made_variables: list[Any] = []
        self._variable_store: object = None
        self._next_op_seed: int | None = None
        self._functions = Library(self)
        self._inference = Inference(self)
        self._use_index: UseIndex | None = None
        self._revision = 0
        self._finalized = False
        # The GraphDef's fields other than nodes and library.
        self._header = _NEW_HEADER
        self._producer = PRODUCER
        # The bytes that the graph was read from, until the first change.
        self._source: Buffer | None = None
        # What else the model's file held, as names by kind, so that a save can say what it drops.
        self._file_contents: dict[str, list[str]] = {}
        # Only in a function's body.
        self._function: Function | None = None
        self._ports: dict[Operation, dict[str, Tensor]] = {}

    def __len__(self) -> int:
        return len(self._ops)

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Operation]:
        return iter(list(self._ops))

    def __contains__(self, item: object) -> bool:
        return item in self._by_name if isinstance(item, str) else item in self._ops

    def __getitem__(self, name: str) -> Operation:
        op = self._by_name.get(name)
        if op is None:
            hint = suggest(node_def.split_index(str(name))[0], self._by_name)
            raise UnknownNameError(f"The graph has no operation {name!r}.{hint}")
        return op

    def __repr__(self) -> str:
        return f"<tg.Graph of {len(self):,} operations>"

    def _repr_svg_(self) -> str:
        return hooks.to_svg(self)

    def get_operations(self) -> list[Operation]:
        """All operations, in file order."""
        return list(self._ops)

    def get_operation_by_name(self, name: str) -> Operation:
        """The same as `graph[name]`."""
        return self[name]

    def get_tensor_by_name(self, name: str) -> Tensor:
        """The tensor `op:index`. An operation's name alone means its first output."""
        if not isinstance(name, str):
            raise DTypeError(f"Expected a tensor's name, such as 'x:0', but got {name!r}.")
        op_name, index = node_def.split_index(name)
        if op_name not in self._by_name and name in self._by_name:
            op_name, index = name, 0
        op = self[op_name]
        declared = op.resolved.dtypes
        if declared is not None and (index or 0) >= len(declared):
            raise UnknownNameError(
                f"There is no tensor {name!r}: {op.type} {op_name!r} has {len(declared)} outputs."
            )
        return op.output(index or 0)

    def as_graph_element(self, obj: str | Operation | TensorLike) -> Tensor | Operation:
        """The tensor `op:index` or the operation `op`; or the given one, if it is of this graph."""
        if isinstance(obj, str):
            return self[obj] if obj in self else self.get_tensor_by_name(obj)
        if isinstance(obj, TensorLike):
            return self._tensor(getattr(obj, "handle", obj))
        return self._op(obj)

    @property
    def functions(self) -> Library:
        """The functions by name. A graph and the bodies of its functions share them."""
        return self._functions

    @property
    def function(self) -> Function | None:
        """The function whose body this is, if it is one."""
        return self._function

    @property
    def producer(self) -> int:
        """The GraphDef version of the program that wrote the graph; 0 if it does not say."""
        return self._functions.graph._producer

    @property
    def versions(self) -> VersionDef:
        """A copy of what the file says about the versions that wrote it and that may read it."""
        return wire.parse(GraphDef, self._functions.graph._header).versions

    @property
    def revision(self) -> int:
        """A number that grows when an existing operation, function or shape changes.

        Adding an operation or a function leaves it as it is, as that outdates no run.
        """
        return self._revision

    def as_default(self) -> AbstractContextManager[Graph]:
        """A `with` block in which ops that have no inputs go to this graph."""
        return context.using_graph(self)

    def name_scope(self, name: str | None) -> AbstractContextManager[str]:
        """`tg.name_scope`, with this graph as the default."""
        return self._within("name_scope", name)

    def get_name_scope(self) -> str:
        """The enclosing name scope, such as `encoder/dense`, if this is the default graph."""
        with self.as_default():
            return context.current.get().prefix.removesuffix("/")

    def device(self, device_name: str | None) -> AbstractContextManager[None]:
        """`tg.device`, with this graph as the default."""
        return self._within("device", device_name)

    def control_dependencies(
        self, control_inputs: Iterable[Operation | TensorLike] | None
    ) -> AbstractContextManager[None]:
        """`tg.control_dependencies`, with this graph as the default."""
        return self._within("control_dependencies", control_inputs)

    def colocate_with(
        self, op: Operation | TensorLike | None, ignore_existing: bool = False
    ) -> AbstractContextManager[None]:
        """`tg.colocate_with`, with this graph as the default."""
        return self._within("colocate_with", op, ignore_existing)

    @contextmanager
    def _within(self, scope: str, *arguments: object) -> Iterator[Any]:
        with self.as_default(), hooks.scopes[scope](*arguments) as entered:
            yield entered

    def finalize(self) -> None:
        """Refuse new operations from now on, to catch a training loop that keeps adding some."""
        self._finalized = True

    @property
    def finalized(self) -> bool:
        """Whether `finalize` was called. A copy is not finalized."""
        return self._finalized

    def as_graph_def(self, *, add_shapes: bool = False) -> GraphDef:
        """A copy of the graph as a message; with `add_shapes`, with `_output_shapes` attrs."""
        message = wire.parse(GraphDef, b"".join(encode_graph(self)))
        for node in message.node if add_shapes else ():
            if found := [tensor.shape.as_proto() for tensor in self[node.name].outputs]:
                node.attr[STORED_SHAPES].Clear()
                node.attr[STORED_SHAPES].list.shape.extend(found)
        return message

    def copy(self) -> Graph:
        """An independent graph with the same content. Weights are immutable, and so are shared."""
        if self._function is not None:
            raise GraphError("A function's body is copied with its function: `function.copy`.")
        copy_into(copy := Graph(), self)
        return copy

    __copy__ = copy

    def __deepcopy__(self, memo: dict[int, object]) -> Graph:
        if self._function is None:
            return self.copy()
        return _body_of(deepcopy(self._functions.graph, memo), self._function.name)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickled as a GraphDef: following the edges would recurse as deep as the graph is."""
        if self._function is not None:
            return _body_of, (self._functions.graph, self._function.name)
        collections = {key: self.get_collection(key) for key in self._collections}
        declared = {op: known for op, known in self._inference.declared.items() if op in self._ops}
        made = [variable for variable in self._made_variables if variable._is_intact()]
        state = self.seed, self._name_counts, collections, declared
        private = made, self._variable_store, self._next_op_seed
        return decode_graph, (b"".join(encode_graph(self)),), state + private

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.seed, self._name_counts, self._collections, self._inference.declared, *rest = state
        if not rest:  # The first release kept these among the collections.
            (store,) = self._collections.pop("__shared_variables", [None])
            rest = [self._collections.pop("__made_variables", []), store, None]
        self._made_variables, self._variable_store, self._next_op_seed = rest

    def add_to_collection(self, name: str, value: object) -> None:
        """Append to a named list that stays with the graph in memory."""
        self._collections.setdefault(name, []).append(value)

    def get_collection(self, name: str, scope: str | None = None) -> list[Any]:
        """A copy of a collection; with `scope`, the items whose name starts with that pattern."""
        items = [item for item in self._collections.get(name, ()) if not _was_removed(item)]
        if scope is None:
            return items
        return [item for item in items if hasattr(item, "name") and re.match(scope, item.name)]

    def get_collection_ref(self, name: str) -> list[Any]:
        """The collection's own list, to change in place."""
        return self._collections.setdefault(name, [])

    def clear_collection(self, name: str) -> None:
        """Remove a collection, if there is one of this name."""
        self._collections.pop(name, None)

    def get_all_collection_keys(self) -> list[str]:
        """The names of the collections."""
        return list(self._collections)

    def unique_name(self, name: str) -> str:
        """Reserve `name`, or if an operation or a scope has it, `name_1`, `name_2` and so on."""
        return reserve_name(name, self._name_counts, self._by_name)

    def add(
        self,
        op_type: str,
        inputs: Iterable[TensorOrName] = (),
        attrs: Mapping[str, object] | None = None,
        *,
        name: str | None = None,
        device: str = "",
        control_inputs: Iterable[OpLike] = (),
    ) -> Operation:
        """Append a node just as given: no scope applies, and the op may be an unknown one.

        `raw_ops` is the checked way. A `name` must be free; without one, the op's is made unique.
        """
        check_text(op_type, "An op's type")
        check_text(device, "A device")
        if name is not None and check_text(name, "A name") in self._by_name:
            raise GraphError(f"The graph already has an operation {name!r}. Choose another name.")
        typed = self._typed(op_type, _NO_ATTRS if attrs is None else attrs)
        tensors = self._tensors(inputs)
        control = self._control_ops(control_inputs)
        op = Operation(self, name or self.unique_name(op_type), op_type, typed, device)
        op._inputs, op._control = tensors, control
        self._insert(op)
        return op

    def remove(self, ops: OpLike | Iterable[OpLike]) -> None:
        """Remove one operation or several, unless others still use them."""
        removed = self._op_set(ops)
        uses = self._uses()
        for op in removed:
            if self._function is not None and op in self._function._boundary:
                raise GraphError(f"{op.name!r} is part of the signature of {self._function}.")
            users = [user.name for user in uses.users(op) if user not in removed]
            if users:
                raise GraphError(
                    f"Cannot remove {op.name!r}, which is used by {listed(users)}. "
                    "Rewire those first, or remove them with it."
                )
        for op in removed:
            uses.discard(op)
            del self._ops[op]
            self._inference.drop(op)
        for op in removed:
            self._release_name(op, None)
        if removed:
            self._changed()

    def rename(self, op: OpLike, name: str) -> None:
        """Give an operation a free name. Inputs and colocations that refer to it follow."""
        op = self._op(op)
        if name == op._name:
            return
        check_name(name)
        if name in self._by_name:
            raise GraphError(f"Cannot rename {op.name!r} to {name!r}, which another operation has.")
        self._release_name(op, name)
        op._name = name
        for touched in (op, *op.users()):
            touched._source = None
        self._claim_name(op)
        self._changed()

    def update(
        self,
        op: OpLike,
        *,
        type: str | None = None,
        inputs: Iterable[TensorOrName] | None = None,
        control_inputs: Iterable[OpLike] | None = None,
        attrs: Mapping[str, object] | None = None,
        device: str | None = None,
    ) -> None:
        """Replace the given parts of an operation, which keeps its name, place and users."""
        op = self._op(op)
        op_type = op._type if type is None else check_text(type, "An op's type")
        device = op._device if device is None else check_text(device, "A device")
        tensors = op._inputs if inputs is None else self._tensors(inputs)
        control = op._control if control_inputs is None else self._control_ops(control_inputs)
        typed = op._attrs if attrs is None else self._typed(op_type, attrs)
        if self._function is not None and (type is not None or attrs is not None):
            # Inside a function, users spell out the names of this op's outputs.
            for user in op.users():
                user._source = None
        if type is not None:
            self._ports.pop(op, None)
        if type is not None or inputs is not None or attrs is not None:
            self._inference.forget(op)
        if self._use_index:
            self._use_index.discard(op)
        op._type, op._inputs, op._control, op._attrs = op_type, tensors, control, typed
        op._device, op._source = device, None
        if self._use_index:
            self._use_index.add(op)
        self._changed()

    def set_input(self, op: OpLike, index: int, tensor: TensorOrName) -> None:
        """Feed one input of an operation from another tensor."""
        op = self._op(op)
        inputs: list[TensorOrName] = list(op._inputs)
        if index not in range(-len(inputs), len(inputs)):
            raise GraphError(f"{op.name!r} has {len(inputs)} inputs, so none at index {index!r}.")
        inputs[index] = tensor
        self.update(op, inputs=inputs)

    def rewire(self, old: TensorOrName, new: TensorOrName, *, keep: Iterable[OpLike] = ()) -> None:
        """Make the consumers of `old` take `new`, except those in `keep` or that `new` needs."""
        source, target = self._tensor(old), self._tensor(new)
        kept, needed = self._op_set(keep), self._needed_after([target._op], source._op)
        for user in source.consumers():
            if user not in kept and (user not in needed or is_back_edge(target._op, user)):
                self.update(user, inputs=[target if t is source else t for t in user._inputs])

    def rewire_control(self, old: OpLike, new: Iterable[OpLike]) -> None:
        """Replace the control input `old` with those in `new`, in each operation that has it."""
        source, targets = self._producer_op(old), self._control_ops(new)
        needed = self._needed_after(targets, source)
        for user in source.users():
            if source in user._control and user not in needed:
                others = [op for op in user._control if op is not source]
                self.update(user, control_inputs=[*others, *targets])

    @staticmethod
    def _needed_after(ops: Iterable[Operation], start: Operation) -> dict[Operation, None]:
        """`ops` and their ancestors in the same iteration, without looking past `start`."""

        def needs(op: Operation) -> list[Operation]:
            return [o for o in op.dependencies() if o is not start and not is_back_edge(o, op)]

        return reachable(ops, needs)

    def set_attr(self, op: OpLike, name: str, value: object) -> None:
        """Set an attr to a plain value or an AttrValue, or with None, remove it."""
        op = self._op(op)
        typed = None if value is None else self._typed(op._type, {name: value}).entry(name)
        self.update(op, attrs=op._attrs.updated({name: typed}))

    def set_device(self, op: OpLike, device: str) -> None:
        """Place an operation; an empty string leaves that to the runtime."""
        self.update(op, device=device)

    def reorder(self, ops: Iterable[OpLike]) -> None:
        """Put all the operations in the given order."""
        order = self._op_set(ops)
        if len(order) != len(self._ops):
            raise GraphError(f"An order must name all {len(self)} operations, not {len(order)}.")
        self._ops = order
        self._changed()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A `with` block whose added operations and functions are removed again if it raises."""
        size, functions = len(self._ops), len(self._functions)
        try:
            yield
        except BaseException:
            self._roll_back(size)
            for name in list(self._functions)[functions:]:
                self._functions.remove(name)
            raise

    def _roll_back(self, size: int) -> None:
        boundary = self._function._boundary if self._function else ()
        added = islice(reversed(self._ops), max(len(self._ops) - size, 0))
        removed = {op: None for op in added if op not in boundary}
        if removed and all(user in removed for op in removed for user in op.users()):
            self.remove(removed)
            for op in removed:
                self._name_counts.pop(op._name.lower(), None)

    def _op(self, op: object) -> Operation:
        if isinstance(op, str):
            return self[op]
        if not isinstance(op, Operation):
            raise DTypeError(f"Expected an operation or its name, but got {op!r}.")
        if op not in self._ops:
            state = "is not in its graph" if op._graph is self else "belongs to another graph"
            raise GraphError(f"The operation {op.name!r} {state}.")
        return op

    def _producer_op(self, op: object) -> Operation:
        """As `_op`, but a missing node may be an input too."""
        is_missing = isinstance(op, Operation) and self._missing.get(op._name) is op
        return op if isinstance(op, Operation) and is_missing else self._op(op)

    def _tensor(self, tensor: object) -> Tensor:
        if isinstance(tensor, str):
            return self.get_tensor_by_name(tensor)
        if not isinstance(tensor, Tensor):
            raise DTypeError(f"Expected a tensor or its name, but got {tensor!r}.")
        self._producer_op(tensor._op)
        return tensor

    def _op_set(self, ops: object) -> dict[Operation, None]:
        return dict.fromkeys(map(self._op, one_or_many(ops)))

    def _control_ops(self, ops: object) -> tuple[Operation, ...]:
        return tuple(dict.fromkeys(map(self._producer_op, one_or_many(ops))))

    def _tensors(self, tensors: object) -> tuple[Tensor, ...]:
        return tuple(map(self._tensor, one_or_many(tensors)))

    def _typed(self, op_type: str, attrs: Mapping[str, object]) -> Attrs:
        if isinstance(attrs, Attrs):
            return attrs
        return typed_attrs(op_type, self._functions.find_schema(op_type), attrs)

    def _insert(self, op: Operation) -> None:
        if self._finalized:
            self._inference.drop(op)
            raise GraphError(
                "The graph is finalized, and takes no new operations. Build all of them before "
                "`finalize`, and then only run them."
            )
        self._ops[op] = None
        if self._use_index:
            self._use_index.add(op)
        self._claim_name(op)
        self._source = None
        if self._function is not None:
            self._function._changed()

    def _claim_name(self, op: Operation) -> None:
        self._by_name[op._name] = op
        missing = self._missing.get(op._name)
        if missing is not None:
            # Inputs that dangled now mean this node, as they would in the saved file.
            for user in missing.users():
                self.update(
                    user,
                    inputs=[op.output(t._index) if t._op is missing else t for t in user._inputs],
                    control_inputs=[op if c is missing else c for c in user._control],
                )
            del self._missing[op._name]

    def _release_name(self, op: Operation, new_name: str | None) -> None:
        name = op._name
        if self._by_name.get(name) is not op:
            return
        del self._by_name[name]
        for other in self._uses().colocated_with(name):
            names = [new_name if old == name else old for old in other._attrs.colocations]
            self.update(other, attrs=other._attrs.with_colocations(filter(None, names)))
        if len(self._by_name) + (op in self._ops) < len(self._ops):
            duplicates = (other for other in self._ops if other._name == name and other is not op)
            self._by_name.update((name, other) for other in islice(duplicates, 1))

    def _missing_op(self, name: str) -> Operation:
        if name not in self._missing:
            self._missing[name] = Operation(self, name, "", _NO_ATTRS)
        return self._missing[name]

    def _uses(self) -> UseIndex:
        if self._use_index is None:
            with collector_paused():
                self._use_index = UseIndex(self._ops)
        return self._use_index

    def _declare(self, tensor: Tensor, shape: Shape) -> None:
        known = self._inference.declared.setdefault(tensor._op, {})
        earlier = known.get(tensor._index)
        known[tensor._index] = shape if earlier is None else shapes.merge(earlier, shape)
        self._inference.forget(tensor._op)
        self._revision += 1
        if self._function is not None:
            self._functions._calls.forget(self._function.name)
            self._functions.graph._revision += 1

    def _changed(self) -> None:
        self._revision += 1
        self._source = None
        if self._function is not None:
            self._function._changed()

    def _new_body(self, function: Function) -> Graph:
        body = Graph()
        body._functions, body._function = self._functions, function
        return body


def _body_of(graph: Graph, function_name: str) -> Graph:
    return graph.functions[function_name].graph


def _was_removed(item: object) -> bool:
    op = getattr(item, "op", None) if isinstance(item, TensorLike) else item
    return isinstance(op, Operation) and op not in op._graph._ops


def as_graph(value: object) -> Graph:
    """`value`, or an error that says how to get a graph."""
    if isinstance(value, Graph):
        return value
    hint = ""
    if hasattr(value, "signatures"):
        hint = " Give its `.graph`. To keep the weights, use `tg.freeze` or `tg.save_model`."
    elif isinstance(value, str | os.PathLike):
        hint = " Read the file with `tg.load`."
    elif isinstance(value, bytes) or wire.is_message(value, "GraphDef"):
        hint = " Read it with `tg.loads`."
    raise DTypeError(f"Expected a Graph, but got {type(value).__name__}.{hint}")


def decode_graph(data: Buffer) -> Graph:
    """The graph in the bytes of a GraphDef. Its weights stay views of `data`."""
    return read_into(Graph(), data)
