"""Short texts for operations, attrs, types, constants and the values of a run."""

from __future__ import annotations

import re
from functools import lru_cache

import numpy as np

from tensorgraph.drawing.scope_tree import Scope, short_name
from tensorgraph.errors import Error
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.operation import constant_value
from tensorgraph.layout.text import shortened
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array
from tensorgraph.values.attrs import STORED_SHAPES, FunctionRef
from tensorgraph.values.tensor_shape import TensorShape
from tensorgraph.values.tensors import TensorValue

_LONGEST_LABEL = 48
_LONGEST_CONSTANT = 20
_MOST_IN_A_CONSTANT = 4
_MOST_IN_FULL = 16
_MOST_ROWS = 4
_LONGEST_CAPTION = 30
_LONGEST_TITLE = 56
_LONGEST_ATTR = 120
_MOST_ATTRS = 24
_TITLES = {"_Arg": "argument", "_Retval": "result", "": "missing"}
_NUMBERED = re.compile(r"(?s)(.*?)(?:_(\d+))?")
_VERSION = re.compile(r"v\d$")
# The properties that mean something else on a box.
_RESERVED = frozenset("name op device formula attrs scope contents legend description url".split())


def title_text(title: str) -> str:
    """The name of a scope, a function or an op type, as it is printed."""
    return shortened(title, _LONGEST_TITLE)


def op_title(op: Operation) -> str:
    """An operation's type, as it is printed."""
    return _TITLES.get(op.type) or title_text(op.type)


def op_caption(op: Operation, scope: Scope) -> str:
    """An operation's name within a scope, less what repeats its type: `MatMul_1` is `#1`."""
    name = short_name(op, scope)
    words, numbers = name.split("/"), list[str]()
    while words and op.type and (parts := _NUMBERED.fullmatch(words[-1])):
        if _plain(parts[1]) != _plain(op.type):
            break
        words.pop()
        numbers[:0] = [f"#{parts[2]}"] if parts[2] else []
    caption = " ".join(filter(None, ["/".join(words), *numbers]))
    return shortened(caption, _LONGEST_CAPTION) if name else '""'


@lru_cache(maxsize=1024)
def _plain(word: str) -> str:
    return _VERSION.sub("", word.lower().replace("_", ""))


def attr_texts(op: Operation) -> dict[str, str]:
    """An operation's attrs by name, such as `strides`, without tensors and TensorFlow's own."""
    texts = {
        shortened(f"attr {name}" if name in _RESERVED else name, _LONGEST_CAPTION): content
        for name, value in sorted(op.resolved.values.items())
        if name and not name.startswith(("_", "tensorgraph."))
        if (content := shortened(_attr_text(value), _LONGEST_ATTR))
    }
    return dict(list(texts.items())[:_MOST_ATTRS])


def _attr_text(value: object) -> str:
    if isinstance(value, tuple):
        items = list(filter(None, map(_attr_text, value[:_LONGEST_ATTR])))
        return f"[{', '.join(items)}]" if items else ""
    if isinstance(value, bytes):
        return value[: 4 * _LONGEST_ATTR].decode(errors="replace")
    if isinstance(value, dtypes.DType | FunctionRef):
        return value.name
    if isinstance(value, float):
        return f"{value:.6g}"
    return str(value) if isinstance(value, int | str | TensorShape) else ""


def type_text(tensor: Tensor, actual: tuple[int, ...] | None = None) -> str:
    """Such as `float32[batch,?,3]`; `float32[]` for a scalar, and `float32` for an unknown rank."""
    dims = _shape(tensor).dims if actual is None else actual
    name = "?" if tensor.dtype is dtypes.unknown else tensor.dtype.name
    if dims is None or (not dims and tensor.dtype is dtypes.resource):
        return name
    sizes = ",".join(["?" if dim is None else str(dim) for dim in dims])
    return shortened(f"{name}[{sizes}]", _LONGEST_LABEL)


def _shape(tensor: Tensor) -> TensorShape:
    """A function's body does not know its callers, but its file may say what they passed."""
    shape = tensor.shape
    if tensor.graph.function and not shape.is_fully_defined():
        stored = tensor.op.resolved.values.get(STORED_SHAPES)
        for hint in stored[tensor.value_index :][:1] if type(stored) is tuple else ():
            if isinstance(hint, TensorShape) and shape.is_compatible_with(hint):
                return shape.merge_with(hint)
    return shape


def constant_text(op: Operation) -> str:
    """The value of a `Const` if it takes a few characters, or else nothing."""
    value = constant_value(op)
    return _constant_text(value) if value and 0 <= value.size <= _MOST_IN_A_CONSTANT else ""


@lru_cache(maxsize=256)
def _constant_text(value: TensorValue) -> str:
    try:
        # An empty tensor can still be vast along its other axes.
        is_modest = all(0 <= size <= _MOST_IN_A_CONSTANT for size in value.shape)
        content = _nested(value.array().tolist()) if is_modest else ""
    except Error:
        return ""
    return content if len(content) <= _LONGEST_CONSTANT else ""


def _nested(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_nested, value))}]"
    if isinstance(value, bytes):
        value = value[:80].decode(errors="replace")
    if isinstance(value, str):
        return f'"{shortened(value, 24)}"'
    return f"{value:.4g}" if isinstance(value, float | complex) else shortened(str(value), 24)


def value_text(array: Array) -> str:
    """A small value in full, a matrix row by row; of a large one, its range and mean."""
    if not array.size:
        return "= []"
    if array.size <= _MOST_IN_FULL:
        content = _nested(array.tolist())
        if len(content) > _LONGEST_LABEL // 2 and array.ndim == 2 and 1 < len(array) <= _MOST_ROWS:
            return "= " + content.replace("], [", "],\n\u00a0\u00a0\u00a0\u00a0[")
        if len(content) <= 2 * _LONGEST_LABEL:
            return f"= {_wrapped(content)}"
    return _summary(array)


def _wrapped(content: str) -> str:
    is_long = len(content) > _LONGEST_LABEL // 2
    cut = content.rfind(", ", 0, len(content) // 2 + 4) if is_long else -1
    return content if cut < 0 else f"{content[: cut + 1]}\n\u00a0\u00a0\u00a0{content[cut + 1 :]}"


def _summary(array: Array) -> str:
    if array.dtype == bool:
        return f"{np.count_nonzero(array):,} of {array.size:,} true"
    if array.dtype.kind in "OSU" or array.dtype.names:
        return f"{_nested(array.reshape(-1)[:1].tolist()[0])} and {array.size - 1:,} more"
    is_complex = array.dtype.kind == "c"
    numbers = np.abs(array) if is_complex else array.astype(np.float64)
    finite = numbers[np.isfinite(numbers)]
    lines = []
    if finite.size == array.size and finite.min() == finite.max() and not is_complex:
        return f"all {finite[0]:.4g}"
    if finite.size:
        with np.errstate(all="ignore"):
            lines.append(f"{'abs ' if is_complex else ''}{finite.min():.4g} to {finite.max():.4g}")
            lines.append(f"mean {finite.mean():.4g}")
    if finite.size < array.size:
        lines.append(f"{array.size - finite.size:,} not finite")
    return "\n".join(lines)
