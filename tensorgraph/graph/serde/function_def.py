"""Reading and writing what a FunctionDef says about its arguments and results."""

from __future__ import annotations

import re

from tensorgraph.proto.graph_pb2 import FunctionDef, OpDef
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import STORED_SHAPES
from tensorgraph.values.dtypes import DType
from tensorgraph.values.facts import TensorType
from tensorgraph.values.tensor_shape import TensorShape

_INPUT_SHAPES = "_input_shapes"


def argument_name(name: str) -> str:
    """The nearest name that a signature allows."""
    plain = re.sub(r"[^a-z0-9_]", "_", name.lower())
    return plain if plain[:1].isalpha() else f"arg_{plain}"


def declared_dtype(arg: OpDef.ArgDef) -> DType:
    """The dtype of an argument or result; `unknown` if an attr of the call decides it."""
    return dtypes.from_enum(arg.type).base_dtype


def declare_dtype(arg: OpDef.ArgDef, dtype: DType) -> None:
    """Set the dtype of an argument or result, and drop what described the old one."""
    if arg.type != dtype.as_datatype_enum:
        arg.type = dtype.as_datatype_enum  # type: ignore[assignment]
        for field in ("type_attr", "handle_data", "experimental_full_type"):
            arg.ClearField(field)


def arguments(header: FunctionDef) -> list[TensorType]:
    """What the function declares of each argument."""
    listed = header.attr[_INPUT_SHAPES].list.shape if _INPUT_SHAPES in header.attr else []
    tensor_types = []
    for index, arg in enumerate(header.signature.input_arg):
        attrs = header.arg_attr[index].attr if index in header.arg_attr else {}
        own = attrs[STORED_SHAPES].list.shape if STORED_SHAPES in attrs else []
        stated = [*own, *listed[index : index + 1], None][0]
        handle = tuple(
            TensorType(dtypes.from_enum(entry.dtype), TensorShape(entry.shape).dims)
            for entry in arg.handle_data
        )
        # For a resource, the stated shape may be the handle's or the value's.
        dtype = declared_dtype(arg)
        shape = None if dtype is dtypes.resource else TensorShape(stated).dims
        tensor_types.append(
            TensorType(dtype, shape, handle if handle and dtype is dtypes.resource else None)
        )
    return tensor_types


def declare_argument(header: FunctionDef, index: int, tensor_type: TensorType) -> None:
    """Replace what the function declares of one argument."""
    arg = header.signature.input_arg[index]
    declare_dtype(arg, tensor_type.dtype)
    del arg.handle_data[:]
    for entry in tensor_type.handle or () if tensor_type.dtype is dtypes.resource else ():
        shape = TensorShape(entry.shape).as_proto()
        arg.handle_data.add(dtype=entry.dtype.as_datatype_enum, shape=shape)
    header.attr.pop(_INPUT_SHAPES, None)
    if tensor_type.shape is not None and tensor_type.dtype.is_numpy_compatible:
        stated = header.arg_attr[index].attr[STORED_SHAPES].list.shape
        del stated[:]
        stated.append(TensorShape(tensor_type.shape).as_proto())
    elif index in header.arg_attr:
        header.arg_attr[index].attr.pop(STORED_SHAPES, None)


def remove_argument(header: FunctionDef, index: int) -> None:
    """Remove one argument, and renumber what is said of those after it."""
    old = FunctionDef()
    old.CopyFrom(header)
    del header.signature.input_arg[index]
    if _INPUT_SHAPES in header.attr:
        del header.attr[_INPUT_SHAPES].list.shape[index : index + 1]
    header.arg_attr.clear()
    header.resource_arg_unique_id.clear()
    for position in old.arg_attr.keys() - {index}:
        header.arg_attr[position - (position > index)].CopyFrom(old.arg_attr[position])
    for position in old.resource_arg_unique_id.keys() - {index}:
        unique_id = old.resource_arg_unique_id[position]
        header.resource_arg_unique_id[position - (position > index)] = unique_id


def name_boundary(
    header: FunctionDef, arguments: list[str], results: list[str], control_outputs: list[str]
) -> None:
    """Bring the header up to date with the names in an edited body."""
    signature = header.signature
    for arg, name in zip(signature.input_arg, arguments):
        arg.name = name
    for arg, reference in zip(signature.output_arg, results):
        header.ret[arg.name] = reference
    if set(header.control_ret.values()) != set(control_outputs):
        header.control_ret.clear()
        header.control_ret.update({name: name for name in control_outputs})
        signature.control_output[:] = control_outputs
