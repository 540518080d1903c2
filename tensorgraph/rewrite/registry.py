"""The table of transforms, which the command line, the docs and the random-graph test read."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import TypeVar

from tensorgraph.graph import Graph
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.model.model import Model
from tensorgraph.rewrite.pass_manager import Subject

_Function = TypeVar("_Function", bound=Callable[..., Graph | Model])

TRANSFORMS: dict[str, Callable[..., Graph | Model]] = {}


def transform(function: _Function) -> _Function:
    """Register a function from a graph or a model to a new one, under its name."""
    TRANSFORMS[function.__name__] = paused = collector_paused()(function)
    return paused


def parameters(name: str) -> list[str]:
    """The names of what a transform takes after its graph."""
    return list(inspect.signature(TRANSFORMS[name]).parameters)[1:]


def apply_transform(name: str, subject: Subject, **options: object) -> Subject:
    """Call a transform with those of the options that it takes."""
    taken = {key: options[key] for key in parameters(name) if key in options}
    return TRANSFORMS[name](subject, **taken)  # type: ignore[return-value]
