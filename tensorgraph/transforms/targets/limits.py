"""Limits that several consumers have, each on other ops."""

from __future__ import annotations

from tensorgraph.graph import Operation
from tensorgraph.rewrite.constants import stored_value
from tensorgraph.transforms.targets.building import group_count, is_channels_last
from tensorgraph.transforms.targets.target import Limit, limit

_KNOWN_RANK = "Give its input a known rank, or replace the op"


@limit(cure=_KNOWN_RANK)
def channels_last_on_cpu(op: Operation) -> str | None:
    # Only oneDNN runs the others, and not every build or processor has that.
    takes_both = op.type.startswith(("BiasAdd", "FusedBatchNorm"))
    is_refused = not (is_channels_last(op) or takes_both)
    return f"runs {op.type} only with its channels last" if is_refused else None


def channels_last(op_types: str = "") -> Limit:
    @limit(op_types, _KNOWN_RANK)
    def test(op: Operation) -> str | None:
        return None if is_channels_last(op) else f"takes {op.type} only with the channels last"

    return test


def ungrouped(op_types: str) -> Limit:
    @limit(op_types)
    def test(op: Operation) -> str | None:
        return None if group_count(op) == 1 else f"takes no {op.type} in groups"

    return test


def undilated(op_types: str) -> Limit:
    @limit(op_types)
    def test(op: Operation) -> str | None:
        return None if {*op.get_attr("dilations")} == {1} else f"takes no dilated {op.type}"

    return test


def without_explicit_padding(op_types: str) -> Limit:
    @limit(op_types)
    def test(op: Operation) -> str | None:
        is_explicit = op.get_attr("padding") == b"EXPLICIT"
        return f"takes no explicit padding in {op.type}" if is_explicit else None

    return test


def small_integers(user: str = "") -> Limit:
    """Constants must fit in int32: all of them, or those that an op of this type takes."""

    @limit("Const", "Give it a value that fits")
    def test(op: Operation) -> str | None:
        value = stored_value(op) if op.output().dtype.is_integer else None
        if (
            value is None
            or not value.size
            or -(2**31) <= int(value.min()) <= int(value.max()) < 2**31
        ):
            return None
        is_narrowed = not user or any(each.type == user for each in op.users())
        return "would cut this constant to 32 bits" if is_narrowed else None

    return test


def most_axes(count: int, op_types: str, *, if_broadcast: bool = False) -> Limit:
    """With `if_broadcast`, only of an op whose operands differ in shape."""

    @limit(op_types, "Reshape to fewer axes")
    def test(op: Operation) -> str | None:
        rank = max(tensor.shape.rank or 0 for tensor in (op.inputs[0], op.output()))
        shapes = {tensor.fact.shape for tensor in op.inputs if tensor.shape.rank != 0}
        if rank <= count or (if_broadcast and len(shapes) == 1):
            return None
        return f"takes {op.type} on {count} axes at most, and this has {rank}"

    return test


@limit("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", "Export the model for inference")
def without_training(op: Operation) -> str | None:
    return "takes no batch norm in training mode" if op.get_attr("is_training") else None


@limit("ClipByValue")
def scalar_bounds(op: Operation) -> str | None:
    is_plain = all(bound.shape.rank == 0 for bound in op.inputs[1:])
    return None if is_plain else "clips only between scalars"


@limit("FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars")
def full_eight_bits(op: Operation) -> str | None:
    is_plain = op.get_attr("num_bits") == 8 and not op.get_attr("narrow_range")
    return None if is_plain else "is known to quantize rightly only to the full range of 8 bits"
