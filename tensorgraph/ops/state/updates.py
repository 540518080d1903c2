"""The ops with which optimizers update a variable and its slots, and gradient accumulators."""

from __future__ import annotations

from tensorgraph.ops.rules.shape_tables import signatures
from tensorgraph.ops.state.variables import stored
from tensorgraph.registry.catalog import get_schema
from tensorgraph.registry.rules import Node, op_names, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.shapes import Shape

_SPARSE_TOO = """Adadelta Adagrad AdagradDA AdagradV2 CenteredRMSProp Ftrl FtrlV2 Momentum
    ProximalAdagrad ProximalGradientDescent RMSProp""".split()
_DENSE_ONLY = "AdaMax Adam AddSign GradientDescent PowerSign".split()
_APPLY_OPS = (
    *(f"Apply{name} ResourceApply{name}" for name in _SPARSE_TOO + _DENSE_ONLY),
    *(f"SparseApply{name} ResourceSparseApply{name}" for name in _SPARSE_TOO),
    "ResourceApplyAdamWithAmsgrad ResourceApplyKerasMomentum ResourceSparseApplyKerasMomentum",
)
_HYPERPARAMETERS = """lr alpha beta beta1 beta2 beta1_power beta2_power epsilon rho momentum l1 l2
    l2_shrinkage global_step sign_decay logbase"""

op_traits(*_APPLY_OPS, input_ranks={_HYPERPARAMETERS: 0})
op_traits(*(op for op in op_names(_APPLY_OPS) if op.endswith("Ftrl")), input_ranks={"lr_power": 0})


@shape_rule(*_APPLY_OPS)
def _apply(node: Node) -> Shape:
    pairs = zip(get_schema(node.type).inputs, node.inputs)
    slots = [fact for arg, fact in pairs if arg.is_ref or arg.dtype is dtypes.resource]
    shape = shapes.merge(*(stored(slot).shape for slot in slots))
    if "Sparse" not in node.type:
        gradient = node.input("delta" if node.type.endswith("GradientDescent") else "grad")
        return shapes.merge(shape, gradient.shape)
    rows = node.input("grad").with_rank_at_least(1)
    shapes.merge(rows and rows[:1], node.input("indices").with_rank(1))
    return shapes.merge(shape, rows and (None, *rows[1:]))


_ACCUMULATOR_OPS = """AccumulatorApplyGradient AccumulatorNumAccumulated AccumulatorSetGlobalStep
    ResourceAccumulatorApplyGradient ResourceAccumulatorNumAccumulated
    ResourceAccumulatorSetGlobalStep SparseAccumulatorApplyGradient"""
signatures(
    {
        "-> [2]": "ConditionalAccumulator SparseConditionalAccumulator",
        "-> []": _ACCUMULATOR_OPS,
        "-> [n], [*], [?]": "SparseAccumulatorTakeGradient",
    }
)
op_traits(_ACCUMULATOR_OPS, input_ranks={"local_step new_global_step": 0})
op_traits("SparseAccumulatorTakeGradient", input_ranks={"num_required": 0})
