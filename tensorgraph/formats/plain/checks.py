"""Typed accessors for plain values, whose errors carry the path to the value."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection
from typing import Any, TypeAlias, TypeVar

from tensorgraph.errors import FormatError, listed, suggest

# What JSON holds: None, bool, int, finite float, str, and lists and string-keyed dicts of them.
Plain: TypeAlias = Any
T = TypeVar("T")

INT64 = range(-(2**63), 2**63)

_WORDS: dict[str, bool | None] = {
    spelling: value
    for value, words in {True: "true yes on", False: "false no off", None: "null ~"}.items()
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
} | {"": None}
_DECIMAL = r"[-+]?[0-9](?:_?[0-9]){0,400}"
_RADIX = r"[-+]?0(?:x[0-9a-fA-F]{1,32}|o[0-7]{1,32}|b[01]{1,64})"
_FLOAT = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_NON_FINITE = r"[-+]?\.(?i:inf|nan)"
_NUMBER = re.compile(f"({_DECIMAL})|({_RADIX})|({_FLOAT})|({_NON_FINITE})")
_NUMBER_STARTS = frozenset("+-.0123456789")
_NON_FINITE_WORDS = {"inf": math.inf, "+inf": math.inf, "-inf": -math.inf, "nan": math.nan}


class Unquoted(str):
    """Text such as `no` or `007`: a name where a name belongs, and a bool or number elsewhere."""

    __slots__ = ()


class PlainError(FormatError):
    """A plain value is not what belongs there. `path` has the keys and indexes that lead to it."""

    def __init__(self, reason: str, *path: str | int, in_key: bool = False) -> None:
        super().__init__(reason)
        self.reason = reason
        self.path = list(path)
        self.in_key = in_key

    def __str__(self) -> str:
        where = "".join(f"[{step!r}]" for step in self.path[:8])
        return f"At {where}: {self.reason}" if where else self.reason


class NoPlainForm(Exception):
    """Part of a message would be lost in the plain form, so the writer must take the raw one."""


def is_ambiguous(word: str) -> bool:
    """Whether `word`, unquoted, can stand for something other than text."""
    return word in _WORDS or (word[0] in _NUMBER_STARTS and _NUMBER.fullmatch(word) is not None)


def resolved(value: Plain) -> Plain:
    """The value, with unquoted text taken as the bool, number or null that it spells."""
    if type(value) is not Unquoted:
        return value
    match = _NUMBER.fullmatch(value)
    if match is None:
        return _WORDS[value]
    if match[1] or match[2]:
        return int(value, 10 if match[1] else 0)
    return float(value if match[3] else value.replace(".", ""))


def _unquoted(value: Plain) -> Plain:
    """Where only a number or bool is valid, quotes around it do not matter."""
    return resolved(Unquoted(value) if type(value) is str and is_ambiguous(value) else value)


def unexpected(wanted: str, value: Plain) -> PlainError:
    """The error for a value of the wrong kind."""
    if isinstance(value, list | dict):
        found = "a list" if isinstance(value, list) else "a mapping"
    else:
        found = "nothing" if resolved(value) is None else repr(value)[:60]
    return PlainError(f"Expected {wanted}, but found {found}.")


def at(key: str | int, read: Callable[..., T], *arguments: object) -> T:
    """Call `read`, and note in its error that the value came from under `key`."""
    try:
        return read(*arguments)
    except PlainError as error:
        error.path.insert(0, key)
        raise


def each(value: Plain, read: Callable[..., T], *arguments: object) -> list[T]:
    """Read every item of a list. An empty value is an empty list."""
    if not isinstance(value, list):
        if resolved(value) is None:
            return []
        raise unexpected("a list", value)
    items: list[T] = []
    try:
        for item in value:
            items.append(read(item, *arguments))
    except PlainError as error:
        error.path.insert(0, len(items))
        raise
    return items


def flattened(value: Plain) -> tuple[list[int], list[Plain]]:
    """The sizes of nested lists, and their items in one list."""
    sizes, values = [], [value]
    while values and isinstance(values[0], list):
        sizes.append(len(values[0]))
        if any(not isinstance(row, list) or len(row) != sizes[-1] for row in values):
            raise PlainError("The rows of a tensor must all have the same length.")
        if len(sizes) > 32:
            raise PlainError("Values nest at most 32 deep. Give a flat list and a 'shape'.")
        values = [item for row in values for item in row]
    return sizes, values


def mapping(value: Plain, keys: Collection[str] | None = None) -> dict[str, Plain]:
    """A mapping with no other keys than `keys`. An empty value is an empty mapping."""
    if not isinstance(value, dict):
        if resolved(value) is None:
            return {}
        raise unexpected("a mapping", value)
    if keys is not None:
        for key in value:
            if key not in keys:
                hint = suggest(key, keys) or f" The keys here are {listed(keys, most=24)}."
                raise PlainError(f"Unknown key {key[:60]!r}.{hint}", key, in_key=True)
    return value


def utf8(value: Plain) -> bytes:
    """The bytes of a piece of text."""
    if not isinstance(value, str):
        raise unexpected("text", value)
    try:
        return value.encode()
    except UnicodeEncodeError:
        raise unexpected("valid Unicode", value) from None


def text(value: Plain) -> str:
    """A piece of text."""
    return utf8(value).decode()


def boolean(value: Plain) -> bool:
    """True or false."""
    found = _unquoted(value)
    if not isinstance(found, bool):
        raise unexpected("true or false", value)
    return found


def integer(value: Plain, bounds: range = INT64) -> int:
    """A whole number within bounds, which may be spelt like `1e3`."""
    found = _unquoted(value)
    if type(found) is float and found.is_integer() and abs(found) < 2**53:
        found = int(found)
    if type(found) is not int:
        raise unexpected("a whole number", value)
    if found not in bounds:
        raise unexpected(f"a number from {bounds.start} to {bounds.stop - 1}", value)
    return found


def real(value: Plain) -> float:
    """A number, or one of the words `inf`, `-inf` and `nan`."""
    found = _unquoted(value)
    if type(found) is float:
        return found
    if type(found) is int and found.bit_length() < 1024:
        return float(found)
    if type(found) is str and found.lower() in _NON_FINITE_WORDS:
        return _NON_FINITE_WORDS[found.lower()]
    raise unexpected("a number", value)
