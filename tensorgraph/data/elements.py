"""A dataset's elements: nests of tuples and dicts, which dataset ops take as flat tensors."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from tensorgraph.builder import build, build_all, convert_to_tensor
from tensorgraph.control_flow.conditionals import static_shape
from tensorgraph.control_flow.structures import structure_of
from tensorgraph.errors import DTypeError, GraphError
from tensorgraph.graph import Tensor
from tensorgraph.ops.sparse_tensor import SparseInput, SparseTensor
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DType, DTypeLike, as_dtype
from tensorgraph.values.nest import Nest, flatten, map_leaves, ordered_keys, pack_as
from tensorgraph.values.tensor_shape import ShapeLike, TensorShape


@dataclass(frozen=True)
class TensorSpec:
    """The shape and dtype of one tensor of each element."""

    shape: TensorShape
    dtype: DType
    value_type: ClassVar[type] = Tensor

    def _stored(self) -> TensorSpec:
        """The spec of the one tensor that dataset ops carry for such a value."""
        return self

    def _decode(self, tensor: Tensor) -> object:
        return tensor

    def _reshaped(self, change: Callable[[TensorShape], ShapeLike]) -> Self:
        if self.shape.rank is None:
            return self
        return replace(self, shape=TensorShape(change(self.shape)))


class SparseTensorSpec(TensorSpec):
    """The dense shape and dtype of one `SparseTensor` of each element."""

    value_type = SparseTensor

    def _stored(self) -> TensorSpec:
        # Batching stacks the serialized tensors, and deserializing then joins them.
        return TensorSpec(TensorShape(None), dtypes.variant)

    def _decode(self, tensor: Tensor) -> SparseTensor:
        indices, values, sizes = build_all("DeserializeSparse", tensor, dtype=self.dtype)
        indices.set_shape([None, self.shape.rank])
        sizes.set_shape([self.shape.rank])
        sparse = SparseTensor(indices, values, sizes)
        sparse.set_shape(self.shape)
        return sparse


class Structured:
    """What yields elements of one structure: a dataset or an iterator."""

    element_spec: Nest
    """For each part of an element, its `shape` and `dtype`."""

    @property
    def output_types(self) -> Nest:
        """The dtype of each part of an element."""
        return map_leaves(lambda spec: spec.dtype, self.element_spec)

    @property
    def output_shapes(self) -> Nest:
        """The shape of each part of an element."""
        return map_leaves(lambda spec: spec.shape, self.element_spec)

    @property
    def output_classes(self) -> Nest:
        """For each part of an element: `Tensor`, `SparseTensor` or `Dataset`."""
        return map_leaves(lambda spec: spec.value_type, self.element_spec)


def map_parts(change: Callable[[Nest], Nest], element: Nest) -> Nest:
    """`map_leaves` as datasets see a nest, in which a list is a tensor and not a structure."""
    if isinstance(element, Mapping):
        items = {key: map_parts(change, element[key]) for key in ordered_keys(element)}
        return {key: items[key] for key in element}
    if isinstance(element, tuple) and not isinstance(element, SparseInput):
        return tuple.__new__(type(element), [map_parts(change, item) for item in element])
    return change(element)


def spec_of(tensor: Tensor | SparseTensor) -> TensorSpec:
    kind = SparseTensorSpec if isinstance(tensor, SparseTensor) else TensorSpec
    return kind(static_shape(tensor.shape.dims), tensor.dtype)


def encode_tensor(part: object, *, by_rows: bool = False) -> tuple[TensorSpec, Tensor]:
    """A dense or sparse value's spec, and its one tensor. With `by_rows`, that can be sliced."""
    if not isinstance(part, SparseInput):
        tensor = convert_to_tensor(part, name="component")
        return spec_of(tensor), tensor
    sparse = SparseTensor.from_value(part)
    op_type = "SerializeManySparse" if by_rows else "SerializeSparse"
    return spec_of(sparse), build(op_type, *sparse._parts(), out_type=dtypes.variant)


def decode(specs: Nest, tensors: Iterable[Tensor]) -> Nest:
    """An element from its flat tensors."""
    return pack_as(specs, [spec._decode(tensor) for spec, tensor in zip(flatten(specs), tensors)])


def stored_attrs(specs: Nest) -> dict[str, list[DType] | list[TensorShape]]:
    """The attrs by which a dataset or iterator op states its flat tensors."""
    stored = [spec._stored() for spec in flatten(specs)]
    return {
        "output_types": [spec.dtype for spec in stored],
        "output_shapes": [spec.shape for spec in stored],
    }


def aligned(specs: Nest, given: Nest, role: str) -> list[Nest]:
    """What `given` has in the place of each spec. That may be a list or tuple, as a shape is."""
    if isinstance(specs, Mapping):
        if isinstance(given, Mapping) and given.keys() == specs.keys():
            keys = ordered_keys(specs)
            return [leaf for key in keys for leaf in aligned(specs[key], given[key], role)]
    elif not isinstance(specs, tuple):
        return [given]
    elif isinstance(given, tuple | list) and len(given) == len(specs):
        return [leaf for pair in zip(specs, given) for leaf in aligned(*pair, role)]
    raise GraphError(
        f"`{role}` must have the structure of an element, but has {given!r} for {specs!r}."
    )


def declared_specs(types: Nest, shapes: Nest, classes: Nest) -> Nest:
    """Specs from TF1's three nests. Only the first is required."""
    types = map_parts(as_dtype, tuple(types) if isinstance(types, list) else types)
    count = len(flatten(types))

    def spec(dtype: DTypeLike, shape: ShapeLike, value_type: type) -> TensorSpec:
        kind = SparseTensorSpec if value_type is SparseTensor else TensorSpec
        return kind(static_shape(TensorShape(shape).dims), as_dtype(dtype))

    sizes = [None] * count if shapes is None else aligned(types, shapes, "output_shapes")
    kinds = [Tensor] * count if classes is None else aligned(types, classes, "output_classes")
    return pack_as(types, map(spec, flatten(types), sizes, kinds))


def paired(first: Nest, second: Nest, rule: str) -> list[tuple[TensorSpec, TensorSpec]]:
    """The specs of two elements side by side. Only their shapes may differ."""
    pairs = list(zip(flatten(first), flatten(second)))
    if structure_of(first) != structure_of(second) or any(
        type(one) is not type(other) or one.dtype is not other.dtype for one, other in pairs
    ):
        raise DTypeError(f"{rule}, but one has {first} and the other {second}.")
    return pairs
