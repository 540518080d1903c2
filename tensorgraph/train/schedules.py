"""The count of training steps, and learning rates that follow it."""

from __future__ import annotations

from tensorgraph.builder import convert_to_tensor
from tensorgraph.builder.collections import GraphKeys
from tensorgraph.builder.scopes import get_default_graph, op_scope
from tensorgraph.errors import GraphError
from tensorgraph.graph import Graph, Tensor, TensorInput
from tensorgraph.ops.math import cast, floor, multiply
from tensorgraph.values import dtypes
from tensorgraph.variables.initializers import zeros_initializer
from tensorgraph.variables.variable import Variable
from tensorgraph.variables.variable_scope import get_variable


def get_global_step(graph: Graph | None = None) -> Variable | None:
    """The variable in the `global_step` collection, or else the one of that name, or None."""
    graph = (graph or get_default_graph()).functions.graph
    named = graph.get_collection(GraphKeys.GLOBAL_VARIABLES, "global_step:0$")
    return next(iter(graph.get_collection(GraphKeys.GLOBAL_STEP) + named), None)


def get_or_create_global_step(graph: Graph | None = None) -> Variable:
    """The int64 variable `global_step`, which `minimize` increments when it is given it."""
    step = get_global_step(graph)
    if step is not None:
        return step
    with (graph or get_default_graph()).as_default():
        keys = [GraphKeys.GLOBAL_VARIABLES, GraphKeys.GLOBAL_STEP]
        return get_variable("global_step", (), dtypes.int64, zeros_initializer(), None, False, keys)


def exponential_decay(
    learning_rate: TensorInput,
    global_step: TensorInput,
    decay_steps: TensorInput,
    decay_rate: TensorInput,
    staircase: bool = False,
    name: str | None = None,
) -> Tensor:
    """A rate that falls by the factor `decay_rate` every `decay_steps`: smoothly, or in stairs."""
    if global_step is None:
        raise GraphError("A decay needs the step: pass `tg.train.get_or_create_global_step()`.")
    with op_scope(name, "ExponentialDecay", learning_rate, global_step) as scope:
        rate = convert_to_tensor(learning_rate, name="initial_learning_rate")
        periods = cast(global_step, rate.dtype) / cast(decay_steps, rate.dtype)
        factor = cast(decay_rate, rate.dtype) ** (floor(periods) if staircase else periods)
        return multiply(rate, factor, name=scope)
