"""Storing weights in 16 or 8 bits, with ops that decode them to their former dtype."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from tensorgraph.builder import build
from tensorgraph.errors import DTypeError
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.handles import passed_on
from tensorgraph.graph.lookup import Names
from tensorgraph.graph.op_types import VARIABLE_OPS
from tensorgraph.graph.serde.graph_def import encoded_size
from tensorgraph.graph.traversal import reachable
from tensorgraph.ops.basics import constant
from tensorgraph.rewrite.compressed_weights import is_decoder, is_large_matrix
from tensorgraph.rewrite.constants import float_value
from tensorgraph.rewrite.pass_manager import PassManager, Report, Subject
from tensorgraph.rewrite.registry import transform
from tensorgraph.rewrite.rewriter import Rewriter
from tensorgraph.transforms.batch_norms import channel_axes
from tensorgraph.transforms.subgraph import Inputs, select
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array
from tensorgraph.values.dtypes import DType, DTypeLike, as_dtype

# For fewer, the scales would take much of the room that is saved.
_LEAST_WEIGHTS_PER_SCALE = 8
_GATHERS = frozenset({"Gather", "GatherV2"})


class _Encoding(NamedTuple):
    """The weights are about `codes * scale`."""

    codes: Array
    scale: Array | None = None


@transform
def compress_weights(
    graph: Subject,
    dtype: DTypeLike,
    outputs: Names | None = None,
    inputs: Inputs = (),
    *,
    report: Report = None,
) -> Subject:
    """Store large weights as "float16", or as "int8" with a scale for each channel.

    They are decoded when the graph runs, so it computes in the same dtypes as before. `report` is
    told the largest rounding error, the sizes, and which weights stay as they are.
    """
    narrow = as_dtype(dtype)
    if narrow not in (dtypes.float16, dtypes.int8):
        raise DTypeError(f"Weights are compressed to float16 or int8, and not to {narrow}.")
    manager, errors = PassManager(graph, report), list[tuple[float, str]]()
    size = encoded_size(manager.graph) if report else 0
    select(manager, outputs, inputs)
    manager.run(partial(_compress, dtype=narrow, errors=errors))
    if errors:
        manager.keeps_results = False
        error, name = max(errors)
        manager.remark(f"Largest error: {error:.2g} of the largest weight, in {name!r}")
    elif any(op.type in VARIABLE_OPS for op in manager.graph):
        manager.remark("Variables are not compressed. Freeze the model first", warn=True)
    else:
        manager.remark("Weights compressed: 0")
    if report:
        manager.remark(f"Bytes: {size:,} before, {encoded_size(manager.graph):,} after")
    return manager.finish(graph)


def _compress(rewriter: Rewriter, dtype: DType, errors: list[tuple[float, str]]) -> None:
    # Weights that are in 16 bits already can still go to 8.
    casts = filter(is_decoder, rewriter.find("Cast")) if dtype is dtypes.int8 else ()
    for op in [*rewriter.find("Const"), *casts]:
        is_wide = op.output().dtype in (dtypes.float32, dtypes.float64)
        weights = float_value(op.output()) if is_wide and not rewriter.is_preserved(op) else None
        if weights is None or not is_large_matrix(weights):
            continue
        with np.errstate(all="ignore"):
            if dtype is dtypes.int8:
                encoding = _quantize(weights, _channels(op))
            else:
                encoding = _Encoding(weights.astype(np.float16))
            scale = 1 if encoding.scale is None else encoding.scale
            decoded = encoding.codes.astype(weights.dtype) * scale
        if obstacle := _obstacle(weights, decoded):
            rewriter.manager.remark(f"Not compressed: {op.name!r}, as {obstacle} in {dtype}")
        elif rewriter.replace(op, partial(_decode, encoding, op.output().dtype)):
            rewriter.count("Weights compressed")
            errors.append((np.abs(decoded - weights).max() / (np.abs(weights).max() or 1), op.name))


def _channels(op: Operation) -> list[int]:
    """The axes of the weights that make the channels of what they compute."""

    def aliases(tensor: Tensor) -> list[Tensor]:
        uses = ((user, user.inputs.index(tensor)) for user in tensor.consumers())
        return [alias for use in uses for alias in passed_on(*use)]

    for tensor in reachable([op.output()], aliases):
        for user in tensor.consumers():
            if user.type in _GATHERS:
                return [0]
            if tensor in user.inputs[1:2] and (axes := channel_axes(user)):
                return axes
    return [-1]


def _quantize(weights: Array, channels: list[int]) -> _Encoding:
    """Symmetric quantization: zero stays exact, and a channel's largest magnitude becomes 127."""
    kept = {axis % weights.ndim for axis in channels}
    others = tuple(axis for axis in range(weights.ndim) if axis not in kept)
    peaks = np.abs(weights).max(others, keepdims=True)
    if weights.size < _LEAST_WEIGHTS_PER_SCALE * peaks.size:
        peaks = peaks.max()
    # Kernels flush subnormal numbers to zero.
    scale = np.asarray(np.maximum(peaks / 127, np.finfo(weights.dtype).tiny), weights.dtype)
    return _Encoding(np.rint(weights / scale).astype(np.int8), scale)


def _obstacle(weights: Array, decoded: Array) -> str:
    """A mask of -1e9 beside small biases, for one, does not survive."""
    if not np.isfinite(decoded).all():
        return "some of its values would not be finite"
    if 2 * np.count_nonzero(decoded) < np.count_nonzero(weights):
        return "most of its values would be zero"
    return ""


def _decode(encoding: _Encoding, dtype: DType) -> Tensor:
    wide = build("Cast", constant(encoding.codes, name="compressed"), DstT=dtype)
    return wide if encoding.scale is None else wide * constant(encoding.scale, name="scale")
