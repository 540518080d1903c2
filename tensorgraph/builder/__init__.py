"""Building ops from their signatures, under name, device and control-dependency scopes."""

from tensorgraph.builder.op_builder import (
    add_constant,
    build,
    build_all,
    build_op,
    convert_alike,
    convert_to_tensor,
    create_op,
)

__all__ = [
    "add_constant",
    "build",
    "build_all",
    "build_op",
    "convert_alike",
    "convert_to_tensor",
    "create_op",
]
