"""The parts of complex numbers, and the rules of `Cast`. `cast` itself is in `ops/basics.py`."""

from __future__ import annotations

import math

import numpy as np

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops.basics import cast, dtype_of
from tensorgraph.ops.math.binary import broadcasting
from tensorgraph.ops.math.gradient_helpers import derivatives
from tensorgraph.ops.math.partial_evaluation import integer_fact, operand
from tensorgraph.ops.rules.cotangents import is_continuous
from tensorgraph.ops.rules.gradients import Gradients, IndexedSlices, gradient_rule
from tensorgraph.ops.rules.shape_tables import like_first_input
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes
from tensorgraph.values.dims import Size, is_signed
from tensorgraph.values.dtypes import DTypeLike
from tensorgraph.values.facts import Fact


def saturate_cast(value: TensorInput, dtype: DTypeLike, name: str | None = None) -> Tensor:
    """`cast` of real numbers, but one that is out of range becomes the nearest that is not."""
    with op_scope(name, "saturate_cast", value) as scope:
        x, new = convert_to_tensor(value), dtypes.as_dtype(dtype)
        (least, most), (lowest, highest) = _limits(x.dtype), _limits(new)
        if least < lowest or most > highest:
            low = np.array(max(least, lowest), x.dtype.numpy)
            high = np.array(min(most, highest), x.dtype.numpy)
            if x.dtype.is_floating and float(high) > highest:
                high = np.nextafter(high, low)
            x = build("Maximum", build("Minimum", x, high), low)
        return cast(x, new, scope)


def _limits(dtype: dtypes.DType) -> tuple[float, float]:
    """As Python numbers, which compare exactly."""
    exact = int if dtype.is_integer else float
    return exact(dtype.min), exact(dtype.max)


def complex(real: TensorInput, imag: TensorInput, name: str | None = None) -> Tensor:
    """Complex numbers from their float32 or float64 parts."""
    return build("Complex", real, imag, Tout=complex_dtype(dtype_of(real, imag)), name=name)


def complex_dtype(dtype: dtypes.DType) -> dtypes.DType:
    """The complex dtype of the same precision."""
    return dtypes.complex128 if dtype.real_dtype is dtypes.float64 else dtypes.complex64


def real(input: TensorInput, name: str | None = None) -> Tensor:
    """The real part."""
    x = convert_to_tensor(input)
    return build("Real", x, Tout=x.dtype.real_dtype, name=name) if x.dtype.is_complex else x


def imag(input: TensorInput, name: str | None = None) -> Tensor:
    """The imaginary part, which is zero for a real tensor."""
    x = convert_to_tensor(input)
    if x.dtype.is_complex:
        return build("Imag", x, Tout=x.dtype.real_dtype, name=name)
    return build("ZerosLike", x, name=name or "Imag")


def conj(x: TensorInput, name: str | None = None) -> Tensor:
    """The complex conjugate."""
    tensor = convert_to_tensor(x)
    return build("Conj", tensor, name=name) if tensor.dtype.is_complex else tensor


op_traits("Cast Complex", elementwise=True)


@shape_rule("Cast _HostCast")
def _cast(node: Node) -> Inferred:
    (x,), dtype = node.inputs, node.dtypes[0]
    if x.dtype is dtype:
        return x
    value = operand(x)
    if value is None:
        return Fact(dtype, x.shape, x.if_vector)
    if dtype.is_integer:

        def convert(entry: Size | float) -> Size | None:
            if isinstance(entry, float | int):
                return int(entry) if math.isfinite(entry) else None
            # A size fits in an int32, but any other integer may not.
            return None if is_signed(entry) and dtype.size < x.dtype.size else entry

        return integer_fact(dtype, np.frompyfunc(convert, 1, 1)(value))
    is_exact = dtype in (dtypes.float32, dtypes.float64, dtypes.bool_)
    if is_exact and x.constant is not None and not node.attrs["Truncate"]:
        return Fact.of_value(dtype, x.constant)
    return x.shape


shape_rule("Complex")(broadcasting)
shape_rule("Real Imag Angle Conj ComplexAbs")(like_first_input)


@gradient_rule("Cast _HostCast", takes_sparse=True)
def _cast_gradient(op: Operation, gradient: Tensor | IndexedSlices) -> Gradients:
    dtype = op.inputs[0].dtype
    return cast(gradient, dtype) if is_continuous(dtype) and is_continuous(gradient.dtype) else None


derivatives(
    {
        "Complex": lambda x, y, z, g: (real(g), imag(g)),
        "Real": lambda x, y, g: complex(g, 0),
        "Imag": lambda x, y, g: complex(0, g),
        "Conj": lambda x, y, g: conj(g),
        "Angle": lambda x, y, g: complex(0, g) / x,
        "ComplexAbs": lambda x, y, g: build("DivNoNan", complex(g, 0) * conj(x), complex(y, 0)),
    }
)
