"""Checking one node against its op's signature."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Iterator
from functools import lru_cache

from tensorgraph.analysis.check.findings import Finding
from tensorgraph.errors import FormatError, LimitError, suggest
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.completion import implied_attrs, retyped_attrs
from tensorgraph.graph.op_types import WITHOUT_REFS
from tensorgraph.graph.operation import constant_value
from tensorgraph.registry import catalog
from tensorgraph.registry.schema import MAX_LIST_LENGTH, OpSchema
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import COLOCATION, Attr
from tensorgraph.values.shapes import MAX_RANK, MAX_SIZE

REPAIR = "`tensorgraph repair`"
# For each op on a ref variable, its equivalent once the variable has become a constant.
FOR_CONSTANTS = WITHOUT_REFS | {"AssignAdd": "Add", "AssignSub": "Sub", "Assign": "Identity"}
_VARIABLE_ACCESS = {"ResourceGather"} | {
    f"{verb}VariableOp" for verb in ("Read", "Assign", "AssignAdd", "AssignSub")
}


def signature_faults(op: Operation) -> Iterator[Finding]:
    """Unknown and removed ops, and wrong attrs and inputs."""
    schema = op.schema
    if schema is None:
        cure = f"{_nearest_op(op.type)}If it is a custom op, load its library before the graph"
        yield Finding.at(op, "unknown-op", f"the op {op.type!r} is unknown", cure)
        return
    if schema.op_def.HasField("deprecation"):
        removed = schema.op_def.deprecation.version
        if op.graph.producer >= removed:
            problem = f"{op.type} was removed in GraphDef version {removed}"
            yield Finding.at(op, "removed-op", problem, "Use the op that replaced it")
    if op.type != "_Retval" or op.graph.function is None:
        yield from _attr_faults(op, schema)
    yield from _input_faults(op)
    if op.type == "Const":
        yield from _constant_faults(op)
    elif op.type in _VARIABLE_ACCESS and op.inputs:
        yield from _variable_faults(op)


@lru_cache(maxsize=256)
def _nearest_op(op_type: str) -> str:
    return f"{suggest(op_type, catalog.op_types()).strip()} ".lstrip()


def _attr_faults(op: Operation, schema: OpSchema) -> Iterator[Finding]:
    entries = op.attrs.entries
    for name, spec in schema.attrs.items():
        if name not in entries:
            if spec.default is None:
                is_inferable = name in settled_attrs(op)
                cure = f"{REPAIR} infers it" if is_inferable else f"Set it to a {spec.kind}"
                yield Finding.at(op, "missing-attr", f"it lacks the attr {name!r}", cure)
        elif has_ref_dtype(entries[name]):
            problem = f"its attr {name!r} must not be a ref dtype"
            yield Finding.at(op, "bad-attr", problem, f"{REPAIR} makes it a plain one")
        elif violation := spec.violation(entries[name]) or _invalid_value(entries[name]):
            cure = f"{REPAIR} converts it" if name in retyped_attrs(op) else "Correct the attr"
            yield Finding.at(op, "bad-attr", f"its attr {name!r} {violation}", cure)
    for arg in schema.outputs + schema.inputs:
        count = op.resolved.values.get(arg.number_attr) if arg.number_attr else 0
        if isinstance(count, int) and not 0 <= count <= MAX_LIST_LENGTH:
            problem = f"its attr {arg.number_attr!r} asks for {count:,} tensors"
            yield Finding.at(op, "bad-attr", problem, "Correct the attr")
            break
    for name, attr in entries.items():
        if attr.kind == "placeholder" and not _is_given_by_callers(op, attr.value.name):
            problem = f"its attr {name!r} stands for {attr.value.name!r}, which no caller gives"
            yield Finding.at(op, "bad-attr", problem, "Give it a value")
        elif name == COLOCATION and not attr.has_kind("list(string)"):
            problem = f"its attr {name!r} must be list(string), but is {attr.kind}"
            yield Finding.at(op, "bad-attr", problem, "Correct or remove it")
        elif name not in schema.attrs and not name.startswith("_"):
            problem = f"{op.type} has no attr {name!r}, so TensorFlow ignores it"
            yield Finding.at(op, "unknown-attr", problem, "Correct or remove it", is_note=True)
    for function in op.attrs.functions():
        if function.name and op.graph.functions.find_schema(function.name) is None:
            problem = f"it names the function {function.name!r}, which is not in the library"
            yield Finding.at(op, "missing-function", problem, "Add the function")


def _dtypes_in(attr: Attr) -> tuple[dtypes.DType, ...]:
    if "type" not in attr.kind:
        return ()
    return (attr.value,) if attr.kind == "type" else tuple(attr.value)


def has_ref_dtype(attr: Attr) -> bool:
    """Whether an attr holds a dtype such as `float32_ref`, as one copied from a variable may."""
    return any(dtype is not dtype.base_dtype for dtype in _dtypes_in(attr))


def _invalid_value(attr: Attr) -> str | None:
    """Why no op takes this value."""
    for dtype in _dtypes_in(attr):
        if dtype is dtypes.unknown or dtype.name.startswith("dtype_"):
            return f"is {dtype.as_datatype_enum}, which is not the number of a dtype"
    if "shape" in attr.kind:
        proto = attr.proto()
        for shape in [proto.shape] if attr.kind == "shape" else proto.list.shape:
            sizes = [dim.size for dim in shape.dim]
            if sizes and (shape.unknown_rank or not _is_possible(sizes)):
                return f"is {reprlib.repr(sizes)}, which no tensor can have as its shape"
    return None


def _is_possible(sizes: list[int]) -> bool:
    return len(sizes) <= MAX_RANK and min(sizes) >= -1 and abs(math.prod(sizes)) <= MAX_SIZE


def _is_given_by_callers(op: Operation, name: str) -> bool:
    function = op.graph.function
    return function is not None and name in function.schema.attrs


def settled_attrs(op: Operation) -> dict[str, Attr]:
    """The missing attrs that the inputs or a Const's value determine, where no default fits."""
    if op.schema is None or op.schema.attrs.keys() <= op.attrs.entries.keys():
        return {}
    settled = implied_attrs(op, [tensor.dtype for tensor in op.inputs])
    return {
        name: attr
        for name, attr in settled.items()
        if op.schema.defaults.get(name) != attr.value
        if name in op.schema.attrs and not op.schema.attrs[name].violation(attr)
    }


def _input_faults(op: Operation) -> Iterator[Finding]:
    expected = op.resolved.input_dtypes()
    function = op.graph.function
    if expected is None or (function and any(arg.is_list for arg in function.schema.inputs)):
        return
    if len(expected) != len(op.inputs):
        problem = f"it has {len(op.inputs)} inputs, but {op.type} takes {len(expected)}"
        yield Finding.at(op, "input-count", problem, "Add or remove inputs")
        return
    for arg, span in op.resolved.input_spans():
        for index in span:
            tensor, wanted = op.inputs[index], expected[index]
            found = tensor.dtype
            if found is not wanted and dtypes.unknown not in (found, wanted):
                problem = f"its input {arg.name!r} must be {wanted}, but {tensor.name!r} is {found}"
                cure = "Put a Cast between them, or correct the attr"
                yield Finding.at(op, "dtype", problem, cure)
            elif arg.is_ref and is_plain_value(tensor):
                problem = f"{op.type} needs a variable, but {tensor.name!r} is a {tensor.op.type}"
                way = f"{REPAIR} fixes it" if op.type in FOR_CONSTANTS else "`extract` cuts it off"
                yield Finding.at(op, "ref-input", problem, f"Freezing leaves this behind; {way}")


def _variable_faults(op: Operation) -> Iterator[Finding]:
    handle, wanted = op.inputs[0].fact.handle, op.resolved.values.get("dtype")
    if handle and isinstance(wanted, dtypes.DType) and handle[0].dtype is not wanted:
        problem = f"its dtype is {wanted}, but {op.inputs[0].name!r} holds {handle[0].dtype}"
        yield Finding.at(op, "dtype", problem, "Correct the attr")


def is_plain_value(tensor: Tensor) -> bool:
    """Whether a tensor is known not to be a ref."""
    return tensor.op.resolved.dtypes is not None and not tensor.is_ref


def _constant_faults(op: Operation) -> Iterator[Finding]:
    value, declared = constant_value(op), op.resolved.values.get("dtype")
    if value is None:
        return
    if isinstance(declared, dtypes.DType) and value.dtype is not declared:
        problem = f"its dtype is {declared}, but its value is {value.dtype}"
        yield Finding.at(op, "bad-attr", problem, "Make the two agree")
    elif value.dtype.is_numpy_compatible:
        try:
            value.verify()
        except FormatError as error:
            is_too_large = isinstance(error, LimitError)
            cure = "Use Fill to make it" if is_too_large else "Correct its shape or content"
            yield Finding.at(op, "bad-attr", str(error).rstrip("."), cure, is_note=is_too_large)
