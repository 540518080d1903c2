"""Reading the nodes, edges and properties out of any GraphML document, in one pass.

Ids, the order of elements and the nesting of groups carry no meaning, as yEd changes them all.
"""

from __future__ import annotations

import io
import json
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from tensorgraph.drawing.yed import GRAPHML, YWORKS
from tensorgraph.errors import FormatError, LimitError
from tensorgraph.formats.limits import MAX_XML_DEPTH
from tensorgraph.formats.plain import Plain

if TYPE_CHECKING:
    from lxml import etree

# GraphML's tags, which may be in its namespace or in none.
_ROOT, _KEY, _DEFAULT, _GRAPH, _NODE, _EDGE, _DATA = (
    (tag, f"{{{GRAPHML}}}{tag}") for tag in "graphml key default graph node edge data".split()
)
_NODE_LABEL = f"{{{YWORKS}}}NodeLabel"
_TOO_DEEP = f"The XML is nested more than {MAX_XML_DEPTH} elements deep."
# A DOCTYPE with declarations of its own. lxml has no option to refuse one before parsing it.
_INTERNAL_DTD = re.compile(
    rb"""(?s)((?:\s|<\?.*?\?>|<!--.*?-->)*+)<!DOCTYPE(?:[^"'>\[]|"[^"]*"|'[^']*')*+\["""
)


@dataclass(slots=True, eq=False)
class Element:
    """A graph, node or edge. An empty property is as good as none, but overrides a default."""

    attributes: dict[str, str]
    line: int | None
    properties: dict[str, str]
    labels: list[str]
    is_group: bool

    def error(self, reason: str) -> FormatError:
        """An error that points at this element."""
        return FormatError(f"Line {self.line}: {reason}")

    def mapping(self, name: str, owner: str) -> dict[str, Plain]:
        """A property that holds a JSON object. `owner` names the element in a message."""
        try:
            value = json.loads(self.properties.get(name, "{}"), object_pairs_hook=_without_repeats)
        except RecursionError:
            raise LimitError(f"Line {self.line}: {name!r} is nested too deeply.") from None
        except ValueError as error:
            raise self.error(f"The property {name!r} of {owner} is not JSON: {error}.") from None
        if not isinstance(value, dict):
            raise self.error(f"The property {name!r} of {owner} must be a JSON object: {{...}}.")
        return value


def _without_repeats(pairs: list[tuple[str, Plain]]) -> dict[str, Plain]:
    result = dict(pairs)
    if len(result) < len(pairs):
        unseen = dict(result)
        repeated = next(key for key, _ in pairs if unseen.pop(key, unseen) is unseen)
        raise ValueError(f"the key {repeated!r} is there twice")
    return result


class Document(NamedTuple):
    """The root graph, and the nodes and edges at every depth."""

    graph: Element
    nodes: list[Element]
    edges: list[Element]


def parse(data: bytes) -> Document:
    """Parse a document. No entity is expanded, and nothing outside it is read."""
    from lxml import etree

    text = data.lstrip() if data[:200].lstrip().startswith(b"<?") else data
    if doctype := _INTERNAL_DTD.match(text):
        raise _entities_error(doctype[1].count(b"\n") + 1)
    events = etree.iterparse(
        io.BytesIO(text),
        ("start", "end"),
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        huge_tree=True,  # For inline weights, which are one long text node.
        remove_comments=True,
        remove_pis=True,
    )
    nodes: list[Element] = []
    edges: list[Element] = []
    depth = 0
    try:
        for event, xml in events:
            if not depth and xml.tag not in _ROOT:
                root = str(xml.tag).rpartition("}")[2]
                raise FormatError(f"This is XML, but not GraphML: its root is {root!r}.")
            depth += 1 if event == "start" else -1
            if depth > MAX_XML_DEPTH:
                raise LimitError(_TOO_DEEP)
            if event == "end" and xml.tag in _NODE + _EDGE:
                (nodes if xml.tag in _NODE else edges).append(_element(xml))
                xml.clear(keep_tail=True)  # Its graphics would take many times the file's size.
    except etree.XMLSyntaxError:
        raise _syntax_error(next(iter(events.error_log.filter_from_errors()), None), text) from None
    for entry in events.error_log.filter_types([etree.ErrorTypes.WAR_UNDECLARED_ENTITY]):
        raise _entities_error(entry.line)
    return _document(xml, nodes, edges)


def _element(xml: etree._Element) -> Element:
    """The properties are by their keys' ids, as a key may be declared further on."""
    values = {data.get("key", ""): (data.text or "").strip() for data in xml.iterchildren(*_DATA)}
    labels = [label.text or "" for label in xml.iter(_NODE_LABEL)]
    is_group = "yfiles.foldertype" in xml.attrib or any(child.tag in _GRAPH for child in xml)
    return Element(dict(xml.items()), xml.sourceline, values, labels, is_group)


def _document(root: etree._Element, nodes: list[Element], edges: list[Element]) -> Document:
    graph = next(map(_element, root.iter(*_GRAPH)), None)
    if graph is None:
        raise FormatError("This GraphML file has no <graph> element.")
    names = {key.get("id"): key.get("attr.name") for key in root.iter(*_KEY)}
    for domain, elements in ("graph", [graph]), ("node", nodes), ("edge", edges):
        defaults = {
            key.get("id", ""): (default.text or "").strip()
            for key in root.iter(*_KEY)
            if key.get("for", "all") in (domain, "all")
            for default in key.iterchildren(*_DEFAULT)
        }
        for element in elements:
            # A group is no op, whatever the default for nodes is.
            values = element.properties if element.is_group else defaults | element.properties
            element.properties = {
                name: value for key, value in values.items() if value and (name := names.get(key))
            }
    return Document(graph, nodes, edges)


def _entities_error(line: int) -> FormatError:
    return FormatError(
        f"Line {line}: the file has XML entities or other declarations of its own, which are "
        "never expanded. Remove its DOCTYPE."
    )


def _syntax_error(entry: etree._LogEntry | None, text: bytes) -> FormatError:
    if entry is None:
        return FormatError("The file holds no XML.")
    if "Excessive depth" in entry.message:  # libxml2 reads ahead, and may meet its own limit first.
        return LimitError(_TOO_DEEP)
    if "Text node too long" in entry.message:
        return LimitError(f"Line {entry.line}: a property is larger than the limit of 1 GB.")
    problem = f"bad XML: {' '.join(entry.message.split()).rstrip('.')}."
    if "ENCODING" in entry.type_name or "not proper UTF-8" in problem:  # By libxml2's version.
        problem += " Save the file as UTF-8."
    elif b"\n<<<<<<<" in text:
        problem += " Resolve the merge conflict."
    elif not re.search(rb"</[\w:]*graphml\s*>", text):
        problem += " The XML ends early: the file is truncated."
    return FormatError(f"Line {entry.line}, column {entry.column}: {problem}")
