"""`custom_gradient`: a function whose derivative is given, as an `IdentityN` with its own rule."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable
from functools import wraps

from tensorgraph.autodiff.paths import RULE_ATTR
from tensorgraph.builder import build_op, convert_to_tensor
from tensorgraph.control_flow.tracing import origin
from tensorgraph.errors import GraphError, listed
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.traversal import ancestors
from tensorgraph.ops.rules.gradients import Gradients
from tensorgraph.registry.rules import GRADIENT_RULES, GradientRule
from tensorgraph.values.nest import Nest, flatten, map_leaves, pack_as
from tensorgraph.variables.variable import Variable, trainable_variables


def custom_gradient(f: Callable[..., tuple[Nest, Callable[..., Nest]]]) -> Callable[..., Nest]:
    """A decorator for a function that returns its result, and a function for its gradient.

    That one takes a gradient for each result, and gives one for each argument. If `f` reads
    trainable variables, it also takes `variables=`, and gives the pair of both kinds of gradient.
    """

    @wraps(f)
    def call(*args: Nest) -> Nest:
        arguments = map_leaves(convert_to_tensor, args)
        result, gradient = f(*arguments)
        inputs, outputs = flatten(arguments), list(map(convert_to_tensor, flatten(result)))
        variables = _variables_between(inputs, outputs)
        spec = inspect.getfullargspec(gradient)
        if variables and not (spec.varkw or "variables" in spec.args + spec.kwonlyargs):
            names = listed(variable.name for variable in variables)
            raise GraphError(f"The function reads {names}, so its gradient must take `variables=`.")

        def rule(op: Operation, *incoming: Tensor) -> Gradients:
            given = incoming[: len(outputs)]
            found: Nest = (
                gradient(*given, variables=variables) if variables else (gradient(*given), [])
            )
            if len(flatten(found[0])) != len(inputs):
                raise GraphError(f"{op.name!r} needs {len(inputs)} gradients, but got {found[0]}.")
            return [None] * len(outputs) + flatten(found)

        op = build_op("IdentityN", [*outputs, *inputs, *variables], name="CustomGradient")
        key = f"CustomGradient-{os.urandom(8).hex()}"
        op.graph.set_attr(op, RULE_ATTR, key)
        GRADIENT_RULES[key] = GradientRule(rule)
        return pack_as(result, op.outputs)

    return call


def _variables_between(inputs: list[Tensor], outputs: list[Tensor]) -> list[Variable]:
    ops = ancestors([tensor.op for tensor in outputs if tensor not in inputs], inputs)
    used = {origin(tensor) for op in ops for tensor in op.inputs if tensor not in inputs}
    return [variable for variable in trainable_variables() if variable.handle in used]
