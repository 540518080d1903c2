"""What all metrics share: matching up their inputs, and totals that last from run to run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Protocol, TypeAlias

from tensorgraph.builder import convert_to_tensor
from tensorgraph.builder.collections import GraphKeys, add_to_collection
from tensorgraph.errors import ShapeError
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.basics import cast, identity
from tensorgraph.values import dtypes
from tensorgraph.variables.variable import Variable

Keys: TypeAlias = Iterable[str] | None
Result: TypeAlias = tuple[Tensor, Tensor]

_COLLECTIONS = (GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES)


class Metric(Protocol):
    """The signature that most metrics have."""

    def __call__(
        self,
        labels: TensorInput,
        predictions: TensorInput,
        weights: TensorInput | None = None,
        metrics_collections: Keys = None,
        updates_collections: Keys = None,
        name: str | None = None,
    ) -> Result: ...


def accumulate(
    amounts: Mapping[str, Tensor],
    measure: Callable[..., Tensor],
    metrics_collections: Keys,
    updates_collections: Keys,
    measure_update: Callable[..., Tensor] | None = None,
) -> Result:
    """Keep a total of each amount. Returns `measure(*totals)` now, and after adding to them."""
    totals = [_total(name, amount) for name, amount in amounts.items()]
    value = identity(measure(*[total.read_value() for total in totals]), "value")
    added = [total.assign_add(amount) for total, amount in zip(totals, amounts.values())]
    update = identity((measure_update or measure)(*added), "update_op")
    for keys, tensor in [(metrics_collections, value), (updates_collections, update)]:
        for key in keys or ():
            add_to_collection(key, tensor)
    return value, update


def _total(name: str, amount: Tensor) -> Variable:
    amount.shape.assert_is_fully_defined()
    shape = amount.shape.as_list()
    return Variable(lambda: arrays.zeros(shape, amount.dtype), False, _COLLECTIONS, name=name)


def ratio(part: Tensor, whole: Tensor) -> Tensor:
    """`part / whole`, or 0 while nothing is counted."""
    return math.div_no_nan(part, math.maximum(whole, 0))


def matched(labels: TensorInput, predictions: TensorInput) -> tuple[Tensor, Tensor]:
    """Both in one shape. One of them may have a further, last axis of size 1."""
    first, second = convert_to_tensor(labels), convert_to_tensor(predictions)
    first, second = _squeezed(first, second), _squeezed(second, first)
    if not first.shape.is_compatible_with(second.shape):
        raise ShapeError(f"The labels {first!r} and the predictions {second!r} differ in shape.")
    return first, second


def _squeezed(x: Tensor, other: Tensor) -> Tensor:
    if x.shape.rank is None or other.shape.rank is None:
        has_more = math.equal(arrays.rank(x), arrays.rank(other) + 1)
        return arrays.reshape(x, arrays.shape(x)[: arrays.rank(x) - cast(has_more, dtypes.int32)])
    has_spare_axis = x.shape.rank == other.shape.rank + 1 and x.shape[-1:].is_compatible_with([1])
    return arrays.squeeze(x, [-1]) if has_spare_axis else x


def weights_for(values: Tensor, weights: TensorInput | None) -> Tensor:
    """A float32 weight for each value. The weights may lack its last axis, or have one more."""
    if weights is None:
        return arrays.ones_like(values, dtypes.float32)
    given = cast(weights, dtypes.float32)
    if given.shape.rank and values.shape.rank and abs(given.shape.rank - values.shape.rank) > 1:
        raise ShapeError(f"The weights {given!r} must be a scalar or have the rank of {values!r}.")
    aligned = arrays.concat([arrays.shape(given), [1]], 0)[: arrays.rank(values)]
    return arrays.broadcast_to(arrays.reshape(given, aligned), arrays.shape(values))
