"""Building any registered op from its signature. A mistake raises, and leaves nothing behind."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

from tensorgraph.builder.scopes import graph_of, op_scope
from tensorgraph.errors import DTypeError, Error, GraphError, ShapeError
from tensorgraph.graph.attr_binding import bind_attrs
from tensorgraph.graph.context import current
from tensorgraph.graph.graph import Graph
from tensorgraph.graph.names import check_name
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.tensor import NotAnArrayError, Tensor, TensorLike
from tensorgraph.registry import catalog
from tensorgraph.registry.schema import Arg, OpSchema, resolve
from tensorgraph.registry.traits import rank_faults, traits
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import Attr, Attrs
from tensorgraph.values.dims import SymbolicDim
from tensorgraph.values.dtypes import DType, DTypeLike, as_dtype
from tensorgraph.values.tensor_shape import TensorShape
from tensorgraph.values.tensors import TensorValue

_PREFERRED = (dtypes.float32, dtypes.int32)
_LONGEST_LITERAL = 8
_Literal: TypeAlias = int | str | tuple[int, ...]


def build(op_type: str, /, *inputs: object, name: str | None = None, **attrs: object) -> Tensor:
    """Build an op, and return its first output."""
    return create_op(op_type, inputs, attrs, name)._first


def build_all(
    op_type: str, /, *inputs: object, name: str | None = None, **attrs: object
) -> list[Tensor]:
    """Build an op, and return all of its outputs."""
    return create_op(op_type, inputs, attrs, name).outputs


def build_op(
    op_type: str, /, *inputs: object, name: str | None = None, **attrs: object
) -> Operation:
    """Build an op, and return the operation."""
    return create_op(op_type, inputs, attrs, name)


def create_op(
    op_type: str, inputs: Sequence[object], attrs: Mapping[str, Any], name: str | None = None
) -> Operation:
    """Build an op in the enclosing scopes, from one value or list for each of its named inputs.

    Python values become constants, dtype and length attrs follow from the inputs, and an attr that
    is None is left to its default.
    """
    graph = graph_of(inputs)
    schema = graph._functions.find_schema(op_type) or catalog.get_schema(op_type)
    if len(inputs) != len(schema.inputs):
        raise GraphError(f"{schema} takes {len(schema.inputs)} inputs, but got {len(inputs)}.")
    size, full_name = len(graph._ops), _claim_name(graph, op_type.lstrip("_"), name)
    operands: Sequence[Any] = inputs
    try:
        operands = _operands(graph, schema, inputs, attrs, full_name)
        flat: list[Tensor] = []
        signature: list[DType | tuple[DType, ...]] = []
        for operand in operands:
            if type(operand) is Tensor:
                flat.append(operand)
                signature.append(operand.dtype)
            else:
                flat += operand
                signature.append(tuple([tensor.dtype for tensor in operand]))
        return _append(graph, schema, full_name, flat, bind_attrs(schema, signature, attrs))
    except GraphError as error:
        shown = "".join(
            f"\n  {arg.name} = {_describe(operand)}"
            for arg, operand in zip(schema.inputs, operands)
        )
        graph._roll_back(size)
        graph._name_counts.pop(full_name.lower(), None)
        if any(map(_is_misplaced_handle, schema.inputs, inputs)):
            with graph.transaction():
                pairs = zip(schema.inputs, inputs)
                values = [_read(x) if _is_misplaced_handle(arg, x) else x for arg, x in pairs]
                return create_op(op_type, values, attrs, name)
        cause = str(error) if "\n" in str(error) else f"{str(error).rstrip('.')}.{shown}"
        raise type(error)(f"Cannot build {op_type} {full_name!r}: {cause}") from None


def _is_misplaced_handle(arg: Arg, value: object) -> bool:
    """Whether this is the tensor `w:0` of a variable, where TF1 would take that for its value."""
    is_handle = isinstance(value, Tensor) and value._op._type == "VarHandleOp"
    return is_handle and arg.dtype is not dtypes.resource


def _read(value: object) -> object:
    """The value of the variable whose handle this is. Anything else as it is."""
    if isinstance(value, Tensor) and value._op._type == "VarHandleOp":
        return build("ReadVariableOp", value, dtype=value._op.attrs.get("dtype"))
    return value


def _describe(operand: object) -> str:
    if isinstance(operand, Tensor):
        return f"{operand.name!r}, {operand.dtype} {operand.shape}"
    if isinstance(operand, list | tuple) and any(isinstance(item, Tensor) for item in operand):
        return f"[{'; '.join(map(_describe, operand[:12]))}]"
    return repr(operand) if isinstance(operand, TensorLike) else f"a {type(operand).__name__}"


def _claim_name(graph: Graph, default: str, name: str | None) -> str:
    if not name:
        return graph.unique_name(current.get().prefix + default)
    if isinstance(name, str) and name.endswith("/"):
        # A scope's own name, which entering the scope has reserved.
        check_name(name[:-1])
        return graph.unique_name(name[:-1]) if name[:-1] in graph._by_name else name[:-1]
    check_name(current.get().prefix + name if isinstance(name, str) else name)
    return graph.unique_name(current.get().prefix + name)


def _append(
    graph: Graph, schema: OpSchema, name: str, inputs: Sequence[Tensor], attrs: Attrs
) -> Operation:
    context, inference = current.get(), graph._inference
    if context.colocated_with:
        own = [op for op in context.colocated_with if op._graph is graph]
        names = [leader for op in own for leader in op._attrs.colocations or [op._name]]
        attrs = attrs.with_colocations(sorted(names))
    given, resolved = [tensor.fact for tensor in inputs], resolve(schema, attrs)
    op = Operation(graph, name, schema.name, attrs, context.device)
    op._inputs = tuple(inputs)
    try:
        facts = inference.apply(op, given, resolved)
    except Error:
        raise
    except Exception as error:
        raise ShapeError(
            f"its shape rule fails on these inputs and attrs, with {error!r}"
        ) from error
    for fault in (
        rank_faults(schema.name, resolved, given) if traits(schema.name).input_ranks else ()
    ):
        raise ShapeError(fault)
    if context.control_inputs:
        op._control = _control_inputs(graph, context.control_inputs, inputs)
    inference.facts[op] = facts
    if not context.device_functions:
        graph._insert(op)
        return op
    with graph.transaction():
        graph._insert(op)
        for place in context.device_functions:
            op._device = place(op)
    return op


def _control_inputs(
    graph: Graph, wanted: Iterable[Operation], inputs: Sequence[Tensor]
) -> tuple[Operation, ...]:
    producers = {tensor._op for tensor in inputs}
    capture = graph._function and graph._function.capture_control
    wanted = [capture(op) if capture and op not in graph._ops else op for op in wanted]
    for op in wanted:
        if op not in graph._ops:
            raise GraphError(f"its control dependency {op.name!r} is not in the same graph")
    return tuple([op for op in wanted if op not in producers])


def _operands(
    graph: Graph, schema: OpSchema, inputs: Sequence[object], attrs: Mapping[str, Any], name: str
) -> Sequence[Any]:
    """For each named input, a tensor of `graph` or a list of them."""
    ops = graph._ops
    for arg, value in zip(schema.inputs, inputs):
        if type(value) is not Tensor or value._op not in ops or arg.is_list:
            break
    else:
        return inputs

    groups = [_items(arg, value) for arg, value in zip(schema.inputs, inputs)]
    bound: dict[str, DType] = {}
    for arg, items in zip(schema.inputs, groups):
        if arg.type_attr and attrs.get(arg.type_attr) is not None:
            bound[arg.type_attr] = as_dtype(attrs[arg.type_attr])
        for item in items if arg.type_attr else ():
            if isinstance(item, TensorLike) and item.dtype is not dtypes.unknown:
                bound.setdefault(arg.type_attr, item.dtype)
    operands: list[Any] = []
    for arg, items in zip(schema.inputs, groups):
        tensors = []
        listed = attrs.get(arg.type_list_attr) or ()
        for index, item in enumerate(items):
            dtype = arg.dtype or bound.get(arg.type_attr)
            if index < len(listed):
                dtype = as_dtype(listed[index])
            if dtype is dtypes.resource:
                item = getattr(item, "handle", item)
            if type(item) is Tensor and item._op in ops:
                tensors.append(item)
                continue
            label = f"{name}/{arg.name}_{index}/" if arg.is_list else f"{name}/{arg.name}/"
            try:
                tensors.append(_convert(graph, item, dtype, label, _choices(schema, arg.type_attr)))
            except GraphError as error:
                raise type(error)(f"input {arg.name!r} is wrong. {error}") from None
            if arg.type_attr and tensors[-1].dtype is not dtypes.unknown:
                bound.setdefault(arg.type_attr, tensors[-1].dtype)
        operands.append(tensors if arg.is_list else tensors[0])
    return operands


def _items(arg: Arg, value: object) -> Sequence[object]:
    if not arg.is_list:
        return [value]
    if isinstance(value, TensorLike | str | bytes) or not isinstance(value, Iterable):
        raise DTypeError(f"input {arg.name!r} must be a list of tensors")
    return list(value)


@lru_cache(maxsize=1024)
def _choices(schema: OpSchema, type_attr: str) -> tuple[DType, ...]:
    """The dtypes to try in turn for a Python value that nothing else gives one."""
    spec = schema.attrs.get(type_attr)
    if spec is None:
        return ()
    allowed = sorted(spec.allowed or (), key=lambda dtype: dtype not in _PREFERRED)
    return (*([spec.default.value] if spec.default else []), dtypes.unknown, *allowed)


def _convert(
    graph: Graph,
    value: object,
    dtype: DType | None,
    name: str | None,
    choices: Sequence[DType] = (),
) -> Tensor:
    if isinstance(value, TensorLike):
        return _in_graph(graph, value.as_tensor())
    if isinstance(value, TensorShape):
        value = list(value)
        # A scalar's shape is an empty list, which would be taken for floats.
        if not value and dtype is None:
            dtype = dtypes.int64 if choices[:1] == (dtypes.int64,) else dtypes.int32
    if (literal := _as_literal(value)) is not None:
        return _add_const(graph, _literal_attrs(literal, dtype, tuple(choices)), name)
    try:
        constant = _constant_value(value, dtype, choices)
    except NotAnArrayError:
        if not isinstance(value, list | tuple):
            raise
        with op_scope(name, "packed", value) as scope:
            dtype = _first_dtype(value) or dtype
            parts = [_convert(graph, item, dtype, str(index)) for index, item in enumerate(value)]
            return build("Pack", parts, name=scope)
    return add_constant(graph, constant, name)


def _as_literal(value: object) -> _Literal | None:
    """A number or a short list of ints, as a key that tells 1 from 1.0 and 0.0 from -0.0."""
    if type(value) is int:
        return value
    if type(value) is float:
        return value.hex()
    is_list = type(value) is list or type(value) is tuple
    if is_list and isinstance(value, Sequence) and len(value) <= _LONGEST_LITERAL:
        return tuple(value) if all(type(item) is int for item in value) else None
    return None


@lru_cache(maxsize=1024)
def _literal_attrs(literal: _Literal, dtype: DType | None, choices: tuple[DType, ...]) -> Attrs:
    """Most constants are the same few axes, shapes and factors, which then share their attrs."""
    value: object = list(literal) if isinstance(literal, tuple) else literal
    value = float.fromhex(value) if isinstance(value, str) else value
    return _const_attrs(_constant_value(value, dtype, choices))


def _first_dtype(values: Sequence[object]) -> DType | None:
    for value in values:
        if isinstance(value, TensorLike):
            return value.dtype
        if isinstance(value, list | tuple) and (dtype := _first_dtype(value)):
            return dtype
    return None


def _constant_value(value: object, dtype: DType | None, choices: Sequence[DType]) -> TensorValue:
    if isinstance(value, TensorValue):
        return value
    try:
        natural = TensorValue.of(value, dtype)
    except DTypeError:
        if value is None:
            raise DTypeError(
                "None is not a tensor. It may be the gradient of something that the loss does not "
                "depend on, the result of a function with no `return`, or an unknown dimension, "
                "for which there is `tg.shape(x)[axis]`."
            ) from None
        dims = value if isinstance(value, list | tuple) else [value]
        if any(dim is None or isinstance(dim, SymbolicDim) for dim in dims):
            raise DTypeError(
                f"{value!r} is not known until the graph runs, so it cannot be a constant. For a "
                "dimension of x, use `tg.shape(x)[axis]`, or -1 in a reshape."
            ) from None
        raise
    if dtype is not None or not choices or hasattr(value, "dtype") or natural.dtype.is_bool:
        return natural
    # `unknown` marks the place of the value's own dtype: after the default, before the others.
    allowed = choices[choices.index(dtypes.unknown) + 1 :]
    for choice in choices:
        if choice is natural.dtype or (
            choice is dtypes.unknown and (not allowed or natural.dtype in allowed)
        ):
            return natural
        try:
            return TensorValue.of(value, choice)
        except DTypeError:
            continue
    return natural


def _in_graph(graph: Graph, tensor: Tensor) -> Tensor:
    if tensor._op in graph._ops:
        return tensor
    if tensor.graph is graph:
        raise GraphError(f"{tensor.name!r} was removed from the graph.")
    if graph._function is not None and graph._function.capture is not None:
        return graph._function.capture(tensor)
    if tensor.graph._function is not None:
        raise GraphError(
            f"{tensor.name!r} was made inside {tensor.graph._function}, and cannot be used outside "
            "it. Return it from the function, branch or loop body."
        )
    raise GraphError(
        f"{tensor.name!r} belongs to another graph than the other inputs. Build them all inside "
        "one `with graph.as_default():` block, or join the graphs with `tg.import_graph_def`."
    )


def add_constant(graph: Graph, value: TensorValue, name: str | None = None) -> Tensor:
    """Build a `Const` in the enclosing scopes."""
    return _add_const(graph, _const_attrs(value), name)


def _const_attrs(value: TensorValue) -> Attrs:
    return Attrs({"dtype": Attr("type", value.dtype), "value": Attr("tensor", value)})


def _add_const(graph: Graph, attrs: Attrs, name: str | None) -> Tensor:
    schema = catalog.get_schema("Const")
    return _append(graph, schema, _claim_name(graph, "Const", name), (), attrs)._first


def convert_to_tensor(
    value: object,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    preferred_dtype: DTypeLike | None = None,
    dtype_hint: DTypeLike | None = None,
) -> Tensor:
    """A tensor as it is, a variable's value, or a constant of a Python value or an array.

    A list that has tensors in it is stacked. The result must have `dtype`, if that is given; a
    Python value takes `preferred_dtype` if it fits. `dtype_hint` is another name for that.
    """
    preferred_dtype = preferred_dtype if dtype_hint is None else dtype_hint
    wanted = None if dtype is None else as_dtype(dtype).base_dtype
    choices = () if preferred_dtype is None else (as_dtype(preferred_dtype), dtypes.unknown)
    if isinstance(value, TensorLike):
        value = value.as_value()
    tensor = _convert(graph_of([value]), value, wanted, name, choices)
    if wanted is not None and tensor.dtype is not wanted and tensor.dtype is not dtypes.unknown:
        raise DTypeError(f"Expected {wanted}, but got {tensor!r}. Convert it with `tg.cast`.")
    return tensor


def convert_alike(*values: object) -> list[Tensor]:
    """Tensors of one graph, with Python values in the dtype of the first tensor among them."""
    values = tuple(map(_read, values))
    graph, dtype, tensors = graph_of(values), _first_dtype(values), []
    for value in values:
        tensors.append(_convert(graph, value, dtype, None))
        dtype = dtype or tensors[-1].dtype
    return tensors
