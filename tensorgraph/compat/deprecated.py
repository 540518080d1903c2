"""The functions and classes that only TF1 programs call, and that are more than another name."""

from __future__ import annotations

import enum
from collections.abc import Callable, Sequence

import tensorgraph as tg
from tensorgraph.builder import build, build_all, convert_alike
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import DTypeError
from tensorgraph.graph import Graph, Operation, Tensor, TensorInput
from tensorgraph.graph.context import Process
from tensorgraph.proto.config_pb2 import ConfigProto
from tensorgraph.runtime.session import Session, interactive_sessions
from tensorgraph.values.dtypes import DType
from tensorgraph.values.tensor_shape import ShapeLike, TensorShape


def _cast_to(dtype: DType, default_name: str) -> Callable[..., Tensor]:
    def convert(x: TensorInput, name: str = default_name) -> Tensor:
        return tg.cast(x, dtype, name)

    convert.__doc__ = f"`cast(x, {dtype.name})`."
    return convert


to_float, to_double = _cast_to(tg.float32, "ToFloat"), _cast_to(tg.float64, "ToDouble")
to_int32, to_int64 = _cast_to(tg.int32, "ToInt32"), _cast_to(tg.int64, "ToInt64")
to_bfloat16 = _cast_to(tg.bfloat16, "ToBFloat16")
to_complex64 = _cast_to(tg.complex64, "ToComplex64")
to_complex128 = _cast_to(tg.complex128, "ToComplex128")


def div(x: TensorInput, y: TensorInput, name: str | None = None) -> Tensor:
    """Python 2's `/`, which rounds the quotient of integers down."""
    with op_scope(name, "div", x, y) as scope:
        x, y = convert_alike(x, y)
        return build("FloorDiv" if x.dtype.is_integer else "RealDiv", x, y, name=scope)


def batch_gather(params: TensorInput, indices: TensorInput, name: str | None = None) -> Tensor:
    """`gather` along the last axis of `indices`, whose other axes are batch axes."""
    with op_scope(name, "BatchGather", params, indices) as scope:
        indices = tg.convert_to_tensor(indices)
        axis = len(indices.shape) - 1
        return tg.gather(params, indices, name=scope, axis=axis, batch_dims=axis)


def Print(
    input_: TensorInput,
    data: Sequence[TensorInput],
    message: str | None = None,
    first_n: int | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`input_`, with `data` logged to standard error each time that it is computed."""
    return build(
        "Print", input_, data, message=message, first_n=first_n, summarize=summarize, name=name
    )


def gated_tuple(
    tensors: Sequence[TensorInput | None],
    name: str | None = None,
    control_inputs: Sequence[Operation] | None = None,
) -> list[Tensor | None]:
    """The tensors, each available only once all of them are computed."""
    with op_scope(name, "tuple", tensors):
        values = [None if tensor is None else tg.convert_to_tensor(tensor) for tensor in tensors]
        gate = tg.group([value for value in values if value is not None], control_inputs or [])
        with tg.control_dependencies([gate]):
            return [None if value is None else tg.identity(value) for value in values]


def histogram_fixed_width(
    values: TensorInput,
    value_range: TensorInput,
    nbins: TensorInput = 100,
    dtype: DType = tg.int32,
    name: str | None = None,
) -> Tensor:
    """How many values are in each of `nbins` equal bins. The outer bins take the outliers."""
    return build("HistogramFixedWidth", values, value_range, nbins, dtype=dtype, name=name)


def sparse_to_dense(
    sparse_indices: TensorInput,
    output_shape: TensorInput,
    sparse_values: TensorInput,
    default_value: TensorInput = 0,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    """A tensor of `default_value`, but for the values at these indices."""
    inputs = sparse_indices, output_shape, sparse_values, default_value
    return build("SparseToDense", *inputs, validate_indices=validate_indices, name=name)


def string_split(
    source: TensorInput,
    sep: TensorInput | None = None,
    skip_empty: bool = True,
    delimiter: TensorInput | None = None,
    name: str | None = None,
) -> tg.SparseTensor:
    """Each string of a vector, split at any byte of `sep`; if that is empty, into bytes."""
    sep = delimiter if sep is None else sep
    parts = build_all(
        "StringSplit", source, " " if sep is None else sep, skip_empty=skip_empty, name=name
    )
    return tg.SparseTensor(*parts)


def extract_image_patches(
    images: TensorInput,
    ksizes: Sequence[int],
    strides: Sequence[int],
    rates: Sequence[int],
    padding: str,
    name: str | None = None,
) -> Tensor:
    """`image.extract_patches`."""
    return tg.image.extract_patches(images, ksizes, strides, rates, padding, name)


def space_to_batch(
    input: TensorInput, paddings: TensorInput, block_size: int, name: str | None = None
) -> Tensor:
    """`space_to_batch_nd` for images and square blocks."""
    return tg.space_to_batch_nd(input, [block_size] * 2, paddings, name)


def batch_to_space(
    input: TensorInput, crops: TensorInput, block_size: int, name: str | None = None
) -> Tensor:
    """`batch_to_space_nd` for images and square blocks."""
    return tg.batch_to_space_nd(input, [block_size] * 2, crops, name)


def edit_distance(
    hypothesis: tg.SparseTensor,
    truth: tg.SparseTensor,
    normalize: bool = True,
    name: str = "edit_distance",
) -> Tensor:
    """The Levenshtein distance along the last axis; with `normalize`, over the truth's length."""
    parts = [part for x in (hypothesis, truth) for part in (x.indices, x.values, x.dense_shape)]
    return build("EditDistance", *parts, normalize=normalize, name=name)


def clip_by_average_norm(t: TensorInput, clip_norm: TensorInput, name: str | None = None) -> Tensor:
    """`clip_by_norm`, with the limit multiplied by the number of elements."""
    t = tg.convert_to_tensor(t)
    return tg.clip_by_norm(t, tg.cast(tg.size(t), t.dtype) * clip_norm, name=name)


def broadcast_static_shape(shape_x: ShapeLike, shape_y: ShapeLike) -> TensorShape:
    """The shape of an elementwise op's result."""
    with Graph().as_default():
        return (tg.placeholder(tg.float32, shape_x) + tg.placeholder(tg.float32, shape_y)).shape


class InteractiveSession(Session):
    """A session that is the default one, with its graph if one is given, until it is closed."""

    def __init__(
        self, target: str = "", graph: Graph | None = None, config: ConfigProto | None = None
    ) -> None:
        super().__init__(graph, target=target, config=config, gpu_memory_growth=config is None)
        interactive_sessions.append(self)
        # Unlike a `with` block, this may end out of order, or in another cell of a notebook.
        self._outer_graph = Process.graph
        Process.graph = graph or Process.graph

    def close(self) -> None:
        """Close the session, and stop being the default."""
        super().close()
        if self in interactive_sessions:
            interactive_sessions.remove(self)
            if Process.graph is self.graph:
                Process.graph = self._outer_graph


def no_effect(*ignored: object) -> None:
    """Accepted for ported programs, which have nothing to switch here."""


def executing_eagerly() -> bool:
    """False: ops always go to a graph."""
    return False


def as_bytes(bytes_or_text: bytes | str, encoding: str = "utf-8") -> bytes:
    """Bytes as they are, or encoded text."""
    if not isinstance(bytes_or_text, bytes | bytearray | str):
        raise DTypeError(f"Expected bytes or text, but got {bytes_or_text!r}.")
    if isinstance(bytes_or_text, str):
        return bytes_or_text.encode(encoding)
    return bytes(bytes_or_text)


def as_text(bytes_or_text: bytes | str, encoding: str = "utf-8") -> str:
    """Text as it is, or decoded bytes."""
    return as_bytes(bytes_or_text, encoding).decode(encoding)


def as_str_any(value: object) -> str:
    """Any value as text. Bytes are decoded."""
    return as_text(value) if isinstance(value, bytes) else str(value)


def is_gpu_available(cuda_only: bool = False, min_cuda_compute_capability: object = None) -> bool:
    """Whether libtensorflow finds a GPU."""
    return tg.first_gpu() is not None


def gpu_device_name() -> str:
    """The name of the first GPU, or an empty string."""
    return "/device:GPU:0" if is_gpu_available() else ""


class AggregationMethod:
    """The ways in which TF1 could sum gradients. They all mean the same here."""

    ADD_N = DEFAULT = 0
    EXPERIMENTAL_TREE, EXPERIMENTAL_ACCUMULATE_N = 1, 2


class UnconnectedGradients(enum.Enum):
    """The values of `unconnected_gradients`."""

    NONE = "none"
    ZERO = "zero"


VariableAggregation = enum.Enum("VariableAggregation", "NONE SUM MEAN ONLY_FIRST_REPLICA", start=0)
VariableSynchronization = enum.Enum(
    "VariableSynchronization", "AUTO NONE ON_WRITE ON_READ", start=0
)
