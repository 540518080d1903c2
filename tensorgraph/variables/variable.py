"""Resource variables."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from typing import Any, ClassVar

from tensorgraph.builder import build, build_all, build_op, convert_to_tensor, create_op
from tensorgraph.builder.collections import GraphKeys, get_collection
from tensorgraph.builder.scopes import (
    as_operation,
    control_dependencies,
    graph_of,
    name_scope,
    op_scope,
)
from tensorgraph.errors import DTypeError, GraphError, ShapeError
from tensorgraph.graph import Graph, Operation, Tensor, TensorInput, TensorLike
from tensorgraph.graph.clone import CloneMap, clone
from tensorgraph.graph.context import current, using
from tensorgraph.graph.tensor import SessionLike
from tensorgraph.graph.traversal import ancestors, topological_order
from tensorgraph.graph.variables import SHARED_READ
from tensorgraph.ops.basics import group
from tensorgraph.ops.rules.gradients import IndexedSlices
from tensorgraph.ops.state.variables import stored
from tensorgraph.registry.catalog import get_schema
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DType, DTypeLike
from tensorgraph.values.tensor_shape import ShapeLike, TensorShape
from tensorgraph.variables.initializers import Initializer


def at_top_level(graph: Graph) -> AbstractContextManager[None]:
    """Build outside any function and control dependency, where things that run once belong."""
    return using(current.get()._replace(graph=graph.functions.graph, control_inputs=()))


def init_scope() -> AbstractContextManager[None]:
    """A `with` block that builds outside any function, branch, loop and control dependency."""
    return at_top_level(graph_of(()))


class Variable(TensorLike):
    """A tensor that keeps its value from one run to the next, once its `initializer` has run.

    Each use in an op reads it anew, under the control dependencies of that place.

    Args:
        initial_value: A tensor, a Python value, or a function that returns one.
        trainable: Whether optimizers update it by default. True unless given.
        collections: Where to list it, in place of `GraphKeys.GLOBAL_VARIABLES`.
        validate_shape: Whether the initial value's shape must be fully known.
        constraint: A function that optimizers apply to the value after each update.
        use_resource: Every variable is a resource variable. With False, gradients and device
            functions treat it as one of TF1's ref variables.
        shape: A less specific shape than the initial value's, to let it change size.
    """

    __slots__ = (
        "_acts_as_ref",
        "_value",
        "constraint",
        "handle",
        "initial_value",
        "initializer",
        "trainable",
    )
    _default_use_resource: ClassVar[bool] = True

    def __init__(
        self,
        initial_value: TensorInput | Callable[[], TensorInput],
        trainable: bool | None = None,
        collections: Iterable[str] | None = None,
        validate_shape: bool = True,
        *,
        name: str | None = None,
        dtype: DTypeLike | None = None,
        constraint: Callable[[Tensor], Tensor] | None = None,
        use_resource: bool | None = None,
        shape: ShapeLike = None,
    ) -> None:
        if isinstance(trainable, str) or isinstance(collections, str):
            raise DTypeError("Give a variable's name as `name=`, and its `collections` as a list.")
        if isinstance(initial_value, Initializer):
            raise DTypeError(
                "An initializer needs a shape. Call it with one, or give both to `tg.get_variable`."
            )
        self.trainable = trainable is None or bool(trainable)
        self.constraint = constraint
        self._acts_as_ref = not (
            self._default_use_resource if use_resource is None else use_resource
        )
        graph = graph_of([initial_value]).functions.graph
        if isinstance(initial_value, Tensor):
            _check_not_in_function(initial_value)
        with at_top_level(graph), op_scope(name, "Variable") as scope:
            with name_scope("Initializer"):
                value = initial_value() if callable(initial_value) else initial_value
                self.initial_value = convert_to_tensor(value, dtype, "initial_value")
            declared = _declared_shape(self.initial_value, shape, validate_shape)
            dtype = self.initial_value.dtype
            with _placed_as_ref(scope, dtype, declared) if self._acts_as_ref else nullcontext():
                self.handle = _new_handle(scope, dtype, declared)
            start = _from_initialized_values(self.initial_value)
            self.initializer = build_op("AssignVariableOp", self.handle, start, name="Assign")
            self._value = self.read_value(SHARED_READ)
        keys = [GraphKeys.GLOBAL_VARIABLES] if collections is None else list(collections)
        for key in dict.fromkeys(keys + [GraphKeys.TRAINABLE_VARIABLES] * self.trainable):
            graph.add_to_collection(key, self)
        graph._made_variables.append(self)

    @classmethod
    def from_handle(cls, handle: Tensor | Operation) -> Variable:
        """The variable behind a loaded `VarHandleOp`, with its initializer if it has one.

        Otherwise its `initializer` leaves the value as it is.
        """
        op = as_operation(handle)
        if op.type != "VarHandleOp":
            raise DTypeError(
                f"{op.name!r} is a {op.type}, and not a resource variable. To train it, make a "
                "`tg.Variable` of its value and put that in its place with `graph.rewire`."
            )
        with at_top_level(op.graph):
            name, dtype = f"{op.name}/{SHARED_READ}/", stored(op.output().fact).dtype
            value = build("ReadVariableOp", op.output(), dtype=dtype, name=name)
            initializer = _initializer_of(op.output()) or build_op(
                "AssignVariableOp",
                op.output(),
                build("ReadVariableOp", op.output(), dtype=dtype, name=f"{op.name}/initial_value/"),
                name=f"{op.name}/Assign/",
            )
        return cls._of_nodes(op.output(), value, initializer)

    @classmethod
    def _of_nodes(cls, handle: Tensor, value: Tensor, initializer: Operation) -> Variable:
        """A variable whose nodes exist already."""
        self = cls.__new__(cls)
        self.handle, self._value, self.initializer = handle, value, initializer
        self.initial_value, self.trainable, self.constraint = initializer.inputs[1], True, None
        return self

    @property
    def op(self) -> Operation:
        """The `VarHandleOp`."""
        return self.handle.op

    @property
    def name(self) -> str:
        return self.handle.name

    @property
    def graph(self) -> Graph:
        return self.handle.graph

    @property
    def device(self) -> str:
        return self.handle.device

    @property
    def dtype(self) -> DType:
        return stored(self.handle.fact).dtype

    @property
    def shape(self) -> TensorShape:
        return TensorShape.of_sizes(stored(self.handle.fact).shape)

    def as_tensor(self) -> Tensor:
        return self.read_value()

    def value(self) -> Tensor:
        """The value here: a new read in a body or under control dependencies, else a shared one."""
        is_plain = not current.get().control_inputs and graph_of([self]) is self.graph
        return self._value if is_plain else self.read_value()

    def as_value(self) -> Tensor:
        return self.value()

    def as_fetch(self) -> Tensor:
        return self._value

    def eval(self, session: SessionLike | None = None) -> Any:  # type: ignore[override]
        """The value in `session`, or else in that of the enclosing `with` block."""
        return self._value.eval(session=session)

    def read_value(self, name: str | None = None) -> Tensor:
        """A new read, under the enclosing control dependencies."""
        return build("ReadVariableOp", self.handle, dtype=self.dtype, name=name)

    def sparse_read(self, indices: TensorInput, name: str | None = None) -> Tensor:
        """The rows at `indices`, without reading the rest. Their gradient is sparse."""
        return build(
            "ResourceGather", self.handle, indices, dtype=self.dtype, name=name or "Gather"
        )

    def initialized_value(self) -> Tensor:
        """The value if the variable has one, and else its initial value."""
        with at_top_level(self.graph):
            return _initialized_value(self.handle, self.initializer.inputs[1])

    def assign(
        self,
        value: TensorInput,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        """Set the variable. Returns the new value, or without `read_value`, the operation."""
        return self._update("AssignVariableOp", [value], name, read_value)

    def assign_add(
        self,
        delta: TensorInput,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        """Add to the variable, as `assign` sets it."""
        return self._update("AssignAddVariableOp", [delta], name, read_value)

    def assign_sub(
        self,
        delta: TensorInput,
        use_locking: bool = False,
        name: str | None = None,
        read_value: bool = True,
    ) -> Any:
        """Subtract from the variable, as `assign` sets it."""
        return self._update("AssignSubVariableOp", [delta], name, read_value)

    def scatter_update(
        self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None
    ) -> Tensor:
        """Set some rows. Returns the new value."""
        return self._scatter("Update", sparse_delta, name)

    def scatter_add(
        self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None
    ) -> Tensor:
        """Add to some rows. Returns the new value."""
        return self._scatter("Add", sparse_delta, name)

    def scatter_sub(
        self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None
    ) -> Tensor:
        """Subtract from some rows. Returns the new value."""
        return self._scatter("Sub", sparse_delta, name)

    def scatter_nd_update(
        self, indices: TensorInput, updates: TensorInput, name: str | None = None
    ) -> Tensor:
        """Set some elements or slices. Returns the new value."""
        result: Tensor = self._update("ResourceScatterNdUpdate", [indices, updates], name)
        return result

    def _scatter(self, how: str, rows: IndexedSlices, name: str | None) -> Tensor:
        result: Tensor = self._update(f"ResourceScatter{how}", [rows.indices, rows.values], name)
        return result

    def set_shape(self, shape: ShapeLike) -> None:
        """Check a shape against the declared one, which it cannot add to."""
        if refines(shape, self.shape) or not self.shape.is_compatible_with(shape):
            raise ShapeError(
                f"Cannot set the shape of {self!r}. Give it as `shape=` when making it."
            )

    def _update(
        self,
        op_type: str,
        inputs: Sequence[TensorInput],
        name: str | None,
        read_value: bool = True,
        **attrs: object,
    ) -> Any:
        default_name = op_type.removesuffix("VariableOp") if read_value else op_type
        with op_scope(name, default_name, self.handle) as scope:
            if op_type == "AssignVariableOp":
                inputs = [self._checked(*inputs)]
            own_name = None if read_value else scope
            attrs["dtype" if "dtype" in get_schema(op_type).attrs else "T"] = self.dtype
            update = create_op(op_type, [self.handle, *inputs], attrs, own_name)
            if not read_value:
                return update
            with control_dependencies([update]):
                value = self.read_value()
            # An assignment is no function of the variable's earlier value, as a plain read is.
            return build("StopGradient", value, name=scope)

    def _checked(self, value: TensorInput) -> TensorInput:
        """The kernel accepts any shape, which would falsify what was inferred from ours."""
        needs_check = isinstance(value, TensorLike) and refines(self.shape, value.shape)
        return build("EnsureShape", value, shape=self.shape) if needs_check else value

    def load(self, value: TensorInput, session: SessionLike | None = None) -> None:
        """Set the variable in a session, without adding to the graph."""
        self.initializer.run({self.initializer.inputs[1]: value}, session)

    def _is_intact(self) -> bool:
        """Whether no edit has removed any of its nodes."""
        ops = self.op, self._value.op, self.initial_value.op, self.initializer
        return all(op in self.graph for op in ops)

    def _rebound(self, mapping: CloneMap) -> Variable:
        new = copy(self)
        new.handle, new._value = mapping[self.handle], mapping[self._value]
        new.initial_value, new.initializer = mapping[self.initial_value], mapping[self.initializer]
        return new

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Variable) and other.handle is self.handle

    def __hash__(self) -> int:
        return hash(self.handle)

    def __repr__(self) -> str:
        return f"<tg.Variable {self.name!r} shape={self.shape} dtype={self.dtype}>"


class RefVariable(Variable):
    """A `VariableV2` of an imported TF1 graph. Its `handle` is the ref."""

    __slots__ = ()

    def read_value(self, name: str | None = None) -> Tensor:
        return build("Identity", self.handle, name=name or "read")

    def sparse_read(self, indices: TensorInput, name: str | None = None) -> Tensor:
        return build("GatherV2", self.handle, indices, 0, name=name or "Gather")

    def initialized_value(self) -> Tensor:
        with at_top_level(self.graph), op_scope(None, "initialized_value", self.handle) as scope:
            is_ready = is_variable_initialized(self)
            value = build("Identity", build_all("RefSwitch", self.handle, is_ready)[1])
            start = build("Switch", self.initializer.inputs[1], is_ready)
            return build("Merge", [start, value], name=scope)

    def _update(
        self,
        op_type: str,
        inputs: Sequence[TensorInput],
        name: str | None,
        read_value: bool = True,
        **attrs: object,
    ) -> Tensor | Operation:
        op_type = op_type.removeprefix("Resource").removesuffix("VariableOp")
        update = create_op(op_type, [self.handle, *inputs], attrs, name)
        return update.output() if read_value else update


def variable_of(handle: Tensor) -> Variable:
    """The variable that was made or loaded with this handle, or else a new object for it."""
    function = handle.graph.function
    # In a body that is being traced, a variable is a captured argument.
    handle = getattr(function and function.capture, "origins", {}).get(handle, handle)
    graph = handle.graph
    known = [*graph._made_variables, *graph.get_collection(GraphKeys.GLOBAL_VARIABLES)]
    found = next((v for v in known if isinstance(v, Variable) and v.handle is handle), None)
    return Variable.from_handle(handle) if found is None else found


def handles_acting_as_refs(graph: Graph) -> set[Tensor]:
    """Those of the variables that TF1 would have made as ref variables."""
    # A loaded variable, or one from an older pickle, has no such flag.
    return {v.handle for v in graph._made_variables if getattr(v, "_acts_as_ref", False)}


def refines(shape: ShapeLike, known: TensorShape) -> bool:
    """Whether `shape` agrees with what is known, and adds to it."""
    return known.is_compatible_with(shape) and known.merge_with(shape) != known


def _check_not_in_function(initial_value: Tensor) -> None:
    if initial_value.graph.function is not None:
        raise GraphError(
            f"A variable cannot start from {initial_value.name!r}, which is made inside a "
            "function, branch or loop. Give a function that returns the value: "
            "`tg.Variable(lambda: ...)`."
        )


def _declared_shape(initial_value: Tensor, shape: ShapeLike, validate: bool) -> TensorShape:
    if shape is not None or not validate:
        return TensorShape(shape)
    if not initial_value.shape.is_fully_defined():
        raise ShapeError(
            f"A variable needs a fully known shape, but would start from {initial_value!r}. "
            "Pass `validate_shape=False` to allow that."
        )
    return initial_value.shape


def _placed_as_ref(scope: str, dtype: DType, shape: TensorShape) -> AbstractContextManager[None]:
    """TF1's device functions know a variable by the type `VariableV2`, so they are shown one."""
    outer = current.get()
    if not outer.device_functions:
        return nullcontext()
    with using(outer._replace(graph=Graph())):
        ref = build("VariableV2", dtype=dtype, shape=shape, name=scope)
    return using(outer._replace(device=ref.device, device_functions=()))


def _new_handle(scope: str, dtype: DType, shape: TensorShape) -> Tensor:
    handle = build("VarHandleOp", dtype=dtype, shape=shape, shared_name=scope[:-1], name=scope)
    if handle.op.name != scope[:-1]:
        # Handles with one shared name are one variable, so it must follow the unique node name.
        handle.graph.set_attr(handle.op, "shared_name", handle.op.name)
    return handle


def _initializer_of(handle: Tensor) -> Operation | None:
    return next((op for op in handle.consumers() if op.type == "AssignVariableOp"), None)


def _initialized_value(handle: Tensor, initial_value: Tensor) -> Tensor:
    with op_scope(None, "initialized_value", handle) as scope:
        is_ready = build("VarIsInitializedOp", handle)
        ready_handle = build_all("Switch", handle, is_ready)[1]
        value = build("ReadVariableOp", ready_handle, dtype=initial_value.dtype)
        return build("Merge", [build("Switch", initial_value, is_ready), value], name=scope)


def _from_initialized_values(value: Tensor) -> Tensor:
    """`value`, computed so that it needs no other variable to have been initialized first."""
    graph, prefix, clones = value.graph, current.get().prefix, CloneMap()
    needed = ancestors([value.op])
    if all(op.type != "ReadVariableOp" for op in needed):
        return value
    for op in topological_order(needed):
        if op.type == "ReadVariableOp" and not op.control_inputs:
            if initializer := _initializer_of(op.inputs[0]):
                clones.tensors[op.output()] = _initialized_value(*initializer.inputs)
        elif any(clones[tensor] is not tensor for tensor in op.inputs):
            clone([op], graph, clones, name=lambda op: graph.unique_name(prefix + op.name))
    return clones[value]


def global_variables(scope: str | None = None) -> list[Variable]:
    """The default graph's variables, optimizers' own included, in the order they were made."""
    return get_collection(GraphKeys.GLOBAL_VARIABLES, scope)


def trainable_variables(scope: str | None = None) -> list[Variable]:
    """The default graph's variables that optimizers update."""
    return get_collection(GraphKeys.TRAINABLE_VARIABLES, scope)


def local_variables(scope: str | None = None) -> list[Variable]:
    """The default graph's variables in `GraphKeys.LOCAL_VARIABLES`, which are not saved."""
    return get_collection(GraphKeys.LOCAL_VARIABLES, scope)


def variables_initializer(var_list: Iterable[Variable], name: str = "init") -> Operation:
    """An operation that gives these variables their initial values."""
    variables = None if isinstance(var_list, TensorLike) else list(var_list)
    if variables is None or not all(isinstance(variable, Variable) for variable in variables):
        raise DTypeError(f"Expected a list of variables, but got {var_list!r}.")
    return group([variable.initializer for variable in variables], name=name)


def global_variables_initializer() -> Operation:
    """An operation named `init` that initializes every variable made so far."""
    return variables_initializer(global_variables())


def local_variables_initializer() -> Operation:
    """An operation that initializes the variables in `GraphKeys.LOCAL_VARIABLES`."""
    return variables_initializer(local_variables())


def model_variables(scope: str | None = None) -> list[Variable]:
    """The default graph's variables in `GraphKeys.MODEL_VARIABLES`."""
    return get_collection(GraphKeys.MODEL_VARIABLES, scope)


def moving_average_variables(scope: str | None = None) -> list[Variable]:
    """The default graph's variables that an `ExponentialMovingAverage` follows."""
    return get_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, scope)


def is_variable_initialized(variable: Variable) -> Tensor:
    """Whether the variable has a value in the session that runs this."""
    is_ref = variable.handle.is_ref
    return build("IsVariableInitialized" if is_ref else "VarIsInitializedOp", variable.handle)


def report_uninitialized_variables(
    var_list: Iterable[Variable] | None = None, name: str = "report_uninitialized_variables"
) -> Tensor:
    """The names of the variables that have no value. Default: of the global and local ones."""
    variables = global_variables() + local_variables() if var_list is None else list(var_list)
    with op_scope(name, name, variables):
        names = convert_to_tensor([variable.op.name for variable in variables], dtypes.string)
        flags = convert_to_tensor(list(map(is_variable_initialized, variables)), dtypes.bool_)
        return names[~flags]
