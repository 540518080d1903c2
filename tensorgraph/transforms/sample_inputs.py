"""Generating values for the placeholders of a graph, on which it is likely to run."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from tensorgraph.errors import GraphError
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.call_graph import Search
from tensorgraph.graph.op_types import REQUIRED_INPUTS
from tensorgraph.graph.traversal import ancestors, needed_functions
from tensorgraph.proto import wire
from tensorgraph.rewrite.constants import stored_value
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array
from tensorgraph.values.dtypes import DType

# For a dimension that is unknown. An image has to outlast the strides of a network.
_BATCH_SIZE, _SIDE_SIZE, _OTHER_SIZE = 2, 64, 3

_PARSERS = frozenset({"ParseExample", "ParseExampleV2", "ParseSingleExample"})
# The keys of each kind of feature that a parser takes, and the attr with their dtypes.
_FEATURES = {
    "dense_keys": "Tdense",
    "sparse_keys": "sparse_types",
    "ragged_keys": "ragged_value_types",
}


def sample_inputs(outputs: list[Operation], fed: Sequence[Tensor]) -> dict[str, Array]:
    """A value, by its tensor's name, for each placeholder that is needed and not fed."""
    needed, sampler = ancestors(outputs, fed), _Sampler()
    inner = (op for function in needed_functions(needed) for op in function.operations)
    for op in (*needed, *inner):
        if op.type in _PARSERS:
            sampler.features.update(_features(op))
    parsed = ancestors(filter(Search(lambda op: op.type in _PARSERS, False), needed), fed)
    given = set(fed)
    return {
        op.output().name: sampler.value(op.output(), is_parsed=op in parsed)
        for op in needed
        if op.type in REQUIRED_INPUTS and op.output() not in given
    }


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
    def __init__(self) -> None:
        self.features: dict[bytes, tuple[DType, int]] = {}
        self._generator = np.random.default_rng(0)
        self._named_sizes: dict[object, int] = {}

    def value(self, tensor: Tensor, *, is_parsed: bool) -> Array:
        dtype, dims = tensor.dtype, tensor.shape.dims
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
        """Integers are 0 or 1, as they may be indices. Flags are off, and a lone number is 1."""
        if dtype is dtypes.string:
            return np.full(sizes, b"", object)
        if not sizes:
            return np.array(not dtype.is_bool, dtype.numpy)
        if dtype.is_floating or dtype.is_complex:
            return self._generator.random(sizes).astype(dtype.numpy)
        return self._generator.integers(2, size=sizes).astype(dtype.numpy)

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
