"""The nested arguments and results of a traced function, as an object graph encodes them."""

from __future__ import annotations

from collections.abc import Iterator

from tensorgraph.errors import FormatError
from tensorgraph.proto.model_pb2 import StructuredValue, TypeSpecProto
from tensorgraph.values import dtypes
from tensorgraph.values.tensor_shape import TensorShape

_TENSORS = ("tensor_spec_value", "bounded_tensor_spec_value")
_PYTHON_VALUES = ("float64_value", "int64_value", "string_value", "bool_value")


def items(value: StructuredValue) -> list[tuple[str, StructuredValue]]:
    """A container's items with their keys or positions, in the order of `tf.nest.flatten`."""
    kind = value.WhichOneof("kind")
    if kind == "dict_value":
        return [(key, value.dict_value.fields[key]) for key in sorted(value.dict_value.fields)]
    if kind == "named_tuple_value":
        return [(pair.key, pair.value) for pair in value.named_tuple_value.values]
    listed = value.list_value if kind == "list_value" else value.tuple_value
    return [(str(index), item) for index, item in enumerate(listed.values)]


def specs(
    value: StructuredValue, path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], StructuredValue]]:
    """Each plain or composite tensor, with the keys that lead to it. Python values are left out."""
    if value.WhichOneof("kind") in (*_TENSORS, "type_spec_value"):
        yield path, value
    for key, item in items(value):
        yield from specs(item, (*path, key))


def component_count(spec: TypeSpecProto) -> int:
    """How many plain tensors make up a composite one."""
    state = [item for _, item in items(spec.type_state)]
    if spec.num_flat_components > 0:
        return spec.num_flat_components
    # Older files do not state it.
    if spec.type_spec_class == TypeSpecProto.SPARSE_TENSOR_SPEC:
        return 3
    if spec.type_spec_class == TypeSpecProto.RAGGED_TENSOR_SPEC and len(state) > 2:
        return max(state[2].int64_value, 0) + 1
    raise FormatError(f"The file does not say how many tensors make up a {_class_name(spec)}.")


def as_text(value: StructuredValue) -> str:
    """As in `{'ids': int32 (None,), 'pad': True}`."""
    kind = value.WhichOneof("kind") or "none_value"
    if kind in _TENSORS:
        spec = getattr(value, kind)
        return f"{dtypes.from_enum(spec.dtype)} {TensorShape(spec.shape)}"
    if kind in _PYTHON_VALUES:
        return repr(getattr(value, kind))
    if kind == "type_spec_value":
        return _class_name(value.type_spec_value)
    if kind in ("dict_value", "named_tuple_value"):
        return "{" + ", ".join(f"{key!r}: {as_text(item)}" for key, item in items(value)) + "}"
    if kind in ("list_value", "tuple_value"):
        return "[" + ", ".join(as_text(item) for _, item in items(value)) + "]"
    return "None" if kind == "none_value" else f"<{kind.removesuffix('_value')}>"


def _class_name(spec: TypeSpecProto) -> str:
    return spec.type_spec_class_name.removesuffix("Spec") or "composite tensor"
