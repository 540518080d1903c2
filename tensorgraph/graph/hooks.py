"""The implementations of tensor and graph methods that higher packages register on import."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tensorgraph.graph.graph import Graph
    from tensorgraph.graph.tensor import FeedDict, SessionLike, Tensor
    from tensorgraph.proto.config_pb2 import KernelList
    from tensorgraph.proto.graph_pb2 import OpList
    from tensorgraph.registry.catalog import OpListLike

_PROVIDERS = {
    "run": "runtime",
    "read_runtime": "runtime",
    "to_math": "views",
    "to_svg": "views",
    "target_faults": "transforms",
}


class Hooks:
    # Filled by `builder.scopes`: the `with` blocks that are also methods of a graph.
    scopes: dict[str, Callable[..., AbstractContextManager[Any]]]
    # Filled by `ops`. The keys are Python's names for the operators: "add", "getitem", "neg".
    binary: dict[str, Callable[[Any, Any], Tensor]]
    unary: dict[str, Callable[[Any], Tensor]]
    # Filled by `variables`.
    assign: Callable[..., Tensor]
    # Filled by `runtime`: (fetch, feed_dict, session or None for the default one).
    run: Callable[[object, FeedDict | None, SessionLike | None], Any]
    read_runtime: Callable[[OpListLike], tuple[OpList, KernelList | None]]
    # Filled by `transforms`: (graph or model, a target's name), to the findings of `check`.
    target_faults: Callable[[Any, str], Iterable[Any]]
    # Filled by `views`.
    to_math: Callable[[Tensor, int], str]
    to_svg: Callable[[Graph], str]
    # Set by the top package, which imports those three only when they are needed.
    load: Callable[[str], object]

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            if name not in _PROVIDERS:
                raise AttributeError(name)
            self.load(_PROVIDERS[name])
            return vars(self)[name]


hooks = Hooks()
hooks.binary, hooks.unary = {}, {}
