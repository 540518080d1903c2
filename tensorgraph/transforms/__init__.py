"""From graph to graph. Each transform returns a new graph and leaves its input alone."""

from tensorgraph.transforms.batch_norms import fold_batch_norms
from tensorgraph.transforms.canonicalize import (
    add_default_attrs,
    clear_devices,
    sort_operations,
    strip_default_attrs,
)
from tensorgraph.transforms.constant_binding import implant_constants
from tensorgraph.transforms.constant_folding import fold_constants
from tensorgraph.transforms.cse import merge_duplicates
from tensorgraph.transforms.dead_branches import remove_dead_branches
from tensorgraph.transforms.dropout import remove_dropout
from tensorgraph.transforms.graph_import import import_graph_def
from tensorgraph.transforms.identities import remove_identities
from tensorgraph.transforms.inliner import inline_functions
from tensorgraph.transforms.input_shapes import set_input_shapes
from tensorgraph.transforms.names import add_prefix, rename
from tensorgraph.transforms.pipeline import optimize_for_inference
from tensorgraph.transforms.repairs import repair
from tensorgraph.transforms.stored_shapes import write_shapes
from tensorgraph.transforms.subgraph import extract
from tensorgraph.transforms.verification import verify

__all__ = [
    "add_default_attrs",
    "add_prefix",
    "clear_devices",
    "extract",
    "fold_batch_norms",
    "fold_constants",
    "implant_constants",
    "import_graph_def",
    "inline_functions",
    "merge_duplicates",
    "optimize_for_inference",
    "remove_dead_branches",
    "remove_dropout",
    "remove_identities",
    "rename",
    "repair",
    "set_input_shapes",
    "sort_operations",
    "strip_default_attrs",
    "verify",
    "write_shapes",
]
