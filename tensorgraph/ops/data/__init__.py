"""Strings, sparse and ragged tensors, parsing, tables, queues, datasets, summaries and files."""

from tensorgraph.ops.data import (  # noqa: F401
    datasets,
    distributed,
    files,
    parsing,
    queues,
    ragged,
    sparse,
    strings,
    tables,
    trees,
    xla,
)
from tensorgraph.ops.data.debugging import assert_equal, check_numerics, print

__all__ = ["assert_equal", "check_numerics", "print"]
