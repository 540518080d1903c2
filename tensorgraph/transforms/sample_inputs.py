"""Generating values for the placeholders of a graph, on which it is likely to run."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

import numpy as np

from tensorgraph.errors import GraphError
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.call_graph import Search
from tensorgraph.graph.op_types import EXAMPLE_PARSERS
from tensorgraph.graph.traversal import ancestors, needed_functions
from tensorgraph.proto import wire
from tensorgraph.rewrite.constants import stored_value
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array
from tensorgraph.values.dtypes import DType
from tensorgraph.values.tensor_shape import TensorShape

# For a dimension that is unknown. An image has to outlast the strides of a network.
_BATCH_SIZE, _SIDE_SIZE, _OTHER_SIZE = 2, 64, 3
# Where floats are drawn from, in one attempt after another.
RANGES = (0, 1), (1, 10), (-1, 0), (10, 255), (-10, -1), (-100, 100), (1e3, 1e4)
_INTEGER_RANGES = (0, 2), (1, 3), (0, 2), (0, 2), (1, 10), (10, 100), (0, 1)

# The keys of each kind of feature that a parser takes, and the attr with their dtypes.
_FEATURES = {
    "dense_keys": "Tdense",
    "sparse_keys": "sparse_types",
    "ragged_keys": "ragged_value_types",
}


def sample_inputs(
    outputs: list[Operation], inputs: Mapping[Tensor, TensorShape], attempt: int = 0
) -> dict[Tensor, Array]:
    """A value of about the given shape for each input. `attempt` is an index into `RANGES`."""
    needed, sampler = ancestors(outputs), _Sampler(attempt)
    inner = (op for function in needed_functions(needed) for op in function.operations)
    for op in (*needed, *inner):
        if op.type in EXAMPLE_PARSERS:
            sampler.features.update(_features(op))
    parsed = ancestors(filter(Search(lambda op: op.type in EXAMPLE_PARSERS, False), needed))
    return {t: sampler.value(t, shape, is_parsed=t.op in parsed) for t, shape in inputs.items()}


def _features(parser: Operation) -> Iterator[tuple[bytes, tuple[DType, int]]]:
    """The key, the dtype and a fitting number of values for each feature that is parsed."""
    attrs = parser.resolved.values
    spans = {arg.name: span for arg, span in parser.resolved.input_spans()}
    for kind, types in _FEATURES.items():
        keys = list(attrs.get(kind, ()))
        for index in spans.get(kind, ()):
            array = stored_value(parser.inputs[index].op) if index < len(parser.inputs) else None
            if array is None:
                return
            keys += array.flat
        shapes = attrs.get("dense_shapes", ()) if kind == "dense_keys" else ()
        counts = [math.prod(n for n in shape.dims or () if isinstance(n, int)) for shape in shapes]
        yield from zip(keys, zip(attrs.get(types, ()), counts or [1] * len(keys)))


class _Sampler:
    def __init__(self, attempt: int) -> None:
        self.features: dict[bytes, tuple[DType, int]] = {}
        self._attempt = attempt
        self._generator = np.random.default_rng(attempt)
        self._named_sizes: dict[object, int] = {}

    def value(self, tensor: Tensor, shape: TensorShape, *, is_parsed: bool) -> Array:
        dtype, dims = tensor.dtype, shape.dims
        is_examples = is_parsed and dtype is dtypes.string
        if (dims is None and not is_examples) or not dtype.is_numpy_compatible:
            raise GraphError(
                f"Cannot make up a value for {tensor!r}. Give one, "
                f"with `--feed {tensor.op.name}=VALUE` on the command line."
            )
        dims, sizes = (None,) if dims is None else dims, []
        for axis, dim in enumerate(dims):
            usual = _BATCH_SIZE if not axis else _SIDE_SIZE if len(dims) == 4 else _OTHER_SIZE
            if not isinstance(dim, int):
                dim = usual if dim is None else self._named_sizes.setdefault(dim, usual)
            sizes.append(dim)
        if not is_examples:
            return self._array(dtype, sizes)
        return np.array([self._example() for _ in range(math.prod(sizes))], object).reshape(sizes)

    def _array(self, dtype: DType, sizes: list[int]) -> Array:
        """At first, integers are 0 or 1, as they may be indices, and a lone number is 1.

        Flags are always off.
        """
        (low, high), is_first = RANGES[self._attempt], not self._attempt
        if dtype is dtypes.string:
            return np.full(sizes, b"" if is_first else b"%d" % self._attempt, object)
        if not sizes and (is_first or dtype.is_bool):
            return np.array(not dtype.is_bool, dtype.numpy)
        if dtype.is_floating or dtype.is_complex:
            return self._generator.uniform(low, high, sizes).astype(dtype.numpy)
        first, end = (0, 2) if dtype.is_bool else _INTEGER_RANGES[self._attempt]
        return self._generator.integers(first, end, sizes).astype(dtype.numpy)

    def _example(self) -> bytes:
        """An `Example`, whose field 1 holds a map from each key to a `Feature`."""
        entries = (
            wire.delimited(1, wire.delimited(1, key) + wire.delimited(2, self._feature(*spec)))
            for key, spec in self.features.items()
        )
        return wire.delimited(1, b"".join(entries))

    def _feature(self, dtype: DType, count: int) -> bytes:
        """Its fields 1, 2 and 3 are lists of bytes, floats and integers, with values in field 1."""
        if dtype is dtypes.string:
            return wire.delimited(1, wire.delimited(1, b"") * count)
        values = self._array(dtype, [count])
        if dtype.is_floating:
            return wire.delimited(2, wire.delimited(1, values.astype("<f4").tobytes()))
        return wire.delimited(3, wire.delimited(1, b"".join(map(wire.varint, values.tolist()))))
