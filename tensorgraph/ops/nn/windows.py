"""What convolutions and pooling share: data formats, padding and output sizes."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any, TypeAlias, TypeVar

from tensorgraph.errors import GraphError, ShapeError
from tensorgraph.graph import Tensor
from tensorgraph.values.dims import Size
from tensorgraph.values.shapes import Sizes

# One number for all spatial dimensions, one for each, or one for every dimension of the input.
PerAxis: TypeAlias = int | Sequence[int] | None
# "SAME", "VALID", or a pair of amounts for every dimension of the input.
Padding: TypeAlias = str | Sequence[Sequence[int]]
_T = TypeVar("_T")

_CHANNELS_FIRST = (b"NC", b"CHANNELS_FIRST")


def window_rank(op_type: str) -> int:
    """The rank of a convolution's or a pooling's input."""
    return 5 if "3D" in op_type else 4


def has_channels_first(attrs: Mapping[str, Any]) -> bool:
    """Whether a node's channels come right after the batch, and not last."""
    return bool(attrs.get("data_format", b"").startswith(_CHANNELS_FIRST))


def channel_axis(attrs: Mapping[str, Any], rank: int) -> int:
    """The axis of the channels."""
    return 1 if has_channels_first(attrs) else rank - 1


def spatial_axes(attrs: Mapping[str, Any], rank: int) -> range:
    """The axes that are neither the batch nor the channels."""
    return range(2, rank) if has_channels_first(attrs) else range(1, rank - 1)


def window_output_shape(
    attrs: Mapping[str, Any], shape: Sizes, window: Sequence[Size], channels: Size
) -> Sizes:
    """The output shape of a sliding window, given a node's strides, dilations and padding."""
    rank, strides = len(shape), attrs["strides"]
    dilations = attrs.get("dilations") or attrs.get("rates") or (1,) * rank
    padding = attrs["padding"]
    amounts = attrs.get("explicit_paddings" if padding == b"EXPLICIT" else "padding_list", ())
    if len(strides) != rank or len(dilations) != rank:
        raise ShapeError(f"the strides and dilations must have {rank} entries each")
    if (amounts or padding == b"EXPLICIT") and len(amounts) != 2 * rank:
        raise ShapeError(f"the padding must have two amounts for each of {rank} dimensions")
    axes, sizes = spatial_axes(attrs, rank), []
    for axis, extent in zip(axes, window):
        size = shape[axis] + amounts[2 * axis] + amounts[2 * axis + 1] if amounts else shape[axis]
        is_same = padding == b"SAME" and not amounts
        sizes.append(window_output_size(size, extent, strides[axis], dilations[axis], is_same))
    return (shape[0], channels, *sizes) if axes.start == 2 else (shape[0], *sizes, channels)


def window_output_size(size: Size, extent: Size, stride: int, dilation: int, is_same: bool) -> Size:
    """The output size of a sliding window along one dimension."""
    if stride < 1 or dilation < 1:
        raise ShapeError(f"a stride and a dilation must be positive, not {stride} and {dilation}")
    if is_same:
        return size if stride == 1 else (size + (stride - 1)) // stride
    span = (extent - 1) * dilation + 1
    room = size + (stride - span)
    if isinstance(room, int) and room < 0:
        # Kernels round towards zero, so a window that is a little too large gives an empty result.
        if room <= -stride:
            raise ShapeError(f"a window of {span} does not fit in a dimension of {size}")
        return 0
    return room if stride == 1 else room // stride


def per_axis(value: PerAxis, data_format: str, what: str) -> list[int]:
    """A size, stride or dilation for every dimension of a data format such as NHWC."""
    rank = len(data_format)
    given = value if isinstance(value, Iterable) else [1 if value is None else value]
    try:
        numbers = [operator.index(number) for number in given]
    except TypeError:
        raise GraphError(f"`{what}` must be Python integers, but got {value!r}.") from None
    if len(numbers) == rank:
        return numbers
    if len(numbers) not in (1, rank - 2):
        raise GraphError(
            f"`{what}` must be one number, one for each spatial dimension or one for each of "
            f"{data_format}, but got {value!r}."
        )
    spatial = numbers * ((rank - 2) // len(numbers))
    return [1, 1, *spatial] if data_format.startswith("NC") else [1, *spatial, 1]


def padding_attrs(padding: Padding | None, data_format: str) -> dict[str, Any]:
    """The attrs for a padding that is given by name or by amounts."""
    named = padding.decode("latin-1") if isinstance(padding, bytes) else padding
    if isinstance(named, str) and named in ("SAME", "VALID"):
        return {"padding": named}
    pairs = list(named) if isinstance(named, Iterable) else []
    if [isinstance(pair, Sized) and len(pair) for pair in pairs] != [2] * len(data_format):
        raise GraphError(
            f"`padding` must be 'SAME', 'VALID' or a pair for each of {data_format}, but got "
            f"{padding!r}."
        )
    return {"padding": "EXPLICIT", "explicit_paddings": [n for pair in pairs for n in pair]}


def check_window_fits(output: Tensor) -> Tensor:
    """Refuse a window larger than its input: the kernel runs, but the graph would not load."""
    input = output.op.inputs[0]
    sizes = output.fact.shape or ()
    axes = spatial_axes(output.op.attrs, len(sizes))
    if any(sizes[axis] == 0 and input.fact.dim(axis) != 0 for axis in axes):
        raise ShapeError(
            f"Cannot build {output.op.type} {output.op.name!r}: its window does not fit in "
            f"{input!r}. Use a smaller window, a larger input or 'SAME' padding."
        )
    return output


def either(**aliases: _T | None) -> _T:
    """The value of an argument that has two names, of which the caller must have used one."""
    given = [value for value in aliases.values() if value is not None]
    if len(given) != 1:
        raise GraphError("Give exactly one of `{}` and `{}`.".format(*aliases))
    return given[0]
