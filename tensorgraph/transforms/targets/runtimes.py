"""Another TensorFlow as a target: 1.15, or any whose op list or library is at hand."""

from __future__ import annotations

from functools import cache, partial

from tensorgraph.analysis.check.compatibility import attrs_lacking
from tensorgraph.analysis.check.kernels import kernel_faults
from tensorgraph.graph import Operation
from tensorgraph.proto.config_pb2 import KernelList
from tensorgraph.proto.graph_pb2 import OpList
from tensorgraph.registry.schema import OpSchema
from tensorgraph.rewrite.pass_manager import Pass
from tensorgraph.rewrite.rewriter import Rewriter
from tensorgraph.transforms.targets.lowerings import LOWERINGS
from tensorgraph.transforms.targets.target import Limit, Target, limit

# These only tell XLA which product is a gradient's.
_HINTS = frozenset({"grad_a", "grad_b", "grad_x", "grad_y"})


def runtime_target(
    name: str, consumer: str, op_list: OpList, kernels: KernelList | None, *limits: Limit
) -> Target:
    """The target that takes the ops and attrs of a list, and has these kernels if they're given."""
    op_defs = {op_def.name: op_def for op_def in op_list.op}

    @cache
    def schema(op_type: str) -> OpSchema | None:
        return OpSchema(op_defs[op_type]) if op_type in op_defs else None

    @limit()
    def ops(op: Operation) -> str | None:
        is_known = op.type in op_defs or op.type in op.graph.functions
        return None if is_known else f"has no op {op.type!r}"

    @limit(cure="")
    def default_attrs(op: Operation) -> str | None:
        names = ", ".join(map(repr, _attr_edits(op, schema(op.type))))
        return names and f"does not know the default of {op.type}'s attr {names}"

    @limit()
    def attrs(op: Operation) -> str | None:
        theirs = schema(op.type)
        found = next(attrs_lacking(op, theirs), None) if theirs else None
        return found and f"differs: {found.problem}"

    def fit_attrs(_: Target) -> Pass:
        def apply(rewriter: Rewriter) -> None:
            for op in rewriter.ops:
                if edits := _attr_edits(op, schema(op.type)):
                    op.graph.update(op, attrs=op.attrs.updated(edits))
                    rewriter.count("Default attrs removed or stated", len(edits))

        return apply

    return Target(
        name,
        consumer,
        limits=[ops, default_attrs, attrs, *limits],
        checks=[partial(kernel_faults, op_list=op_list, kernel_list=kernels)] if kernels else [],
        passes=[fit_attrs],
        lowerings=LOWERINGS,
    )


def _attr_edits(op: Operation, theirs: OpSchema | None) -> dict[str, object]:
    """Remove the defaults of the attrs that they lack, and state those that they require."""
    edits: dict[str, object] = {}
    for name, spec in op.schema.attrs.items() if op.schema and theirs else ():
        assert theirs is not None
        stated = op.attrs.entries.get(name)
        if name not in theirs.attrs:
            if stated and (stated == spec.default or name in _HINTS):
                edits[name] = None
        elif not stated and spec.default and theirs.attrs[name].default != spec.default:
            edits[name] = spec.default
    return edits
