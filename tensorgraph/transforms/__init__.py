"""Each transform takes a graph or a model, and returns a new one of that kind."""

from tensorgraph.rewrite.registry import TRANSFORMS
from tensorgraph.transforms.batch_norms import fold_batch_norms as fold_batch_norms
from tensorgraph.transforms.canonicalize import add_default_attrs as add_default_attrs
from tensorgraph.transforms.canonicalize import clear_devices as clear_devices
from tensorgraph.transforms.canonicalize import sort_operations as sort_operations
from tensorgraph.transforms.canonicalize import strip_default_attrs as strip_default_attrs
from tensorgraph.transforms.channels_last.conversion import to_channels_last as to_channels_last
from tensorgraph.transforms.compression import compress_weights as compress_weights
from tensorgraph.transforms.constant_binding import implant_constants as implant_constants
from tensorgraph.transforms.constant_folding import fold_constants as fold_constants
from tensorgraph.transforms.cse import merge_duplicates as merge_duplicates
from tensorgraph.transforms.dead_branches import remove_dead_branches as remove_dead_branches
from tensorgraph.transforms.dropout import remove_dropout as remove_dropout
from tensorgraph.transforms.graph_import import import_graph_def as import_graph_def
from tensorgraph.transforms.identities import remove_identities as remove_identities
from tensorgraph.transforms.inliner import inline_functions as inline_functions
from tensorgraph.transforms.input_shapes import set_input_shapes as set_input_shapes
from tensorgraph.transforms.names import add_prefix as add_prefix
from tensorgraph.transforms.names import rename as rename
from tensorgraph.transforms.pipeline import optimize_for_inference as optimize_for_inference
from tensorgraph.transforms.repairs import repair as repair
from tensorgraph.transforms.stored_shapes import write_shapes as write_shapes
from tensorgraph.transforms.subgraph import extract as extract
from tensorgraph.transforms.user_rules import rewrite as rewrite
from tensorgraph.transforms.verification import verify as verify

__all__ = sorted([*TRANSFORMS, "import_graph_def", "verify"])
