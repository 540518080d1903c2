"""Writing XML with lxml in pieces, so that a large document is never held in memory."""

from __future__ import annotations

import html
import io
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from tensorgraph.layout.text import number, printable


class Element(NamedTuple):
    """An XML element. A string among its children is text, and is escaped when it is written."""

    tag: str
    attributes: dict[str, str]
    children: Iterable[Element | str] = ()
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
    """The text of a document, with a piece for each child of the root."""
    from lxml import etree

    buffer = io.BytesIO()
    with (
        etree.xmlfile(buffer, encoding="UTF-8") as file,
        file.element(root.tag, root.attributes, root.namespaces),
    ):
        for child in root.children:
            _write(file, child)
            if isinstance(child, Element):
                file.flush()
                yield buffer.getvalue().decode()
                buffer.seek(0)
                buffer.truncate()
    yield f"{buffer.getvalue().decode()}\n"


def _write(file: Any, item: Element | str) -> None:
    if isinstance(item, str):
        file.write(item)
        return
    with file.element(item.tag, item.attributes, item.namespaces):
        for child in item.children:
            _write(file, child)


def template(namespaces: Mapping[str | None, str], *children: Element | str) -> str:
    """The XML of a part that a document repeats, with its `{fields}` left for `str.format`.

    Filling one in is many times faster than writing the elements again. Text must be `escaped`.
    """
    from lxml import etree

    document = "".join(serialize(Element("part", {}, children, namespaces)))
    document = etree.tostring(etree.fromstring(document), encoding="unicode")  # For `<empty/>`.
    return document[document.index(">") + 1 : document.rindex("<")]


def escaped(text: str) -> str:
    """Lines of any text as the content of an element."""
    if not text.isprintable():
        text = "\n".join(map(printable, text.split("\n")))
    return html.escape(text, quote=False) if "<" in text or ">" in text or "&" in text else text
