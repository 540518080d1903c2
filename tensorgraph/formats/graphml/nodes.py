"""One GraphML node: the record of how it was saved, and its properties as they are now."""

from __future__ import annotations

from typing import TypeVar

from tensorgraph.errors import FormatError
from tensorgraph.formats.graphml import keys
from tensorgraph.formats.graphml.parser import Element
from tensorgraph.formats.plain import Plain

T = TypeVar("T")


class Node:
    """An op, or an argument or result of a function. A node drawn by hand has no `number`."""

    def __init__(self, element: Element) -> None:
        self.element = element
        owner = f"the node {element.properties.get('name', '')!r}"
        record = element.mapping(keys.NODE, owner)
        self.number = self._take(record, "number", int, None)
        self.function = self._take(record, "function", int, None)
        self.kind = self._take(record, "kind", str, keys.OP)
        self.inputs: list[str] = self._take(record, "inputs", list, [])
        # For each input, the number of the node that it came from; None if there was no such node.
        self.sources: list[int | None] = self._take(record, "sources", list, [])
        digest = self._take(record, "labels", int, None)
        if (
            len(self.inputs) != len(self.sources)
            or not all(type(reference) is str for reference in self.inputs)
            or not all(source is None or type(source) is int for source in self.sources)
            or self.kind not in (keys.OP, keys.ARGUMENT, keys.RESULT)
        ):
            raise self._damaged()
        self.is_relabelled = bool(element.labels) and digest not in (
            None,
            keys.label_digest(element.labels),
        )
        saved = {field: self._take(record, field, str, "") for field in keys.TEXT_FIELDS}
        self.saved_name = saved["name"]
        self.plain: dict[str, Plain] = record | {"attrs": element.mapping(keys.ATTRS, owner)}
        for field, value in saved.items():
            now = element.properties.get(field, "")
            self.plain[field] = value if keys.normalized(now) == keys.normalized(value) else now
        self.is_op_deleted = bool(saved["op"]) and not self.plain["op"]

    @property
    def name(self) -> str:
        """The name that the node has now."""
        return str(self.plain["name"])

    def _take(self, record: dict[str, Plain], key: str, kind: type, default: T) -> Plain | T:
        if key in record and type(record[key]) is not kind:
            raise self._damaged()
        return record.pop(key, default)

    def _damaged(self) -> FormatError:
        return self.element.error(
            f"The property {keys.NODE!r} of this node is damaged. It is not for editing: "
            "undo the change, or save the graph again."
        )
