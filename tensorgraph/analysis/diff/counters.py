"""The counters and UUIDs in the names that TensorFlow makes up, which differ at each export."""

from __future__ import annotations

import re

_GENERATED = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|[0-9]+")
# String attrs that hold such a name, and on which no result depends.
LABEL_ATTRS = frozenset(
    "_gradient_op_type _XlaScope metadata api_implements "
    "forward_function_name backward_function_name".split()
)


def stem(name: str | bytes) -> str:
    """The name without its counters and UUIDs: `__inference_f_` for `__inference_f_12`."""
    return _GENERATED.sub("", name if isinstance(name, str) else name.decode("latin-1"))


def counters(name: str) -> list[int]:
    """A key that sorts the names of one stem in the order in which they were made."""
    return [int(digits) for digits in re.findall(r"[0-9]{1,18}", name)][::-1]
