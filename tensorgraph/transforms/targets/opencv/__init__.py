"""OpenCV 4's `dnn.readNetFromTensorflow`. OpenCV 5 reads only ONNX."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.operation import constant_value
from tensorgraph.rewrite.edits import add_constant, become, constant_attrs, free_name
from tensorgraph.graph.clone import clone
from tensorgraph.graph.inference.engine import is_sound
from tensorgraph.values import dtypes
from tensorgraph.rewrite.rules import as_pass
from tensorgraph.transforms.canonicalize import state_default_attrs
from tensorgraph.transforms.targets.converters import converter_target
from tensorgraph.transforms.targets.opencv.layouts import absorbs, is_constant
from tensorgraph.transforms.targets.opencv.limits import LIMITS, is_kernel, is_short
from tensorgraph.transforms.targets.opencv.rules import IDIOMS, LOWERINGS
from tensorgraph.transforms.targets.target import Target
from tensorgraph.values.tensors import TensorValue


def opencv_target() -> Target:
    target = converter_target(
        "opencv",
        also_takes="SpaceToBatchND BatchToSpaceND",
        limits=LIMITS,
        lowerings=LOWERINGS,
        encodings=[
            _write_constants_in_full,
            _copy_shared_kernels,
            state_default_attrs,
        ],
    )
    passes = [lambda _: as_pass(IDIOMS), *target.passes]
    return replace(target, passes=passes, expands_weights=True, encode_outputs=_make_outputs_layers)


def _make_outputs_layers(outputs: list[Operation]) -> None:
    """`forward(name)` finds only layers, and neither an `Identity` nor a fused bias becomes one."""
    for op in outputs:
        graph = op.graph
        if not is_sound(op) or not op.inputs or is_constant(op.inputs[0]):
            continue
        if op.type == "Identity":
            result = op.inputs[0]
        elif absorbs(op.inputs[0].op, op):
            clones = clone([op], graph, name=lambda each: free_name(each.graph, each.name))
            result = clones[op].output()
        else:
            continue
        if result.dtype is dtypes.float32:
            one = add_constant(graph, np.float32(1), f"{op.name}/one")
            become(op, "Mul", [result, one], {"T": result.dtype})


def _write_constants_in_full(graph: Graph) -> None:
    """A single value is written anew too, as OpenCV looks for an axis only in the value list."""
    for op in graph:
        value = constant_value(op)
        if value and (is_short(value) or (value.size == 1 and value.dtype.is_integer)):
            value.check_expansion()
            full = TensorValue.of(np.array(value.array(), order="C"), value.dtype, copy=False)
            graph.update(op, attrs=constant_attrs(full))


def _copy_shared_kernels(graph: Graph) -> None:
    """One copy for each type of op that uses it."""
    for op in graph.get_operations():
        if (value := constant_value(op)) and is_kernel(op):
            for kind in sorted({user.type for user in op.users()})[1:]:
                others = [user for user in op.users() if user.type != kind]
                graph.rewire(op.output(), add_constant(graph, value, op.name), keep=others)
