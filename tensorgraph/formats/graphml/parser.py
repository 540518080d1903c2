"""Reading the nodes, edges and properties out of any GraphML document, in one pass.

Ids, the order of elements and the nesting of groups carry no meaning, as yEd changes them all.
"""

from __future__ import annotations

import json
from typing import NamedTuple
from xml.parsers import expat

from tensorgraph.errors import FormatError, LimitError
from tensorgraph.formats.plain import Plain

MOST_DEPTH = 1000

_GRAPHML = "http://graphml.graphdrawing.org/xmlns"
_NODE_LABEL = "http://www.yworks.com/xml/graphml NodeLabel"
_TAGS = {
    f"{prefix}{tag}": tag
    for prefix in ("", f"{_GRAPHML} ")
    for tag in ("graphml", "key", "graph", "node", "edge", "data")
} | {_NODE_LABEL: "label"}


class Element:
    """A graph, node or edge. An empty property is as good as none."""

    __slots__ = ("attributes", "is_group", "labels", "line", "properties")

    def __init__(self, attributes: dict[str, str], line: int) -> None:
        self.attributes = attributes
        self.line = line
        self.properties: dict[str, str] = {}
        self.labels: list[str] = []
        self.is_group = "yfiles.foldertype" in attributes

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
    parser = expat.ParserCreate(namespace_separator=" ")
    handler = _Handler(parser)
    text = data.lstrip() if data[:200].lstrip().startswith(b"<?") else data
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        reason = expat.ErrorString(error.code)
        cut_off = reason.startswith(("no element", "unclosed", "partial"))
        raise FormatError(
            f"Line {error.lineno}, column {error.offset + 1}: "
            + ("the XML ends early: the file is truncated." if cut_off else f"bad XML: {reason}.")
            + _advice(text, parser.ErrorByteIndex)
        ) from None
    except FormatError:
        raise
    except (LookupError, ValueError) as error:
        raise FormatError(f"The XML's encoding cannot be read ({error}). Use UTF-8.") from None
    return handler.document()


def _advice(text: bytes, position: int) -> str:
    if text.startswith(b"<<<<<<", position):
        return " Resolve the merge conflict."
    is_utf8 = not text[position : position + 4].decode(errors="replace").startswith("\ufffd")
    return "" if is_utf8 else " Save the file as UTF-8."


class _Handler:
    def __init__(self, parser: expat.XMLParserType) -> None:
        self._parser = parser
        self._found: dict[str, list[Element]] = {"key": [], "graph": [], "node": [], "edge": []}
        self._tags: list[str | None] = []
        self._open: list[Element] = []
        self._key = ""
        self._text: list[str] = []
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = self._doctype
        parser.SkippedEntityHandler = self._refuse_entities
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text.append

    def _doctype(self, name: str, system: str | None, public: str | None, subset: int) -> None:
        if subset:
            self._refuse_entities()

    def _refuse_entities(self, *_: object) -> None:
        raise FormatError(
            f"Line {self._parser.CurrentLineNumber}: the file has XML entities or other "
            "declarations of its own, which are never expanded. Remove its DOCTYPE."
        )

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tags, tag = self._tags, _TAGS.get(name)
        if not tags and tag != "graphml":
            raise FormatError(f"This is XML, but not GraphML: its root is {name.split()[-1]!r}.")
        if len(tags) == MOST_DEPTH:
            raise LimitError(f"The XML is nested more than {MOST_DEPTH} elements deep.")
        if tags and tags[-1] == "label":
            self._end_label()
        tags.append(tag)
        self._text.clear()
        if tag == "data":
            self._key = attributes.get("key", "")
        elif tag in self._found:
            if tag == "graph" and self._open:
                self._open[-1].is_group = True
            self._open.append(Element(attributes, self._parser.CurrentLineNumber))
            self._found[tag].append(self._open[-1])

    def _end(self, name: str) -> None:
        if self._tags[-1] == "label":
            self._end_label()
        tag = self._tags.pop()
        if tag in self._found:
            self._open.pop()
        elif tag == "data" and self._open and (text := "".join(self._text).strip()):
            self._open[-1].properties[self._key] = text
        self._text.clear()

    def _end_label(self) -> None:
        """A label's text is what comes before its first child."""
        self._tags[-1] = None
        if self._open:
            self._open[-1].labels.append("".join(self._text))

    def document(self) -> Document:
        """What was found, with properties by their names and no longer by their keys' ids."""
        keys, graphs, nodes, edges = self._found.values()
        if not graphs:
            raise FormatError("This GraphML file has no <graph> element.")
        keys = [key for key in keys if "attr.name" in key.attributes]
        names = {key.attributes.get("id"): key.attributes["attr.name"] for key in keys}
        for element in (graphs[0], *nodes, *edges):
            element.properties = {
                names[key]: value for key, value in element.properties.items() if key in names
            }
        return Document(graphs[0], nodes, edges)
