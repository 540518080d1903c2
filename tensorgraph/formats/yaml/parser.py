"""YAML text to plain values.

libyaml only supplies the events. PyYAML's own composer recurses in C, expands aliases without
limit, lets the last of two equal keys win and cannot tell the name `007` from the number 7.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from tensorgraph.errors import FormatError, LimitError, suggest
from tensorgraph.formats.limits import MAX_DEPTH
from tensorgraph.formats.plain.checks import Plain, PlainError, Unquoted, is_ambiguous
from tensorgraph.graph.gc_pause import collector_paused

# The budget for expanding aliases. A value costs its characters plus `_VALUE_COST`.
ALIAS_ALLOWANCE = 2**23
ALIAS_ALLOWANCE_PER_BYTE = 32

_VALUE_COST = 8
_SHORT = 24
_STANDARD = "tag:yaml.org,2002:"
_TYPED_TAGS = {_STANDARD + name for name in ("int", "float", "bool", "null")}
_BINARY_TAGS = {_STANDARD + "binary", "!binary"}
_NEUTRAL_TAGS = {"!", _STANDARD + "str", _STANDARD + "seq", _STANDARD + "map"}
_MERGE = object()
_TAB_INDENT = re.compile(rb"(?m)^[ -]*\t[ \t]*")
# Advice is chosen by the text near the error, or else by libyaml's message.
_ADVICE_BY_TEXT = {
    "\u00a0": "Replace the no-break space with an ordinary one.",
    "```": "Remove the ``` lines of Markdown.",
    "<<<<<<<": "Resolve the merge conflict.",
}
_ADVICE_BY_PROBLEM = {
    "cannot start any token": "Indent with spaces, and quote text that starts with @, % or `.",
    "tab character": "Indent with spaces.",
    "mapping values are not allowed": "Check the indentation, and quote text that contains ': '.",
    "expected ':'": "Put a colon and a space after each key.",
    "expected key": "Check that the keys of a mapping line up.",
    "expected '-'": "Check that the items of a list line up.",
    "expected ',' or": "Add the missing comma or bracket.",
    "end of stream": "Close the quote, or check that the file is complete.",
}


class _SyntaxError(FormatError):
    """The text is not YAML."""


def _advice(problem: str, data: bytes, line: int) -> str:
    near = b"\n".join(islice(io.BytesIO(data), max(line - 2, 0), line + 1)).decode(errors="ignore")
    found = [text for culprit, text in _ADVICE_BY_TEXT.items() if culprit in near]
    found += [text for words, text in _ADVICE_BY_PROBLEM.items() if words in problem]
    return f" {found[0]}" if found else ""


def _place(mark: Any) -> str:
    return f"line {mark.line + 1}, column {mark.column + 1}"


def _events(data: bytes) -> Iterator[Any]:
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        yield from iter(loader(data).get_event, None)
    except yaml.MarkedYAMLError as error:
        problem = error.problem or ""
        if "nesting depth" in problem:  # libyaml looks ahead, and may meet its own limit first.
            raise _too_deep(error.problem_mark) from None
        advice = _advice(problem, data, error.problem_mark.line if error.problem_mark else 0)
        context = f", {error.context} at {_place(error.context_mark)}" if error.context_mark else ""
        place = _place(error.problem_mark)
        raise _SyntaxError(f"{place}: Not valid YAML: {problem}{context}.{advice}") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        position = getattr(error, "position", 0)
        line, column = data.count(b"\n", 0, position) + 1, position - data.rfind(b"\n", 0, position)
        reason = getattr(error, "reason", "a tag or an escape is malformed")
        advice = " Save the file as UTF-8." if "UTF-8" in reason else ""
        place = f"line {line}, column {column}"
        raise FormatError(f"{place}: Not valid YAML: {reason}.{advice}") from None


@dataclass(slots=True)
class _Collection:
    """A list or mapping whose end is yet to come."""

    value: Plain
    start: Any
    cost_before: int
    deepest: int
    key: Any = None
    merges: Plain = None


def parse(data: bytes, *, ignored_tags: str | None = None) -> Plain:
    """The one document in `data`. Tags that start with `ignored_tags` count as absent."""
    documents = _Collection([], None, 0, 0)
    top, stack = documents, []
    anchors: dict[str, tuple[Plain, int, int]] = {}
    words: dict[str, str] = {}
    cost, allowance = 0, ALIAS_ALLOWANCE + ALIAS_ALLOWANCE_PER_BYTE * len(data)
    value: Plain
    for event in _events(data):
        kind = type(event).__name__
        if kind == "ScalarEvent":
            value = event.value
            size = _VALUE_COST + len(value)
            cost += size
            if event.tag is not None:
                value = _tagged(event, ignored_tags)
            elif not event.style:
                word = words.get(value)
                if word is None:
                    word = Unquoted(value) if is_ambiguous(value) else value
                    if len(words) < 4096 and size < _SHORT + _VALUE_COST:
                        words[value] = word
                value = word
            if event.anchor is not None:
                anchors[event.anchor] = value, size, 0
        elif kind in ("MappingStartEvent", "SequenceStartEvent"):
            if event.tag is not None:
                _check_tag(event, ignored_tags)
            stack.append(top)
            _check_depth(len(stack), event)
            top = _Collection({} if kind == "MappingStartEvent" else [], event, cost, len(stack))
            cost += _VALUE_COST
            continue
        elif kind in ("MappingEndEvent", "SequenceEndEvent"):
            closed, top = top, stack.pop()
            event, value = closed.start, closed.value if closed.merges is None else _merged(closed)
            if closed.deepest > top.deepest:
                top.deepest = closed.deepest
            if event.anchor is not None:
                height = closed.deepest - len(stack)
                anchors[event.anchor] = value, cost - closed.cost_before, height
        elif kind == "AliasEvent":
            value, size, height = _aliased(event, anchors)
            cost += size
            allowance -= size
            top.deepest = max(top.deepest, len(stack) + height)
            _check_depth(top.deepest, event)
            if allowance < 0:
                raise LimitError(
                    f"{_place(event.start_mark)}: The aliases expand to far more than the size of "
                    "the file, which is past the limit. For a large uniform tensor, use 'fill'."
                )
        else:
            continue

        holder = top.value
        if type(holder) is list:
            if top is documents and not _is_first_document(holder, value, event):
                continue
            holder.append(value)
        elif top.key is None:
            is_ordinary = type(value) is str and value != "<<" and value not in holder
            top.key = value if is_ordinary else _key(value, top, event)
        else:
            if top.key is _MERGE:
                top.merges = value
            else:
                holder[top.key] = value
            top.key = None
    return documents.value[0] if documents.value else None


def _is_first_document(documents: list[Plain], value: Plain, event: Any) -> bool:
    if value == "":
        return False
    if documents:
        raise FormatError(
            f"{_place(event.start_mark)}: A second YAML document starts here, but a file holds "
            "one graph. Remove the '---' line, or split the file."
        )
    return True


def _key(value: Plain, holder: _Collection, event: Any) -> object:
    if not isinstance(value, str):
        raise FormatError(f"{_place(event.start_mark)}: A key must be text, not a list or mapping.")
    is_merge = value == "<<" and not getattr(event, "style", None)
    if holder.merges is not None if is_merge else value in holder.value:
        raise FormatError(
            f"{_place(event.start_mark)}: Duplicate key {value[:60]!r} in the mapping that starts "
            f"at {_place(holder.start.start_mark)}. Remove one, or put the '-' that starts a new "
            "item of a list."
        )
    return _MERGE if is_merge else str(value)


def _merged(closed: _Collection) -> dict[str, Plain]:
    merged: dict[str, Plain] = {}
    for source in reversed(closed.merges) if isinstance(closed.merges, list) else [closed.merges]:
        if not isinstance(source, dict):
            place = _place(closed.start.start_mark)
            raise FormatError(f"{place}: '<<' takes a mapping, or a list of mappings.")
        merged |= source
    return merged | dict(closed.value)


def _aliased(event: Any, anchors: dict[str, tuple[Plain, int, int]]) -> tuple[Plain, int, int]:
    if event.anchor not in anchors:
        raise FormatError(
            f"{_place(event.start_mark)}: No value before this point has the anchor "
            f"{event.anchor[:60]!r}.{suggest(event.anchor, anchors)}"
        )
    return anchors[event.anchor]


def _check_depth(depth: int, event: Any) -> None:
    if depth > MAX_DEPTH:
        raise _too_deep(event.start_mark)


def _too_deep(mark: Any) -> LimitError:
    return LimitError(f"{_place(mark)}: Lists and mappings are nested more than {MAX_DEPTH} deep.")


def _check_tag(event: Any, ignored: str | None) -> None:
    if event.tag not in _NEUTRAL_TAGS and not (ignored and event.tag.startswith(ignored)):
        tag = event.tag.replace(_STANDARD, "!!")[:80]
        raise FormatError(
            f"{_place(event.start_mark)}: The YAML tag {tag!r} is not supported, as loading never "
            "builds objects or reads other files. Write the plain value."
        )


def _tagged(event: Any, ignored: str | None) -> Plain:
    if event.tag in _BINARY_TAGS:
        return {"bytes": event.value}
    if event.tag not in _TYPED_TAGS:
        _check_tag(event, ignored)
        return event.value
    if not is_ambiguous(event.value):
        tag = event.tag.replace(_STANDARD, "!!")
        raise FormatError(f"{_place(event.start_mark)}: {event.value[:60]!r} is not a {tag}.")
    is_whole_float = event.tag.endswith("float") and event.value.lstrip("+-").isdecimal()
    return Unquoted(f"{event.value}.0" if is_whole_float else event.value)


@contextmanager
def parsed(data: bytes, *, ignored_tags: str | None = None) -> Iterator[Plain]:
    """The document, for a block whose errors about its values get their line and column."""
    with collector_paused():
        data, document = _parsed_despite_tabs(data, ignored_tags)
        try:
            yield document
        except PlainError as error:
            raise FormatError(f"{_place(_find(data, error))}: {error.reason}") from None


def _parsed_despite_tabs(data: bytes, ignored_tags: str | None) -> tuple[bytes, Plain]:
    """YAML forbids tabs in indentation, so take them at the first width that makes sense."""
    try:
        return data, parse(data, ignored_tags=ignored_tags)
    except _SyntaxError:
        for width in (2, 4, 8) if _TAB_INDENT.search(data) else ():
            spaced = _TAB_INDENT.sub(partial(_expanded, width), data)
            with suppress(_SyntaxError):
                return spaced, parse(spaced, ignored_tags=ignored_tags)
        raise


def _expanded(width: int, indent: re.Match[bytes]) -> bytes:
    return indent[0].expandtabs(width)


def _find(data: bytes, error: PlainError) -> Any:
    """The start of the value at the error's path, or of the alias that stands for it."""
    wanted, found = error.path, None
    # For each open list its next index; for each open mapping its key, or None before a key.
    steps: list[Any] = []
    matched = -1
    for event in _events(data):
        kind = type(event).__name__
        if kind.startswith(("Stream", "Document")):
            continue
        if kind.endswith("EndEvent"):
            steps.pop()
            if len(steps) <= matched:
                break
        elif steps and steps[-1] is None:
            steps[-1] = getattr(event, "value", "")
            if error.in_key and steps == wanted:
                return event.start_mark
            continue
        else:
            if len(steps) > matched and steps == wanted[: len(steps)]:
                found, matched = event.start_mark, len(steps)
            if kind.endswith("StartEvent"):
                steps.append(0 if kind == "SequenceStartEvent" else None)
                continue
        if steps:
            steps[-1] = steps[-1] + 1 if type(steps[-1]) is int else None
    return found
