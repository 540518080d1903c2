"""Reading model.json: its syntax, the types of its parts, and the messages in it."""

from __future__ import annotations

import base64
import json
import re
from typing import TypeVar

from google.protobuf import json_format
from google.protobuf.message import Message

from tensorgraph.errors import FormatError, LimitError
from tensorgraph.formats.limits import MAX_DEPTH

_T = TypeVar("_T")
_M = TypeVar("_M", bound=Message)
_JSON_TYPES: dict[type, str] = {dict: "an object", list: "a list", str: "a string"}


def parse_json(text: bytes) -> object:
    """The value of a JSON text, with every string attr in base64."""
    try:
        value: object = json.loads(text.decode(), object_hook=_with_base64_strings)
        if re.search(rb"\\u[dD]", text):  # Protobuf fails badly on half of a surrogate pair.
            json.dumps(value, ensure_ascii=False).encode()
        return value
    except UnicodeEncodeError:
        raise FormatError("A string has a \\u escape that is half of a surrogate pair.") from None
    except json.JSONDecodeError as error:
        whole = error.doc.strip()
        if error.pos and (error.pos >= len(whole) or not whole.endswith("}")):
            advice = "If the file is truncated, download or copy it again."
        else:
            advice = "TensorFlow.js takes strict JSON only, with no comments or trailing commas."
        raise FormatError(
            f"line {error.lineno}, column {error.colno}: {error.msg.removesuffix(' at')}. {advice}"
        ) from None
    except UnicodeDecodeError as error:
        raise FormatError(f"Byte {error.start:,} is not UTF-8. Save the file as UTF-8.") from None
    except ValueError:
        raise LimitError("The JSON has a number of thousands of digits.") from None
    except RecursionError:
        raise LimitError(f"The JSON is nested more than {MAX_DEPTH} deep.") from None


def _with_base64_strings(node: dict[str, object]) -> dict[str, object]:
    """Converters before 1.0 wrote a string attr as a list of its bytes."""
    attrs = node.get("attr")
    for attr in attrs.values() if isinstance(attrs, dict) else ():
        match attr:
            case {"s": string}:
                attr["s"] = _base64(string)
            case {"list": {"s": list(strings)}}:
                strings[:] = map(_base64, strings)
    return node


def _base64(value: object) -> object:
    if isinstance(value, list) and all(type(byte) is int and 0 <= byte < 256 for byte in value):
        return base64.b64encode(bytes(value)).decode()
    return value


def expect(value: object, kind: type[_T], what: str) -> _T:
    """`value`, if it is of that JSON type."""
    if not isinstance(value, kind):
        raise FormatError(f"{what} is missing, or is not {_JSON_TYPES[kind]}.")
    return value


def parse_message(value: object, message: _M, what: str, *, strict: bool = True) -> _M:
    """Fill a message from JSON. Fields go by either spelling, and enums by name or by number.

    Unless `strict`, an unknown field is skipped.
    """
    fields = expect(value, dict, what)
    try:
        return json_format.ParseDict(
            fields, message, ignore_unknown_fields=not strict, max_recursion_depth=MAX_DEPTH
        )
    except (json_format.ParseError, OverflowError) as error:
        # Each level of the message repeats the start, and the last line lists all fields.
        cause = str(error).split("\n")[0].rpartition(" field: ")[2].replace("tensorgraph.", "")
        raise FormatError(f"{what} is malformed: {cause[:300].rstrip('. ')}.") from None
