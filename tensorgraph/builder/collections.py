"""The default graph's collections."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tensorgraph.builder.scopes import get_default_graph

# The `Path` of each asset that this program named itself. No file can add to it.
AUTHORED_ASSETS = "__authored_assets"


class GraphKeys:
    """The names of the usual collections."""

    GLOBAL_VARIABLES = VARIABLES = "variables"
    LOCAL_VARIABLES = "local_variables"
    TRAINABLE_VARIABLES = "trainable_variables"
    METRIC_VARIABLES = "metric_variables"
    MODEL_VARIABLES = "model_variables"
    MOVING_AVERAGE_VARIABLES = "moving_average_variables"
    GLOBAL_STEP = "global_step"
    LOSSES = "losses"
    REGULARIZATION_LOSSES = "regularization_losses"
    UPDATE_OPS = "update_ops"
    TRAIN_OP = "train_op"
    INIT_OP = "init_op"
    TABLE_INITIALIZERS = "table_initializer"
    ASSET_FILEPATHS = "asset_filepaths"
    SAVERS = "savers"
    SUMMARIES = "summaries"
    WEIGHTS = "weights"
    BIASES = "biases"
    ACTIVATIONS = "activations"


def add_to_collection(name: str, value: object) -> None:
    """Append to a collection of the default graph, also from inside one of its functions."""
    get_default_graph().functions.graph.add_to_collection(name, value)


def add_to_collections(names: str | Iterable[str], value: object) -> None:
    """`add_to_collection`, once for each name."""
    for name in [names] if isinstance(names, str) else dict.fromkeys(names):
        add_to_collection(name, value)


def get_collection(key: str, scope: str | None = None) -> list[Any]:
    """A copy of a collection of the default graph; with `scope`, the items named within it."""
    return get_default_graph().functions.graph.get_collection(key, scope)


def get_collection_ref(key: str) -> list[Any]:
    """A collection of the default graph itself, to change in place."""
    return get_default_graph().functions.graph.get_collection_ref(key)
