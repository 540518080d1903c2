"""`TensorArray`, on the `TensorList` ops."""

from __future__ import annotations

from copy import copy

from tensorgraph.builder import build, build_op, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops.control.list_handles import Contents
from tensorgraph.ops.control.lists import ANY_SHAPE
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DTypeLike, as_dtype
from tensorgraph.values.shapes import Shape
from tensorgraph.values.tensor_shape import ShapeLike, TensorShape


class TensorArray:
    """A list of tensors that a loop can read and fill. A write returns a new array.

    Args:
        size: How many elements there are. One that is never written reads as zeros.
        dynamic_size: Whether writing past the end makes the array longer.
        clear_after_read: Has no effect; it is here for ported programs.
        infer_shape: Has no effect; shapes are always inferred, and elements may differ.
        flow: The list itself, in place of a new one.
        element_shape: What each element must fit.
    """

    __slots__ = ("dtype", "dynamic_size", "flow")

    def __init__(
        self,
        dtype: DTypeLike,
        size: TensorInput = 0,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        *,
        flow: Tensor | None = None,
        infer_shape: bool = True,
        element_shape: ShapeLike = None,
        name: str | None = None,
    ) -> None:
        self.dtype = as_dtype(dtype)
        self.dynamic_size = bool(dynamic_size)
        if flow is None:
            with op_scope(name, "TensorArray", size) as scope:
                shape = _shape_tensor(TensorShape(element_shape).dims)
                flow = build("TensorListReserve", shape, size, element_dtype=self.dtype, name=scope)
        self.flow = flow
        """The list itself, as a variant tensor."""

    def _with_flow(self, flow: Tensor) -> TensorArray:
        """An array like this one around another list."""
        array = copy(self)
        array.flow = flow
        return array

    @property
    def element_shape(self) -> TensorShape:
        """What is known of each element."""
        return TensorShape.of_sizes(Contents.of(self.flow.fact).element(self.dtype).shape)

    def size(self, name: str | None = None) -> Tensor:
        """The number of elements."""
        return build("TensorListLength", self.flow, name=name)

    def identity(self) -> TensorArray:
        """The same array, under the enclosing control dependencies."""
        return self._with_flow(build("Identity", self.flow))

    def close(self, name: str | None = None) -> Operation:
        """An op that does nothing: a list is freed after its last use."""
        return build_op("NoOp", name=name)

    def read(self, index: TensorInput, name: str | None = None) -> Tensor:
        """One element."""
        with op_scope(name, "TensorArrayRead", self.flow) as scope:
            position = convert_to_tensor(index, dtypes.int32, "index")
            if position.shape.rank != 0:
                # Given several, the kernel would end the process.
                position = build("Reshape", position, convert_to_tensor([], dtypes.int32))
            return self._read("TensorListGetItem", scope, position)

    def gather(self, indices: TensorInput, name: str | None = None) -> Tensor:
        """Some elements, along a new first axis."""
        with op_scope(name, "TensorArrayGather", self.flow) as scope:
            return self._read("TensorListGather", scope, indices)

    def stack(self, name: str | None = None) -> Tensor:
        """All elements, along a new first axis."""
        with op_scope(name, "TensorArrayStack", self.flow) as scope:
            return self._read("TensorListStack", scope)

    def concat(self, name: str | None = None) -> Tensor:
        """All elements, along their own first axis."""
        shape = self.element_shape.dims
        with op_scope(name, "TensorArrayConcat", self.flow) as scope:
            inputs = (
                _shape_tensor(shape and (None, *shape[1:])),
                convert_to_tensor([], dtypes.int64),
            )
            return build(
                "TensorListConcatV2", self.flow, *inputs, element_dtype=self.dtype, name=scope
            )

    def write(self, index: TensorInput, value: TensorInput, name: str | None = None) -> TensorArray:
        """The array with one element set."""
        with op_scope(name, "TensorArrayWrite", self.flow) as scope:
            item = convert_to_tensor(value, self.dtype)
            grows = {"resize_if_index_out_of_bounds": self.dynamic_size or None}
            flow = build("TensorListSetItem", self.flow, index, item, name=scope, **grows)
        return self._with_flow(flow)

    def scatter(
        self, indices: TensorInput, value: TensorInput, name: str | None = None
    ) -> TensorArray:
        """The array with the elements at `indices` set to the rows of `value`."""
        with op_scope(name, "TensorArrayScatter", self.flow) as scope:
            rows = convert_to_tensor(value, self.dtype)
            flow = build("TensorListScatterIntoExistingList", self.flow, rows, indices, name=scope)
        return self._with_flow(flow)

    def unstack(self, value: TensorInput, name: str | None = None) -> TensorArray:
        """The array with the rows of `value` first. It keeps a size that is known to be larger."""
        with op_scope(name, "TensorArrayUnstack", self.flow) as scope:
            rows = convert_to_tensor(value, self.dtype)
            length = Contents.of(self.flow.fact).length
            count = rows.shape[0] if rows.shape.rank else None
            if isinstance(length, int) and isinstance(count, int) and count < length:
                return self.scatter(build("Range", 0, count, 1), rows, scope)
            return self._with_flow(
                build("TensorListFromTensor", rows, self._declared(), name=scope)
            )

    def split(
        self, value: TensorInput, lengths: TensorInput, name: str | None = None
    ) -> TensorArray:
        """An array whose elements are runs of the rows of `value`, with these lengths."""
        with op_scope(name, "TensorArraySplit", self.flow) as scope:
            rows = convert_to_tensor(value, self.dtype)
            counts = build("Cast", lengths, DstT=dtypes.int64)
            return self._with_flow(
                build("TensorListSplit", rows, self._declared(), counts, name=scope)
            )

    def _declared(self) -> Tensor:
        return _shape_tensor(Contents.of(self.flow.fact).declared.shape)

    def _read(self, op_type: str, scope: str, *inputs: TensorInput) -> Tensor:
        shape = _shape_tensor(self.element_shape.dims)
        return build(op_type, self.flow, *inputs, shape, element_dtype=self.dtype, name=scope)

    def __repr__(self) -> str:
        return f"<tg.TensorArray {self.flow.name!r} of {self.dtype} {self.element_shape}>"


def _shape_tensor(shape: Shape) -> Tensor:
    sizes = ANY_SHAPE if shape is None else [n if isinstance(n, int) else -1 for n in shape]
    return convert_to_tensor(sizes, dtypes.int32, "element_shape")
