"""`disable_v2_behavior`, which changes what shapes and graphs hand to a program.

The package's own code must see ints and handles as ever. So each replaced member looks at the
module of its caller.
"""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterator
from typing import SupportsIndex

from tensorgraph.compat.methods import OLD_MEMBERS
from tensorgraph.errors import DTypeError, ShapeError
from tensorgraph.graph import Graph, Tensor
from tensorgraph.values.tensor_shape import TensorShape
from tensorgraph.variables.variable import Variable, variable_of


def _arithmetic(function: Callable[[int, int], int]) -> Callable[[Dimension, object], object]:
    def method(self: Dimension, other: object) -> object:
        if not isinstance(other, int | Dimension | None):
            return NotImplemented
        left, right = self.value, other.value if isinstance(other, Dimension) else other
        result = None if left is None or right is None else function(left, right)
        return Dimension(result) if result is None or result >= 0 else result

    return method


class Dimension:
    """One size of a shape. A known one is also an int; `value` is None for an unknown one."""

    value: int | None

    def __new__(cls, value: SupportsIndex | Dimension | None) -> Dimension:
        if isinstance(value, Dimension):
            return value
        if value is not None and operator.index(value) < 0:
            raise ShapeError(f"{value} is no size of a dimension. Use None for an unknown one.")
        self = object.__new__(_Unknown) if value is None else int.__new__(_Known, value)
        self.value = None if value is None else operator.index(value)
        return self

    def is_compatible_with(self, other: SupportsIndex | Dimension | None) -> bool:
        """Whether one size could be both."""
        return len({self.value, Dimension(other).value} - {None}) < 2

    def merge_with(self, other: SupportsIndex | Dimension | None) -> Dimension:
        """The better known of two compatible sizes."""
        if not self.is_compatible_with(other):
            raise ShapeError(f"The dimensions {self} and {other} are not compatible.")
        return Dimension(other) if self.value is None else self

    assert_is_compatible_with = merge_with

    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(lambda a, b: b - a)
    __floordiv__, __rfloordiv__ = _arithmetic(operator.floordiv), _arithmetic(lambda a, b: b // a)
    __mod__, __rmod__ = _arithmetic(operator.mod), _arithmetic(lambda a, b: b % a)

    def __reduce__(self) -> tuple[object, ...]:
        return Dimension, (self.value,)

    def __repr__(self) -> str:
        return f"Dimension({self.value})"

    def __str__(self) -> str:
        return "?" if self.value is None else str(self.value)


class _Known(Dimension, int):  # type: ignore[misc]
    pass


class _Unknown(Dimension):
    def _undecided(self, other: object) -> None:
        """As in TF1, a comparison is neither true nor false."""

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _undecided  # type: ignore[assignment]

    def __hash__(self) -> int:
        return hash(None)

    def __bool__(self) -> bool:
        return False

    def __int__(self) -> int:
        raise DTypeError("This dimension is not known until the graph runs. Use `tf.shape(x)[i]`.")


def dimension_value(dimension: object) -> object:
    """An int or None, whether or not shapes hand out `Dimension` objects."""
    return dimension.value if isinstance(dimension, Dimension) else dimension


def dimension_at_index(shape: TensorShape, index: int) -> object:
    """`shape[index]` as a `Dimension`."""
    return _as_dimension(shape[index])


def _as_dimension(size: object) -> object:
    return Dimension(size) if size is None or isinstance(size, int) else size


def _is_called_by_program() -> bool:
    return not sys._getframe(2).f_globals.get("__name__", "").startswith("tensorgraph.")


def _getitem(self: TensorShape, key: int) -> object:
    found = _ORIGINALS[TensorShape, "__getitem__"](self, key)
    return _as_dimension(found) if _is_called_by_program() else found


def _iter(self: TensorShape) -> Iterator[object]:
    sizes: Iterator[object] = _ORIGINALS[TensorShape, "__iter__"](self)
    return map(_as_dimension, sizes) if _is_called_by_program() else sizes


def _dims(self: TensorShape) -> object:
    sizes = _SLOT.__get__(self)
    return list(map(_as_dimension, sizes)) if sizes and _is_called_by_program() else sizes


def _get_tensor_by_name(self: Graph, name: str) -> Tensor | Variable:
    tensor: Tensor = _ORIGINALS[Graph, "get_tensor_by_name"](self, name)
    is_variable = tensor.op.type == "VarHandleOp" and _is_called_by_program()
    return variable_of(tensor) if is_variable else tensor


_SLOT = vars(TensorShape)["dims"]
_REPLACEMENTS: dict[tuple[type, str], object] = {
    (TensorShape, "__getitem__"): _getitem,
    (TensorShape, "__iter__"): _iter,
    (TensorShape, "dims"): property(_dims, _SLOT.__set__),
    (Graph, "get_tensor_by_name"): _get_tensor_by_name,
    (Variable, "_default_use_resource"): False,
}
_ORIGINALS = {(owner, name): vars(owner)[name] for owner, name in _REPLACEMENTS}


def disable_v2_behavior() -> None:
    """In this process, `shape[i]` becomes a `Dimension`, and the tensor `"w:0"` the variable.

    Graphs, sessions and shapes also get the methods that only old programs call, and new
    variables default to `use_resource=False`.
    """
    for (owner, name), member in (_REPLACEMENTS | OLD_MEMBERS).items():
        setattr(owner, name, member)


def enable_v2_behavior() -> None:
    """Undo `disable_v2_behavior`. Ops still go to a graph."""
    for (owner, name), member in _ORIGINALS.items():
        setattr(owner, name, member)
    for owner, name in OLD_MEMBERS:
        if name in vars(owner):
            delattr(owner, name)


def enable_resource_variables() -> None:
    """From now on, variables default to `use_resource=True`."""
    Variable._default_use_resource = True


def disable_resource_variables() -> None:
    """From now on, variables default to `use_resource=False`."""
    Variable._default_use_resource = False
