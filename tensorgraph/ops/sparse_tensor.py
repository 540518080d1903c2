"""`SparseTensor`: three tensors that stand for one, most of whose entries are zero."""

from __future__ import annotations

from copy import copy
from typing import Any, NamedTuple, NoReturn

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import DTypeError, ShapeError
from tensorgraph.graph import FeedDict, Graph, Operation, TensorInput
from tensorgraph.graph.hooks import hooks
from tensorgraph.graph.tensor import SessionLike
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DType
from tensorgraph.values.tensor_shape import ShapeLike, TensorShape


class SparseTensorValue(NamedTuple):
    """The arrays of a `SparseTensor`, as it is fetched or fed."""

    indices: Any
    values: Any
    dense_shape: Any


class SparseTensor:
    """A tensor of `dense_shape` that is zero but for `values[i]` at each position `indices[i]`.

    Most ops want the positions in row-major order, which `sparse.reorder` establishes.
    """

    __slots__ = ("_declared", "dense_shape", "indices", "values")

    def __init__(self, indices: TensorInput, values: TensorInput, dense_shape: TensorInput) -> None:
        with op_scope(None, "SparseTensor", indices, values, dense_shape):
            self.indices = convert_to_tensor(indices, dtypes.int64, "indices")
            self.values = convert_to_tensor(values, name="values")
            self.dense_shape = convert_to_tensor(dense_shape, dtypes.int64, "dense_shape")
            sizes = self.values.shape, self.dense_shape.shape
            if not all(size.is_compatible_with([None]) for size in sizes) or (
                not self.indices.shape.is_compatible_with([size.with_rank(1)[0] for size in sizes])
            ):
                raise ShapeError(
                    "A sparse tensor has indices of shape (n, rank), n values and a dense shape of "
                    f"rank sizes. These have the shapes {self.indices.shape}, {sizes[0]} and "
                    f"{sizes[1]}."
                )
        self._declared = TensorShape(None)

    @classmethod
    def from_value(cls, sparse_tensor_value: SparseInput) -> SparseTensor:
        """A `SparseTensorValue` as constants. A `SparseTensor` stays as it is."""
        if isinstance(sparse_tensor_value, SparseTensor):
            return sparse_tensor_value
        if not isinstance(sparse_tensor_value, SparseTensorValue):
            raise DTypeError(
                f"Expected a SparseTensor, but got {sparse_tensor_value!r}. Convert a dense one "
                "with `tg.sparse.from_dense`."
            )
        return cls(*sparse_tensor_value)

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    @property
    def op(self) -> Operation:
        return self.values.op

    @property
    def graph(self) -> Graph:
        return self.values.graph

    @property
    def shape(self) -> TensorShape:
        """What is known of the dense shape."""
        inferred = TensorShape.of_sizes(self.dense_shape.fact.as_partial_shape())
        return self._declared.merge_with(inferred)

    def get_shape(self) -> TensorShape:
        """The same as `shape`."""
        return self.shape

    def set_shape(self, shape: ShapeLike) -> None:
        """Tell what inference cannot know of the dense shape. Nothing is checked in a run."""
        self._declared = self.shape.merge_with(shape)

    def with_values(self, new_values: TensorInput) -> SparseTensor:
        """Other values at the same positions."""
        changed = copy(self)
        changed.values = SparseTensor(self.indices, new_values, self.dense_shape).values
        return changed

    def eval(
        self, feed_dict: FeedDict | None = None, session: SessionLike | None = None
    ) -> SparseTensorValue:
        """Compute the value in `session`, or else in that of the enclosing `with` block."""
        return SparseTensorValue(*hooks.run(self, feed_dict, session))

    def _parts(self) -> SparseTensorValue:
        """The three tensors, in the order in which ops take them."""
        return SparseTensorValue(self.indices, self.values, self.dense_shape)

    def __mul__(self, dense: TensorInput) -> SparseTensor:
        return self.with_values(build("SparseDenseCwiseMul", *self._parts(), dense))

    def __truediv__(self, dense: TensorInput) -> SparseTensor:
        sparse, divisor = self, convert_to_tensor(dense, self.dtype)
        if self.dtype.is_integer:
            dtype = dtypes.float32 if self.dtype.size <= 2 else dtypes.float64
            sparse = self.with_values(build("Cast", self.values, DstT=dtype))
            divisor = build("Cast", divisor, DstT=dtype)
        return self.with_values(build("SparseDenseCwiseDiv", *sparse._parts(), divisor))

    def __array__(self, *args: object, **kwargs: object) -> NoReturn:
        raise DTypeError(
            f"{self!r} is sparse. Use a function of `tg.sparse`, or its `values`, or convert it "
            "with `tg.sparse.to_dense`."
        )

    def __repr__(self) -> str:
        return f"<tg.SparseTensor {self.values.name!r} shape={self.shape} dtype={self.dtype}>"


SparseInput = SparseTensor | SparseTensorValue
