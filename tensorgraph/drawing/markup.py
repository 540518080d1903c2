"""Writing XML with lxml, a line at a time, so that a large document is never held in memory."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from tensorgraph.layout.text import number


class Element(NamedTuple):
    """An XML element. A string among its children is text, and is escaped when it is written.

    With None for children, it is written as one tag, `<tag/>`.
    """

    tag: str
    attributes: dict[str, str]
    children: Iterable[Element | str] | None = ()
    namespaces: Mapping[str | None, str] | None = None


def element(tag: str, /, *children: Element | str, **attributes: str | float) -> Element:
    """An element with numbers formatted as coordinates, and `_` in attribute names as `-`."""
    formatted = {
        name.replace("_", "-"): value if isinstance(value, str) else number(value)
        for name, value in attributes.items()
    }
    return Element(tag, formatted, children)


def lines(children: Iterable[Element]) -> Iterator[Element | str]:
    """The children, each on a line of its own."""
    yield "\n"
    for child in children:
        yield from (child, "\n")


def serialize(root: Element) -> Iterator[str]:
    """The text of a document, in pieces."""
    from lxml import etree

    buffer = io.BytesIO()
    with etree.xmlfile(buffer, encoding="UTF-8") as file:
        for _ in _write(file, root):
            file.flush()
            yield buffer.getvalue().decode()
            buffer.seek(0)
            buffer.truncate()
    yield f"{buffer.getvalue().decode()}\n"


def _write(file: Any, parent: Element) -> Iterator[None]:
    """Write an element, and pause after each line."""
    if parent.children is None:
        from lxml import etree

        file.write(etree.Element(parent.tag, parent.attributes))
        return
    with file.element(parent.tag, parent.attributes, parent.namespaces):
        for child in parent.children:
            if isinstance(child, Element):
                yield from _write(file, child)
            else:
                file.write(child)
                if child == "\n":
                    yield
