"""Detecting a truncated file, which is often still valid YAML for a smaller graph.

The first line announces the last. Both are comments, so a tool that rewrites the file keeps or
drops them together, and nodes may be added after the last.
"""

from __future__ import annotations

import warnings

from tensorgraph.errors import FormatError, Notice
from tensorgraph.formats.decoding import HEAD_BYTES

LAST_LINE = "# end of graph"
FIRST_COMMENT = f'# complete down to "{LAST_LINE}"'


def check_complete(data: bytes) -> None:
    """Refuse a file that stops inside a line. One that stops between lines may have been edited."""
    start = data.find(FIRST_COMMENT.encode(), 0, HEAD_BYTES)
    if start < 0 or data.rfind(LAST_LINE.encode(), start + len(FIRST_COMMENT)) >= 0:
        return
    cause = f"lacks the line {LAST_LINE!r} that it was saved with"
    way_out = "If you shortened it yourself, put that line back."
    if not data.endswith(b"\n"):
        line = data.count(b"\n") + 1
        raise FormatError(
            f"The file is truncated: it stops inside line {line}, and {cause}. "
            f"Download or copy it again. {way_out}"
        )
    warnings.warn(f"The YAML may be truncated: it {cause}. {way_out}", Notice, stacklevel=2)
