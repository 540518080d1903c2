"""The names of operations and scopes."""

from __future__ import annotations

import re
from collections.abc import Container

from tensorgraph.errors import DTypeError, GraphError

VALID_NAME = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_./>-]*")
_CALL_SCOPE = re.compile(r"(?<![^/])(Stateful)?PartitionedCall(_\d+)*/")


def check_name(name: str) -> None:
    """Refuse a name that TensorFlow would."""
    if not isinstance(name, str) or not VALID_NAME.fullmatch(name):
        raise GraphError(
            f"{name!r} is not a valid name. Start with a letter, a digit or '.', "
            "and go on with those or any of '_', '-', '/' and '>'."
        )


def without_calls(name: str) -> str:
    """A name without the scopes that inlining a `PartitionedCall` adds."""
    return _CALL_SCOPE.sub("", name)


def valid_name(text: str, blank: str = "node") -> str:
    """The nearest name that TensorFlow takes, or `blank` if nothing is left."""
    return re.sub(r"[^A-Za-z0-9_./>-]|>(?![A-Za-z0-9.])", "_", text).lstrip("_/>-") or blank


def check_text(text: str, what: str) -> str:
    """Refuse at once what could not be saved later, though TensorFlow's rules need not hold."""
    if not isinstance(text, str) or not (text.isascii() or _is_unicode(text)):
        raise DTypeError(f"{what} must be a string of valid Unicode, but is {text!r}.")
    return text


def _is_unicode(text: str) -> bool:
    return text.encode(errors="ignore").decode() == text


def reserve_name(name: str, counts: dict[str, int], taken: Container[str]) -> str:
    """`name` or the first free one with a number after it, which `counts` then records."""
    # Case is ignored, as in TensorFlow, so that a ported program gives the same names.
    key, unique = name.lower(), name
    count = counts.get(key, 0)
    if count or name in taken:
        count = count or 1
        while f"{key}_{count}" in counts or f"{name}_{count}" in taken:
            count += 1
        unique = f"{name}_{count}"
        counts[f"{key}_{count}"] = 1
    counts[key] = count + 1
    return unique
