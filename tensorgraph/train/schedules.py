"""The count of training steps, and learning rates that follow it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from tensorgraph.builder import convert_to_tensor
from tensorgraph.builder.collections import GraphKeys
from tensorgraph.builder.scopes import get_default_graph, op_scope
from tensorgraph.errors import GraphError
from tensorgraph.graph import Graph, Tensor, TensorInput, TensorLike
from tensorgraph.graph.tensor import SessionLike
from tensorgraph.ops.arrays import gather, where_v2
from tensorgraph.ops.math import (
    add,
    cast,
    ceil,
    cos,
    equal,
    exp,
    floor,
    log,
    maximum,
    minimum,
    multiply,
    reduce_sum,
)
from tensorgraph.values import dtypes
from tensorgraph.variables.initializers import zeros_initializer
from tensorgraph.variables.variable import Variable
from tensorgraph.variables.variable_scope import get_variable


def get_global_step(graph: Graph | None = None) -> Variable | None:
    """The variable in the `global_step` collection, or else the one of that name, or None."""
    graph = (graph or get_default_graph()).functions.graph
    named = graph.get_collection(GraphKeys.GLOBAL_VARIABLES, "global_step:0$")
    return next(iter(graph.get_collection(GraphKeys.GLOBAL_STEP) + named), None)


def create_global_step(graph: Graph | None = None) -> Variable:
    """Make the int64 variable `global_step`, which `minimize` increments when it is given it."""
    if get_global_step(graph) is not None:
        raise GraphError("The graph has a global step already. Use `get_or_create_global_step`.")
    with (graph or get_default_graph()).as_default():
        keys = [GraphKeys.GLOBAL_VARIABLES, GraphKeys.GLOBAL_STEP]
        return get_variable("global_step", (), dtypes.int64, zeros_initializer(), None, False, keys)


def get_or_create_global_step(graph: Graph | None = None) -> Variable:
    """The int64 variable `global_step`, which `minimize` increments when it is given it."""
    step = get_global_step(graph)
    return create_global_step(graph) if step is None else step


def global_step(sess: SessionLike, global_step_tensor: TensorLike) -> int:
    """The step in a session."""
    return int(sess.run(global_step_tensor))


@contextmanager
def _decay(
    name: str | None, default_name: str, rate: TensorInput, step: TensorInput, *others: TensorInput
) -> Iterator[tuple[str, list[Tensor]]]:
    """A schedule's scope, and its arguments as tensors of the rate's dtype."""
    if step is None:
        raise GraphError("A decay needs the step: pass `tg.train.get_or_create_global_step()`.")
    with op_scope(name, default_name, rate, step) as scope:
        rate = convert_to_tensor(rate, name="initial_learning_rate")
        yield scope, [rate, *(cast(value, rate.dtype) for value in (step, *others))]


def _periodic(
    default_name: str, factor: Callable[[Tensor, Tensor], Tensor], summary: str
) -> Callable[..., Tensor]:
    def decay(
        learning_rate: TensorInput,
        global_step: TensorInput,
        decay_steps: TensorInput,
        decay_rate: TensorInput,
        staircase: bool = False,
        name: str | None = None,
    ) -> Tensor:
        given = learning_rate, global_step, decay_steps, decay_rate
        with _decay(name, default_name, *given) as (scope, (rate, step, steps, strength)):
            periods = floor(step / steps) if staircase else step / steps
            return multiply(rate, factor(strength, periods), name=scope)

    decay.__doc__ = f"The rate {summary}, where `t` counts `decay_steps`: smoothly, or in stairs."
    return decay


exponential_decay = _periodic("ExponentialDecay", lambda k, t: k**t, "times `decay_rate ** t`")
natural_exp_decay = _periodic(
    "NaturalExpDecay", lambda k, t: exp(-k * t), "times `exp(-decay_rate * t)`"
)
inverse_time_decay = _periodic(
    "InverseTimeDecay", lambda k, t: 1 / (1 + k * t), "over `1 + decay_rate * t`"
)


def polynomial_decay(
    learning_rate: TensorInput,
    global_step: TensorInput,
    decay_steps: TensorInput,
    end_learning_rate: TensorInput = 0.0001,
    power: TensorInput = 1.0,
    cycle: bool = False,
    name: str | None = None,
) -> Tensor:
    """A rate that reaches `end_learning_rate` at `decay_steps`; with `cycle`, at each multiple."""
    given = learning_rate, global_step, decay_steps, end_learning_rate, power
    with _decay(name, "PolynomialDecay", *given) as (scope, (rate, step, steps, end, exponent)):
        if cycle:
            steps *= maximum(ceil(step / steps), 1)
        return add((rate - end) * (1 - minimum(step, steps) / steps) ** exponent, end, name=scope)


def _half_cosine(progress: Tensor) -> Tensor:
    """From 1 down to 0, as `progress` goes from 0 to 1."""
    return (1 + cos(math.pi * progress)) / 2


def cosine_decay(
    learning_rate: TensorInput,
    global_step: TensorInput,
    decay_steps: TensorInput,
    alpha: TensorInput = 0.0,
    name: str | None = None,
) -> Tensor:
    """A rate that falls along half a cosine, to the fraction `alpha` of itself at `decay_steps`."""
    given = learning_rate, global_step, decay_steps, alpha
    with _decay(name, "CosineDecay", *given) as (scope, (rate, step, steps, least)):
        factor = _half_cosine(minimum(step, steps) / steps)
        return multiply(rate, (1 - least) * factor + least, name=scope)


def cosine_decay_restarts(
    learning_rate: TensorInput,
    global_step: TensorInput,
    first_decay_steps: TensorInput,
    t_mul: TensorInput = 2.0,
    m_mul: TensorInput = 1.0,
    alpha: TensorInput = 0.0,
    name: str | None = None,
) -> Tensor:
    """`cosine_decay` again and again: each time `t_mul` times as long, and `m_mul` as high."""
    given = learning_rate, global_step, first_decay_steps, t_mul, m_mul, alpha
    with _decay(name, "SGDRDecay", *given) as (scope, (rate, step, steps, longer, higher, least)):
        time, is_even = step / steps, equal(longer, 1)
        # The periods' lengths are a geometric series, unless they are all the same.
        restarts = floor(where_v2(is_even, time, log(1 - time * (1 - longer)) / log(longer)))
        start = where_v2(is_even, restarts, (1 - longer**restarts) / (1 - longer))
        factor = higher**restarts * _half_cosine((time - start) / longer**restarts)
        return multiply(rate, (1 - least) * factor + least, name=scope)


def linear_cosine_decay(
    learning_rate: TensorInput,
    global_step: TensorInput,
    decay_steps: TensorInput,
    num_periods: TensorInput = 0.5,
    alpha: TensorInput = 0.0,
    beta: TensorInput = 0.001,
    name: str | None = None,
) -> Tensor:
    """The rate times `(alpha + a falling line) * a cosine of num_periods + beta`."""
    given = learning_rate, global_step, decay_steps, num_periods, alpha, beta
    with _decay(name, "LinearCosineDecay", *given) as (scope, (rate, step, steps, periods, a, b)):
        progress = minimum(step, steps) / steps
        factor = (a + 1 - progress) * _half_cosine(2 * periods * progress) + b
        return multiply(rate, factor, name=scope)


def piecewise_constant(
    x: TensorInput,
    boundaries: Sequence[TensorInput],
    values: Sequence[TensorInput],
    name: str | None = None,
) -> Tensor:
    """`values[0]` up to and including `boundaries[0]`, then `values[1]`, and so on."""
    if len(values) != len(boundaries) + 1:
        raise GraphError(f"{len(boundaries)} boundaries need {len(boundaries) + 1} values.")
    with op_scope(name, "PiecewiseConstant", x, boundaries, values) as scope:
        x = convert_to_tensor(x)
        bounds = convert_to_tensor(list(boundaries), preferred_dtype=x.dtype)
        if bounds.dtype.is_floating and not x.dtype.is_floating:
            x = cast(x, bounds.dtype)
        passed = reduce_sum(cast(x > cast(bounds, x.dtype), dtypes.int32))
        return gather(convert_to_tensor(list(values)), passed, name=scope)


piecewise_constant_decay = piecewise_constant
