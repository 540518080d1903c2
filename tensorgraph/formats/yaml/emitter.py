"""Plain values to YAML text: on one line where they fit, and in blocks where they do not."""

from __future__ import annotations

import re
import string
from functools import lru_cache

from tensorgraph.formats.plain.checks import Plain

WIDTH = 100
_MAX_FLOW_ITEMS = 8

# What YAML 1.1 and 1.2 both read as text without quotes, also between brackets.
_FIRST = frozenset(string.ascii_letters + "_/^")
_REST = (string.ascii_letters + string.digits + "_/^.:+=#@-").encode()
# YAML 1.1's bools and null. Ruby reads them in any case.
_KEYWORDS = frozenset("y n yes no on off true false null".split())
_TO_ESCAPE = re.compile(r"[^ !#-\[\]-~]")
_FLOAT_WITHOUT_POINT = re.compile(r"(?<![.0-9])([0-9])e")
_NUMBER_TYPES = frozenset({int, float})
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
# YAML looks no further than 1,024 bytes for the colon after a key.
_MAX_KEY_LENGTH = 250


def _escaped(match: re.Match[str]) -> str:
    character = match[0]
    if character in _ESCAPES:
        return _ESCAPES[character]
    if character.isprintable():
        return character
    code = ord(character)
    return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"


def _text(value: str) -> str:
    if value.encode().translate(None, _REST):
        return f'"{_TO_ESCAPE.sub(_escaped, value)}"'
    is_safe = value[:1] in _FIRST and value[-1] != ":" and value.lower() not in _KEYWORDS
    return value if is_safe else f'"{value}"'


_short_text = lru_cache(maxsize=4096)(_text)


def _scalar(value: Plain) -> str:
    if isinstance(value, str):
        return _short_text(value) if len(value) < WIDTH else _text(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    return _numbers(value)


def _numbers(value: Plain) -> str:
    """A number or a list of them. YAML 1.1 wants a point in every float."""
    digits = repr(value)
    return _FLOAT_WITHOUT_POINT.sub(r"\1.0e", digits) if "e" in digits else digits


def _is_numbers(items: Plain) -> bool:
    return type(items) is list and _NUMBER_TYPES.issuperset(map(type, items))


def _flow(value: Plain, room: int) -> str | None:
    """The value on one line, if that takes no more than `room` characters."""
    kind = type(value)
    if kind is not list and kind is not dict:
        return None if kind is str and len(value) > room else _scalar(value)
    if 3 * len(value) > room or _is_matrix(value):
        return None if value else repr(value)
    if _is_numbers(value):
        return line if len(line := _numbers(value)) <= room else None
    parts = []
    for item in value:
        key = "" if kind is list else f"{_scalar(item)}: "
        part = _flow(item if kind is list else value[item], room - len(key))
        if part is None or (room := room - len(key) - len(part) - 2) < 0:
            return None
        parts.append(key + part)
    return f"[{', '.join(parts)}]" if kind is list else f"{{{', '.join(parts)}}}"


def _is_matrix(value: Plain) -> bool:
    """Whether this is nested lists of so many items that they read better in rows."""
    count, rank = 1, 0
    while type(value) is list and value:
        count, rank, value = count * len(value), rank + 1, value[0]
    return rank > 1 and count > _MAX_FLOW_ITEMS


def _wrapped(line: str, indent: str) -> str:
    """A list of numbers, broken after commas, to start at `indent`."""
    width, start, rows = max(WIDTH - len(indent) - 2, 40), 0, []
    while len(line) - start > width:
        end = line.rindex(",", start, start + width + 1) + 1
        rows.append(line[start:end])
        start = end + 1
    return f"\n{indent} ".join([*rows, line[start:]])


def _after(lead: str, value: Plain, indent: str) -> str:
    """`lead`, which ends in a colon or a dash, then the value; `indent` is for what it holds."""
    kind = type(value)
    if kind is not list and kind is not dict:
        return f"{lead} {_scalar(value)}\n"
    room = WIDTH - len(lead) - 1
    if _is_numbers(value):
        line = _numbers(value)
        if len(line) <= room or not value:
            return f"{lead} {line}\n"
        start = f"{lead} " if lead.endswith("-") else f"{lead}\n{indent}"
        return f"{start}{_wrapped(line, indent)}\n"
    if (flow := _flow(value, room)) is not None:
        return f"{lead} {flow}\n"
    if kind is list:
        items = (_after(f"{indent}-", item, f"{indent}  ") for item in value)
        return f"{lead}\n" + "".join(items)
    if lead.endswith("-"):
        return entries(value, indent, first=f"{lead} ")
    return f"{lead}\n{entries(value, indent)}"


def node_head(node: dict[str, Plain], indent: str) -> str:
    """The lines that start a node: its name, op and inputs."""
    head = f"{indent}- name: {_text(node['name'])}\n{indent}  op: {_scalar(node['op'])}\n"
    if "inputs" not in node:
        return head
    line = f"{indent}  inputs: [{', '.join(map(_text, node['inputs']))}]"
    if len(line) > WIDTH:
        return head + _after(f"{indent}  inputs:", node["inputs"], f"{indent}    ")
    return f"{head}{line}\n"


def entries(value: dict[str, Plain], indent: str, first: str | None = None) -> str:
    """The lines of a mapping in block style. `first` replaces the indent of the first line."""
    lines, start, deeper = [], first or indent, f"{indent}  "
    for name, item in value.items():
        key = _scalar(name)
        if len(key) > _MAX_KEY_LENGTH:
            key = f"? {key}\n{indent}"
        lines.append(_after(f"{start}{key}:", item, deeper))
        start = indent
    return "".join(lines)
