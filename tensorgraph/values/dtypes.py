"""The element types of tensors."""

from __future__ import annotations

import importlib
from typing import Any, TypeAlias, cast

import numpy as np

from tensorgraph.errors import DTypeError, suggest

_REF_OFFSET = 100

# A DType, its name or enum number, a numpy dtype or scalar type, or TensorFlow's DType.
DTypeLike: TypeAlias = "DType | str | int | type | np.dtype[Any]"


class DType:
    """An element type. There is one object for each, so `is` compares them."""

    __slots__ = ("_family", "_numpy", "as_datatype_enum", "base_dtype", "name", "size")

    def __init__(self, name: str, number: int, family: str, size: int) -> None:
        self.name = name
        self.as_datatype_enum = number
        self.size = size
        """Bytes in one element as numpy holds it, or 0 where that varies."""
        self.base_dtype = self
        """The type without `_ref`, which only attrs in old files carry."""
        self._family = family
        self._numpy: np.dtype[Any] | None = None

    @property
    def numpy(self) -> np.dtype[Any]:
        """The numpy dtype of arrays of this type."""
        if self._numpy is None:
            self._numpy = self._find_numpy()
        return self._numpy

    def _find_numpy(self) -> np.dtype[Any]:
        name = self.base_dtype.name
        if self._family == "opaque":
            raise DTypeError(f"A tensor of dtype {name} has no numpy value.")
        if self._family == "string":
            return np.dtype(object)
        if self.is_quantized:
            return np.dtype([(name, name.removeprefix("q"))])
        found: np.dtype[Any] = np.dtype(np.sctypeDict.get(name) or _from_ml_dtypes(name))
        return found

    @property
    def as_numpy_dtype(self) -> type[np.generic] | np.dtype[Any]:
        """The numpy scalar type, or for a quantized type its one-field dtype."""
        return self.numpy if self.is_quantized else self.numpy.type

    @property
    def is_floating(self) -> bool:
        return self._family == "float"

    @property
    def is_complex(self) -> bool:
        return self._family == "complex"

    @property
    def is_integer(self) -> bool:
        return self._family in ("int", "uint")

    @property
    def is_unsigned(self) -> bool:
        return self._family == "uint"

    @property
    def is_bool(self) -> bool:
        return self._family == "bool"

    @property
    def is_quantized(self) -> bool:
        return self._family == "quantized"

    @property
    def is_numpy_compatible(self) -> bool:
        return self._family != "opaque"

    @property
    def real_dtype(self) -> DType:
        """The type of a complex number's parts; for any other type, itself."""
        return _BY_NAME[f"float{self.size * 4}"] if self.is_complex else self

    @property
    def min(self) -> float:
        """The lowest finite value."""
        return cast(float, self._limits().min)

    @property
    def max(self) -> float:
        """The highest finite value."""
        return cast(float, self._limits().max)

    def _limits(self) -> Any:
        if self.is_quantized:
            return np.iinfo(self.numpy[0])
        if not (self.is_floating or self.is_integer):
            raise DTypeError(f"{self.name} has no lowest or highest value.")
        return numeric_limits(self)

    def is_compatible_with(self, other: DTypeLike) -> bool:
        """Whether both are the same type, `_ref` aside."""
        return self.base_dtype is as_dtype(other).base_dtype

    def __eq__(self, other: object) -> bool:
        if isinstance(other, DType) or other is None:
            return self is other
        try:
            return self is as_dtype(cast("DTypeLike", other))
        except DTypeError:
            return False

    __hash__ = object.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return from_enum, (self.as_datatype_enum,)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"tg.{self.name}"


def numeric_limits(dtype: DType) -> Any:
    """numpy's `finfo` or `iinfo`. ml_dtypes is slow to import, so only its own dtypes need it."""
    limits = "finfo" if dtype.is_floating else "iinfo"
    is_native = dtype.numpy.type.__module__ == "numpy"
    return (getattr(np, limits) if is_native else _from_ml_dtypes(limits))(dtype.numpy)


def _from_ml_dtypes(name: str) -> Any:
    return getattr(importlib.import_module("ml_dtypes"), name)


_BY_NAME: dict[str, DType] = {}
_BY_NUMBER: dict[int, DType] = {}


def _define(name: str, number: int, family: str, size: int) -> DType:
    dtype = _BY_NAME[name] = _BY_NUMBER[number] = DType(name, number, family, size)
    if number:
        ref = DType(f"{name}_ref", number + _REF_OFFSET, family, size)
        ref.base_dtype = dtype
        _BY_NAME[ref.name] = _BY_NUMBER[ref.as_datatype_enum] = ref
    return dtype


unknown = _define("unknown", 0, "opaque", 0)
float32 = _define("float32", 1, "float", 4)
float64 = _define("float64", 2, "float", 8)
int32 = _define("int32", 3, "int", 4)
uint8 = _define("uint8", 4, "uint", 1)
int16 = _define("int16", 5, "int", 2)
int8 = _define("int8", 6, "int", 1)
string = _define("string", 7, "string", 0)
complex64 = _define("complex64", 8, "complex", 8)
int64 = _define("int64", 9, "int", 8)
bool_ = _define("bool", 10, "bool", 1)
qint8 = _define("qint8", 11, "quantized", 1)
quint8 = _define("quint8", 12, "quantized", 1)
qint32 = _define("qint32", 13, "quantized", 4)
bfloat16 = _define("bfloat16", 14, "float", 2)
qint16 = _define("qint16", 15, "quantized", 2)
quint16 = _define("quint16", 16, "quantized", 2)
uint16 = _define("uint16", 17, "uint", 2)
complex128 = _define("complex128", 18, "complex", 16)
float16 = _define("float16", 19, "float", 2)
resource = _define("resource", 20, "opaque", 0)
variant = _define("variant", 21, "opaque", 0)
uint32 = _define("uint32", 22, "uint", 4)
uint64 = _define("uint64", 23, "uint", 8)
float8_e5m2 = _define("float8_e5m2", 24, "float", 1)
float8_e4m3fn = _define("float8_e4m3fn", 25, "float", 1)
float8_e4m3fnuz = _define("float8_e4m3fnuz", 26, "float", 1)
float8_e4m3b11fnuz = _define("float8_e4m3b11fnuz", 27, "float", 1)
float8_e5m2fnuz = _define("float8_e5m2fnuz", 28, "float", 1)
int4 = _define("int4", 29, "int", 1)
uint4 = _define("uint4", 30, "uint", 1)
int2 = _define("int2", 31, "int", 1)
uint2 = _define("uint2", 32, "uint", 1)
float4_e2m1fn = _define("float4_e2m1fn", 33, "float", 1)

ALL = tuple(dtype for number, dtype in _BY_NUMBER.items() if 0 < number < _REF_OFFSET)

_BY_NAME.update(half=float16, float=float32, double=float64, bool_=bool_)
_BY_TYPE: dict[object, DType] = {
    float: float32,
    int: int32,
    bool: bool_,
    complex: complex128,
    str: string,
    bytes: string,
}


def from_enum(number: int) -> DType:
    """The type of a DataType number. A number from a later TensorFlow gives an opaque type."""
    return _BY_NUMBER.get(number) or _BY_NUMBER.setdefault(
        number, DType(f"dtype_{number}", number, "opaque", 0)
    )


def from_numpy(dtype: np.dtype[Any]) -> DType:
    """The type of an array."""
    found = _BY_TYPE.get(dtype)
    if found is None:
        if dtype.kind in "OSUT":
            return string
        found = _BY_NAME.get(dtype.names[0] if dtype.names else dtype.name)
        if found is None or bool(dtype.names) != found.is_quantized:
            raise DTypeError(f"TensorFlow has no dtype for numpy's {dtype}. Cast the array first.")
        _BY_TYPE[dtype] = found
    return found


def as_dtype(value: DTypeLike) -> DType:
    """The DType for a DType, a name, an enum number or a numpy dtype."""
    if isinstance(value, DType):
        return value
    if isinstance(value, str):
        if value not in _BY_NAME:
            raise DTypeError(f"{value!r} is not a dtype.{suggest(value, map(str, ALL))}")
        return _BY_NAME[value]
    if isinstance(value, np.dtype):
        return from_numpy(value)
    if isinstance(value, type) and value in _BY_TYPE:
        return _BY_TYPE[value]
    if isinstance(value, type) and (issubclass(value, np.generic) or value is object):
        return from_numpy(np.dtype(value))
    number = getattr(value, "as_datatype_enum", value)
    if type(number) is int and number in _BY_NUMBER:
        return _BY_NUMBER[number]
    raise DTypeError(f"{value!r} is not a dtype. Give one such as tg.float32, or its name.")
