"""Files, checkpoints, summaries and parsers."""

from tensorgraph.ops.io import files, parsing  # noqa: F401
