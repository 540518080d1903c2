"""Parsing and merging device names."""

from __future__ import annotations

import re

from tensorgraph.errors import GraphError

_DEVICE_PART = re.compile(
    r"(?P<key>job|replica|task):(?P<value>[\w*-]+)"
    r"|(?:device:(?P<type>[A-Za-z_*]\w*)|(?P<short>(?i:cpu|gpu)))(?::(?P<index>\d+|\*))?"
)


def merge_devices(outer: str, inner: str) -> str:
    """The canonical device name with the parts of both, those of `inner` first."""
    parts = {**_device_parts(outer), **_device_parts(inner)}
    text = "".join(f"/{key}:{parts[key]}" for key in ("job", "replica", "task") if key in parts)
    return text + (f"/device:{parts['type']}:{parts.get('index', '*')}" if "type" in parts else "")


def is_device(name: str) -> bool:
    """Whether TensorFlow can read `name` as a device."""
    return all(map(_DEVICE_PART.fullmatch, filter(None, name.split("/"))))


def _device_parts(name: str) -> dict[str, str]:
    parts = {}
    for piece in filter(None, name.split("/") if isinstance(name, str) else ["?"]):
        match = _DEVICE_PART.fullmatch(piece)
        if match is None:
            raise GraphError(
                f"{name!r} is not a device. Write one like '/cpu:0' or '/job:worker/task:1/gpu:0'."
            )
        if match["key"]:
            parts[match["key"]] = match["value"]
        else:
            parts["type"] = match["type"] or match["short"].upper()
            if match["index"] not in (None, "*"):
                parts["index"] = match["index"]
    return parts
