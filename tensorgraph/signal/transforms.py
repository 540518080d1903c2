"""Fourier and cosine transforms along the last axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import GraphError
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.arrays.sizes import dimension
from tensorgraph.ops.basics import cast
from tensorgraph.ops.math.casts import complex_dtype
from tensorgraph.ops.math.elementwise import named
from tensorgraph.values import dtypes


class _Complex(Protocol):
    def __call__(self, input: TensorInput, name: str | None = None) -> Tensor: ...


class _Real(Protocol):
    def __call__(
        self,
        input_tensor: TensorInput,
        fft_length: TensorInput | None = None,
        name: str | None = None,
    ) -> Tensor: ...


def _complex(op_type: str, doc: str) -> _Complex:
    def function(input: TensorInput, name: str | None = None) -> Tensor:
        return build(op_type, input, name=name)

    return named(function, op_type.lower(), doc, __name__)


def _real(op_type: str, count: int, doc: str) -> _Real:
    def function(
        input_tensor: TensorInput, fft_length: TensorInput | None = None, name: str | None = None
    ) -> Tensor:
        is_inverse = op_type.startswith("I")
        with op_scope(name, op_type.lower(), input_tensor, fft_length) as scope:
            x = convert_to_tensor(
                input_tensor, preferred_dtype=dtypes.complex64 if is_inverse else dtypes.float32
            )
            attrs = {"Treal": x.dtype.real_dtype, "Tcomplex": complex_dtype(x.dtype)}
            if fft_length is None:
                *others, last = (dimension(x, axis) for axis in range(-count, 0))
                lengths = [*others, 2 * (last - 1) if is_inverse else last]
                return build(op_type, x, lengths, name=scope, **attrs)
            given = convert_to_tensor(fft_length, dtypes.int32)
            needed = arrays.concat([given[:-1], given[-1:] // 2 + 1], 0) if is_inverse else given
            return build(op_type, fit_last_axes(x, needed, count), given, name=scope, **attrs)

    return named(function, op_type.lower(), doc, __name__)


def fit_last_axes(x: Tensor, sizes: TensorInput, count: int = 1) -> Tensor:
    """`x` with its last `count` axes cut off or padded with zeros to these sizes."""
    shape = arrays.shape(x)
    lack = math.maximum(math.subtract(sizes, shape[-count:]), 0)
    if lack.fact.constant is None or lack.fact.constant.any():
        after = arrays.concat([arrays.zeros_like(shape[:-count]), lack], 0)
        x = arrays.pad(x, arrays.stack([arrays.zeros_like(after), after], 1))
    return arrays.slice(x, arrays.zeros_like(shape), arrays.concat([shape[:-count], sizes], 0))


fft = _complex("FFT", "The discrete Fourier transform of complex numbers along the last axis.")
fft2d = _complex("FFT2D", "`fft` along the last two axes.")
fft3d = _complex("FFT3D", "`fft` along the last three axes.")
ifft = _complex("IFFT", "The inverse of `fft`.")
ifft2d = _complex("IFFT2D", "The inverse of `fft2d`.")
ifft3d = _complex("IFFT3D", "The inverse of `fft3d`.")
rfft = _real(
    "RFFT", 1, "The first `n // 2 + 1` bins of `fft`, for a real signal cut or padded to `[n]`."
)
rfft2d = _real("RFFT2D", 2, "`rfft` along the last two axes.")
rfft3d = _real("RFFT3D", 3, "`rfft` along the last three axes.")
irfft = _real("IRFFT", 1, "The inverse of `rfft`. A signal of odd length needs `fft_length`.")
irfft2d = _real("IRFFT2D", 2, "The inverse of `rfft2d`.")
irfft3d = _real("IRFFT3D", 3, "The inverse of `rfft3d`.")


def fftshift(
    x: TensorInput, axes: int | Sequence[int] | None = None, name: str | None = None
) -> Tensor:
    """Move the zero frequency to the middle of `axes`, by default of all."""
    return _shift(x, axes, 1, name or "fftshift")


def ifftshift(
    x: TensorInput, axes: int | Sequence[int] | None = None, name: str | None = None
) -> Tensor:
    """The inverse of `fftshift`."""
    return _shift(x, axes, -1, name or "ifftshift")


def _shift(x: TensorInput, axes: int | Sequence[int] | None, sign: int, name: str) -> Tensor:
    with op_scope(name, name, x) as scope:
        x = convert_to_tensor(x)
        rank = arrays.rank(x)
        along = arrays.range(rank) if axes is None else arrays.reshape(axes, [-1]) % rank
        return arrays.roll(x, arrays.gather(arrays.shape(x), along) // 2 * sign, along, scope)


def dct(
    input: TensorInput,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The cosine transform of type 1 to 4 along the last axis, cut or padded to `n`.

    As in SciPy, it has a factor of 2, unless `norm` is "ortho".
    """
    if (
        type not in (1, 2, 3, 4)
        or axis != -1
        or norm not in (None, "ortho")
        or (norm and type == 1)
    ):
        raise GraphError(
            "`dct` takes a `type` of 1 to 4, an `axis` of -1, and a `norm` of None or, "
            "but for type 1, 'ortho'."
        )
    with op_scope(name, "dct", input):
        x = convert_to_tensor(input)
        x = x if n is None else fit_last_axes(x, [n])
        size = dimension(x, -1)
        # An even signal's spectrum is real, and each type is a part of a longer one's.
        if type == 1:
            return math.real(rfft(arrays.concat([x, x[..., -2:0:-1]], -1)))
        length = cast(size, x.dtype)
        is_first = cast(math.equal(arrays.range(size), 0), x.dtype)
        if type == 3:
            x *= 1 - is_first * (1 - 0.5**0.5 if norm else 0.5)
        if type in (2, 4):
            zeros = arrays.zeros_like(x)
            x = arrays.reshape(
                arrays.stack([zeros, x], -1), arrays.concat([arrays.shape(x)[:-1], [2 * size]], 0)
            )
        spectrum = math.real(rfft(x, [(8 if type == 4 else 4) * size]))
        y = 2 * fit_last_axes(spectrum if type == 2 else spectrum[..., 1::2], [size])
        if norm and type == 2:
            y *= 1 - is_first * (1 - 0.5**0.5)
        return y * math.rsqrt(2 * length) if norm else y


def idct(
    input: TensorInput,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The inverse of `dct`; unless `norm` is "ortho", only up to a factor."""
    return dct(input, {2: 3, 3: 2}.get(type, type), n, axis, norm, name or "idct")
