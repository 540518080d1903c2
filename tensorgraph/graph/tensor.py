"""`Tensor`, and the operators that it shares with variables and other tensor-like objects."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, Protocol, TypeAlias

from tensorgraph.errors import DTypeError, ShapeError
from tensorgraph.graph.hooks import hooks
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DType
from tensorgraph.values.facts import Fact
from tensorgraph.values.nest import Nest
from tensorgraph.values.tensor_shape import ShapeLike, TensorShape

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from tensorgraph.graph.graph import Graph
    from tensorgraph.graph.operation import Operation
    from tensorgraph.values.dims import SymbolicDim


class NotAnArrayError(DTypeError):
    """A tensor was handed to numpy."""


class SessionLike(Protocol):
    """A `Session`, for the packages that do not import the runtime."""

    @property
    def graph(self) -> Graph: ...
    def run(self, fetches: Nest, feed_dict: FeedDict | None = None) -> Nest: ...


def _binary(name: str) -> Callable[[TensorLike, object], Tensor]:
    return lambda self, other: hooks.binary[name](self, other)


def _reflected(name: str) -> Callable[[TensorLike, object], Tensor]:
    return lambda self, other: hooks.binary[name](other, self)


def _unary(name: str) -> Callable[[TensorLike], Tensor]:
    return lambda self: hooks.unary[name](self)


class TensorLike:
    """Anything that ops take as a tensor, such as a variable. `==` compares identity."""

    __slots__ = ()

    # Makes `array * tensor` and `array *= tensor` come here, and not loop over the array.
    __array_priority__ = 100

    def as_tensor(self) -> Tensor:
        """Convert this to a tensor in the current scopes, which may add ops to the graph."""
        raise NotImplementedError

    def as_value(self) -> Tensor:
        """What `convert_to_tensor` gives for this, which for a variable may be a shared read."""
        return self.as_tensor()

    def as_fetch(self) -> Tensor:
        """The tensor that a session fetches or feeds for this, adding no op if it can."""
        return self.as_tensor()

    @property
    def graph(self) -> Graph:
        raise NotImplementedError

    @property
    def dtype(self) -> DType:
        raise NotImplementedError

    @property
    def shape(self) -> TensorShape:
        raise NotImplementedError

    def get_shape(self) -> TensorShape:
        """The same as `shape`."""
        return self.shape

    def eval(self, feed_dict: FeedDict | None = None, session: SessionLike | None = None) -> Nest:
        """Compute the value in `session`, or else in that of the enclosing `with` block."""
        return hooks.run(self, feed_dict, session)

    __add__, __radd__ = _binary("add"), _reflected("add")
    __sub__, __rsub__ = _binary("sub"), _reflected("sub")
    __mul__, __rmul__ = _binary("mul"), _reflected("mul")
    __truediv__, __rtruediv__ = _binary("truediv"), _reflected("truediv")
    __floordiv__, __rfloordiv__ = _binary("floordiv"), _reflected("floordiv")
    __mod__, __rmod__ = _binary("mod"), _reflected("mod")
    __pow__, __rpow__ = _binary("pow"), _reflected("pow")
    __matmul__, __rmatmul__ = _binary("matmul"), _reflected("matmul")
    __and__, __rand__ = _binary("and"), _reflected("and")
    __or__, __ror__ = _binary("or"), _reflected("or")
    __xor__, __rxor__ = _binary("xor"), _reflected("xor")
    __lt__, __le__, __gt__, __ge__ = _binary("lt"), _binary("le"), _binary("gt"), _binary("ge")
    __neg__, __abs__, __invert__ = _unary("neg"), _unary("abs"), _unary("invert")
    __getitem__ = _binary("getitem")

    def __iter__(self) -> Iterator[Tensor]:
        length = self.shape[0] if self.shape.rank else None
        if not isinstance(length, int):
            raise DTypeError(
                f"Cannot loop over {self!r} in Python, as its first dimension is not a known "
                "number. Use `tg.map_fn` or `tg.while_loop`."
            )
        return (self[index] for index in range(length))

    def __bool__(self) -> NoReturn:
        raise DTypeError(
            f"{self!r} has no value until it is run, so it is neither true nor false. Use "
            "`tg.cond` or `tg.where` in place of `if`, `&` and `|` in place of `and` and `or`, "
            "or `is not None` to test for its presence."
        )

    def __len__(self) -> NoReturn:
        raise DTypeError(
            f"{self!r} has no `len`. Use `x.shape[0]` for the size that is known now, or "
            "`tg.shape(x)[0]` for the size in a run."
        )

    def __float__(self) -> NoReturn:
        raise DTypeError(
            f"{self!r} has no value until it is run, so it cannot become a Python number. Change "
            "its dtype with `tg.cast`, or fetch it with `Session.run`."
        )

    __int__ = __float__

    def __setitem__(self, key: object, value: object) -> NoReturn:
        raise DTypeError(
            f"Cannot assign to a part of {self!r}. Build a changed tensor with `tg.where` or "
            "`tg.tensor_scatter_nd_update`, or set a part of a variable with `v[key].assign`."
        )

    def __array__(self, *args: object, **kwargs: object) -> NoReturn:
        raise NotAnArrayError(
            f"{self!r} has no value until it is run, so it cannot become an array. Use "
            "tensorgraph's function in place of numpy's, or fetch it with `Session.run`."
        )


TensorInput: TypeAlias = (
    "TensorLike | TensorShape | SymbolicDim | ArrayLike | Sequence[TensorInput | None]"
)
"""An op's input: a tensor, variable, shape or constant. None is for the type of `x.shape[i]`."""
FeedDict: TypeAlias = "Mapping[Any, object]"
"""Values by tensor, variable or name, or by a tuple of these. A mapping's key type is invariant."""


class Tensor(TensorLike):
    """One output of an operation."""

    __slots__ = ("_index", "_op")

    def __init__(self, op: Operation, index: int) -> None:
        self._op = op
        self._index = index

    def as_tensor(self) -> Tensor:
        return self

    @property
    def op(self) -> Operation:
        """The operation that produces this."""
        return self._op

    @property
    def value_index(self) -> int:
        """The position among that operation's outputs."""
        return self._index

    @property
    def name(self) -> str:
        """The name, such as `dense/MatMul:0`."""
        return f"{self._op._name}:{self._index}"

    @property
    def graph(self) -> Graph:
        return self._op._graph

    @property
    def device(self) -> str:
        return self._op._device

    @property
    def fact(self) -> Fact:
        """All that inference knows of this tensor, as shape and gradient rules use it."""
        facts = self._op._graph._inference.of(self._op)
        return facts[self._index] if self._index < len(facts) else Fact(dtypes.unknown)

    @property
    def dtype(self) -> DType:
        """The element type. It is never a `_ref` type, and is `unknown` for an unknown op."""
        facts = self._op._graph._inference.facts.get(self._op)
        if facts is not None and self._index < len(facts):
            return facts[self._index].dtype
        declared = self._op.resolved.dtypes or ()
        if self._index < len(declared) and declared[self._index] is not dtypes.unknown:
            return declared[self._index]
        return self.fact.dtype

    @property
    def shape(self) -> TensorShape:
        """The inferred shape."""
        return TensorShape.of_sizes(self.fact.shape)

    @property
    def is_ref(self) -> bool:
        """Whether this is an old-style variable's storage, which consumers can write to."""
        spans = self._op.resolved.output_spans()
        return any(arg.is_ref and self._index in span for arg, span in spans)

    def set_shape(self, shape: ShapeLike) -> None:
        """Tell inference what it cannot know. Nothing is checked in a run, and nothing is saved."""
        declared = TensorShape(shape)
        if not self.shape.is_compatible_with(declared):
            raise ShapeError(f"Cannot set the shape of {self!r} to {declared}.")
        self.graph._declare(self, declared.dims)

    def assign(self, value: TensorInput, name: str | None = None) -> Tensor:
        """Set the variable that this is, or the part `v[key]` of one. Gives its whole new value."""
        return hooks.assign(self, value, name=name)

    def consumers(self) -> list[Operation]:
        """The operations that take this as an input."""
        return [op for op in self._op.users() if self in op._inputs]

    def to_math(self, depth: int = 3) -> str:
        """A formula such as `relu(x @ w + b)`, which looks `depth` operations back."""
        return hooks.to_math(self, depth)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self._op).output, (self._op, self._index)

    def __repr__(self) -> str:
        return f"<tg.Tensor {self.name!r} shape={self.shape} dtype={self.dtype}>"
