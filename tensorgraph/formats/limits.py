"""Limits on a file's size and nesting. Each is far above real use; docs/limits.md lists them."""

from __future__ import annotations

from tensorgraph.errors import LimitError
from tensorgraph.proto.wire import MAX_MESSAGE_BYTES

MAX_DEPTH = 100
MAX_XML_DEPTH = 1000
# The longest text that libxml2 reads.
MAX_XML_TEXT_BYTES = 10**9
# A byte of weights takes up to four in text.
MAX_TEXT_BYTES = 8 << 30
# Compressed data may expand to the first figure, or by the second, but never beyond the third.
FREELY_EXPANDED_BYTES = 256 << 20
MAX_EXPANSION = 200
MAX_EXPANDED_BYTES = 2 << 30
MAX_GZIP_LAYERS = 3


def check_message_size(size: int) -> None:
    """Refuse a message that no protobuf library would read."""
    if size > MAX_MESSAGE_BYTES:
        raise LimitError(
            f"{size:,} bytes are more than protobuf's limit of 2 GiB for one message. "
            "Keep large weights in variables, as a SavedModel does."
        )
