"""What operations cost: parameters, floating-point operations, and the bytes of activations."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tensorgraph.analysis.roles import Role, Roles
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.op_types import CALL_OPS, VARIABLE_OPS
from tensorgraph.graph.traversal import ancestors, needed_functions
from tensorgraph.ops.state.variables import stored
from tensorgraph.values import dims
from tensorgraph.values.facts import Fact

_INLINED_CALL = re.compile(r"(Stateful)?PartitionedCall(_\d+)?")
# These give their input's memory a new name, or make no activation at all.
_FREE = CALL_OPS.union(
    """Identity IdentityN Reshape Squeeze ExpandDims StopGradient Switch Merge Enter Exit
    NextIteration _Arg""".split()
)


class Cost(NamedTuple):
    """A sum over operations. A dimension that is not a number counts as 1."""

    operations: int = 0
    parameters: int = 0
    flops: int = 0
    activation_bytes: int = 0

    def plus(self, other: Cost) -> Cost:
        """The sum of two costs."""
        return Cost(*map(int.__add__, self, other))


def _sizes(fact: Fact) -> list[int]:
    def number(size: dims.Size) -> int:
        if isinstance(size, int):
            return size
        try:
            one = size.substitute(dict.fromkeys(size.symbols, 1))
        except ArithmeticError:
            return 1
        return max(one, 1) if isinstance(one, int) else 1

    return [number(size) for size in fact.shape or ()]


def _count(tensor: Tensor) -> int:
    return math.prod(_sizes(tensor.fact))


def _matmul(op: Operation) -> int:
    transposed = op.attrs.get("transpose_a") or op.attrs.get("adj_x")
    return 2 * _count(op.output()) * _sizes(op.inputs[0].fact)[-2 if transposed else -1]


def _einsum(op: Operation) -> int:
    terms = op.get_attr("equation").decode().partition("->")[0].split(",")
    sizes: dict[str | int, int] = {}
    for term, tensor in zip(terms, op.inputs):
        shape, (before, _, after) = _sizes(tensor.fact), term.strip().partition("...")
        batch = range(len(shape) - len(before) - len(after), 0, -1)
        labels: list[str | int] = [*before, *batch, *after]
        for label, size in zip(labels, shape):
            sizes[label] = max(size, sizes.get(label, 0))
    return len(terms) * math.prod(sizes.values())


def _convolution(
    summed: slice, result: Callable[[Operation], Tensor]
) -> Callable[[Operation], int]:
    return lambda op: 2 * _count(result(op)) * math.prod(_sizes(op.inputs[1].fact)[summed])


def _per_output(flops: int) -> Callable[[Operation], int]:
    return lambda op: flops * _count(op.output())


# A multiplication and an addition count as one each, as does an activation or other function.
_FLOPS: dict[str, Callable[[Operation], int]] = {
    op_type: rule
    for names, rule in {
        "MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 QuantizedMatMul _FusedMatMul": _matmul,
        "Einsum": _einsum,
        "Conv2D Conv3D QuantizedConv2D _FusedConv2D": _convolution(slice(-1), Operation.output),
        "DepthwiseConv2dNative": _convolution(slice(2), Operation.output),
        "Conv2DBackpropInput Conv3DBackpropInputV2": _convolution(
            slice(-1), lambda op: op.inputs[2]
        ),
        "AvgPool MaxPool AvgPool3D MaxPool3D": lambda op: (
            _count(op.output()) * math.prod(op.get_attr("ksize"))
        ),
        "Sum Mean Max Min Prod ArgMax ArgMin Cumsum L2Loss": lambda op: _count(op.inputs[0]),
        "AddN": lambda op: (len(op.inputs) - 1) * _count(op.output()),
        "Softmax LogSoftmax": _per_output(5),
        "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 SquaredDifference": _per_output(2),
        """Abs Add AddV2 BiasAdd Cos Div DivNoNan Elu Erf Erfc Exp LeakyRelu Log Log1p Maximum
        Minimum Mul Neg Pow RealDiv Reciprocal Relu Relu6 Rsqrt Selu Sigmoid Sin Softplus Softsign
        Sqrt Square Sub Tanh""": _per_output(1),
    }.items()
    for op_type in names.split()
}


def parameter_count(op: Operation) -> int:
    """The values in a variable, or in a constant of floats or quantized numbers with several."""
    if op.type not in VARIABLE_OPS and op.type != "Const":
        return 0
    fact = stored(op.output().fact)
    if fact.shape is None or not (fact.dtype.is_floating or fact.dtype.is_quantized):
        return 0
    return math.prod(_sizes(fact)) if fact.shape or op.type != "Const" else 0


def _flops(op: Operation) -> int:
    try:
        return 0 if op.inputs[0].dtype.is_integer else _FLOPS[op.type](op)
    except (LookupError, TypeError, ValueError):
        return 0


def _cost(op: Operation, roles: Roles, consumed: set[Tensor]) -> Cost:
    flops = activations = 0
    if roles.of[op] not in (Role.VARIABLE, Role.CONSTANT):
        results = [tensor for tensor in op.outputs if tensor.shape.rank is not None]
        if results and op.type in _FLOPS:
            flops = _flops(op)
        if op.type not in _FREE and op not in roles.parameters:
            used = [tensor for tensor in results if not tensor.value_index or tensor in consumed]
            activations = sum(_count(tensor) * tensor.dtype.size for tensor in used)
    return Cost(1, parameter_count(op), flops, activations)


def _scopes(name: str) -> list[str]:
    return [part for part in name.split("/")[:-1] if not _INLINED_CALL.fullmatch(part)]


def _owner(op: Operation, roles: Roles) -> Operation:
    """An operand such as `mul/y`, or a read such as `w/read`, counts with the op in its name."""
    if roles.of[op] not in (Role.VARIABLE, Role.CONSTANT):
        return op
    scope = op.name.rpartition("/")[0]
    return next((other for other in (*op.dependencies(), *op.users()) if other.name == scope), op)


def costs_by_scope(graph: Graph, outputs: Iterable[Tensor], depth: int = 1) -> dict[str, Cost]:
    """The cost of computing `outputs`, by the first `depth` parts of each operation's scope.

    The body of each function that they need counts once, under the function's name.
    """
    needed = ancestors(tensor.op for tensor in outputs)
    parts = [("", graph, [op for op in graph if op in needed])]
    parts += [(f"{f.name}/", f.graph, f.operations) for f in needed_functions(needed)]
    scoped = []
    for prefix, body, ops in parts:
        roles, consumed = Roles(body), {tensor for op in body for tensor in op.inputs}
        scoped += [
            (_scopes(prefix + _owner(op, roles).name), _cost(op, roles, consumed)) for op in ops
        ]
    # A scope around all of the work, such as a model's name, would make a table of one row.
    working = [scopes for scopes, cost in scoped if cost.flops] or [[]]
    shared = next((i for i, names in enumerate(zip(*working)) if len(set(names)) > 1), None)
    skipped = min(map(len, working)) if shared is None else shared
    totals: dict[str, Cost] = defaultdict(Cost)
    for scopes, cost in scoped:
        start = skipped if scopes[:skipped] == working[0][:skipped] else 0
        scope = "/".join(scopes[start : start + depth])
        totals[scope] = totals[scope].plus(cost)
    return dict(totals)
