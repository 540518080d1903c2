"""Layout propagation: NCHW ops get NHWC clones, and so does all that can follow them.

Each original becomes a `Transpose` of its clone, so it means what it did. It is pruned if all of
its users take the clone, which cancels the transposes through the network.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from tensorgraph.builder import build
from tensorgraph.errors import listed
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.clone import clone
from tensorgraph.graph.context import Context, using
from tensorgraph.graph.inference.engine import is_sound
from tensorgraph.graph.lookup import Names
from tensorgraph.graph.names import valid_name
from tensorgraph.rewrite.compressed_weights import decoding_ops
from tensorgraph.rewrite.constants import known_value
from tensorgraph.rewrite.edits import add_constant, become, forward, free_name
from tensorgraph.rewrite.pass_manager import Report, Subject
from tensorgraph.rewrite.registry import transform
from tensorgraph.rewrite.rewriter import Rewriter
from tensorgraph.transforms.channels_last.variants import (
    Variant,
    following_variant,
    formatted_variant,
    is_channels_first,
    to_first,
    to_last,
)
from tensorgraph.transforms.subgraph import Inputs, simplify
from tensorgraph.values.attrs import STORED_SHAPES
from tensorgraph.values.tensors import TensorValue


@transform
def to_channels_last(
    graph: Subject, outputs: Names | None = None, inputs: Inputs = (), *, report: Report = None
) -> Subject:
    """Convert NCHW and NCDHW ops to NHWC and NDHWC, which a CPU can run.

    Inputs and outputs keep their layout. The transposes between them cancel wherever they can.
    """
    return simplify(graph, outputs, inputs, report, move_channels_last)


def move_channels_last(rewriter: Rewriter) -> None:
    if not any(map(is_channels_first, rewriter.ops)):
        return
    converter = _Converter(rewriter)
    variants = converter.plan()
    if stuck := [op.name for op in rewriter.ops if is_channels_first(op) and op not in variants]:
        rewriter.manager.remark(
            f"Left with channels first, for their type or an unknown rank: {listed(stuck)}",
            warn=True,
        )
    if count := sum(map(is_channels_first, variants)):
        for op, variant in variants.items():
            converter.convert(op, variant)
        rewriter.count("Operations converted to channels last", count)


class _Converter:
    """Converts one graph or function body."""

    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter, self._graph = rewriter, rewriter.graph
        self._dependence = rewriter.dependence
        self._moved: dict[tuple[Tensor, int], Tensor] = {}
        """By a tensor and an image's rank, that tensor with its channels last."""

    def plan(self) -> dict[Operation, Variant]:
        """The ops to convert, inputs first."""
        variants, ranks = dict[Operation, Variant](), dict[Tensor, int]()
        for op in self._rewriter.ops:
            rank = max((ranks.get(tensor, 0) for tensor in op.inputs), default=0)
            if not (rank or is_channels_first(op) or op.type == "Transpose") or not is_sound(op):
                continue
            if is_channels_first(op):
                variant = formatted_variant(op)
            elif rank:
                knows_rank = all(t.shape.rank == ranks[t] for t in op.inputs if t in ranks)
                variant = following_variant(op, rank) if knows_rank else None
            else:
                variant, order = None, op.inputs[1].fact.ints() or []
                if len(order) > 2 and order == to_first(len(order)) and self._is_plain(op):
                    ranks[op.output()] = len(order)
                    self._moved[op.output(), len(order)] = op.inputs[0]
            if variant:
                variants[op], result_rank = variant, variant.result_rank or variant.rank
                ranks.update(dict.fromkeys(op.outputs[: variant.results], result_rank))
        return variants

    def _is_plain(self, transpose: Operation) -> bool:
        """Whether its input can stand in for it, with no control dependence lost."""
        source, order = transpose.inputs
        ties = [order.op, *transpose.control_inputs]
        dependence = self._dependence
        is_tied = any(dependence.follows_effect(op) for op in ties)
        is_live = all(dependence.runs_with(op, source.op) for op in ties)
        return is_live and not (is_tied or self._may_change(source))

    def _may_change(self, tensor: Tensor) -> bool:
        return tensor.is_ref or self._dependence.may_be_overwritten(tensor)

    def convert(self, op: Operation, variant: Variant) -> None:
        rank, inputs = variant.rank, list(op.inputs)
        for index in variant.images:
            inputs[index] = self._image(inputs[index], rank, op)
        for index in variant.vectors:
            inputs[index] = self._vector(inputs[index], to_last(rank), op)
        for index, value in variant.constants.items():
            inputs[index] = self._in_place_of(inputs[index], value)
        if op.type == "Transpose" and np.array_equal(variant.constants[1], range(rank)):
            forward(op, inputs[:1], [*op.control_inputs, *inputs[1].op.control_inputs])
            return
        attrs = op.attrs.updated({**variant.attrs, STORED_SHAPES: None})
        if not variant.results and op.type != "Shape":
            self._graph.update(op, inputs=inputs, attrs=attrs)
            return
        name = free_name(self._graph, f"{op.name}/channels_last")
        new = clone([op], self._graph, name=lambda _: name)[op]
        self._graph.update(new, inputs=inputs, attrs=attrs)
        if any(op in user.control_inputs for user in op.users()):
            self._graph.rewire_control(op, [new])
        self._restore(op, new, variant)

    def _restore(self, op: Operation, new: Operation, variant: Variant) -> None:
        """Make `op` give what it gave, from the results of its clone."""
        rank, results = variant.result_rank or variant.rank, list(new.outputs)
        for index, moved in enumerate(results[: variant.results or 1]):
            if op.type == "Shape":
                results[index] = self._add("GatherV2", moved, [to_first(rank), 0], op)
            else:
                results[index] = self._add("Transpose", moved, [to_first(rank)], op)
                self._moved[op.output(index), rank] = self._moved[results[index], rank] = moved
        if len(results) == 1:
            last = results[0].op
            become(op, last.type, last.inputs, last.attrs, [])
            return
        for old, result in zip(op.outputs, results):
            if old.consumers():
                self._graph.rewire(old, result)
        forward(op, results, [])

    def _image(self, tensor: Tensor, rank: int, user: Operation) -> Tensor:
        """`tensor`, with axes added in front up to `rank`, and then its channels last."""
        if (tensor, rank) in self._moved:
            return self._moved[tensor, rank]
        value = None if decoding_ops(tensor) else known_value(tensor)
        own = [None] * rank if tensor.shape.rank is None else tensor.shape.as_list()
        sizes = [1] * (rank - len(own)) + own
        if value is not None:
            padded = np.reshape(value, [1] * (rank - value.ndim) + [*value.shape])
            moved = self._in_place_of(tensor, padded.transpose(to_last(rank)))
        elif set(sizes[2:]) == {1} and sizes[1]:
            moved = self._add("Reshape", tensor, [[-1, *[1] * (rank - 2), sizes[1]]], user)
        else:
            moved = tensor
            for _ in range(rank - len(own)):
                moved = self._add("ExpandDims", moved, [0], user)
            moved = self._add("Transpose", moved, [to_last(rank)], user)
        if not self._may_change(tensor):
            self._moved[tensor, rank] = moved
        return moved

    def _vector(self, tensor: Tensor, order: list[int], user: Operation) -> Tensor:
        """The entries of `tensor` in another order."""
        if (value := known_value(tensor)) is not None:
            return self._in_place_of(tensor, value[order])
        return self._add("GatherV2", tensor, [order, 0], user)

    def _in_place_of(self, tensor: Tensor, value: ArrayLike) -> Tensor:
        """A constant that is there whenever `tensor` is."""
        held = TensorValue.of(np.asarray(value, tensor.dtype.numpy), tensor.dtype, copy=False)
        source, controls = tensor.op, tensor.op.control_inputs
        if source.type != "Const":
            controls = self._dependence.control_inputs_for([tensor])
        return add_constant(self._graph, held, f"{source.name}/channels_last", controls)

    def _add(
        self, op_type: str, tensor: Tensor, operands: list[ArrayLike], user: Operation
    ) -> Tensor:
        """An op on `tensor` and some integers, in the scope and the v1 loop of `user`."""
        graph, dependence, name = self._graph, self._dependence, f"{user.name}/{op_type}"
        frame = [dependence.anchor(tensor)] if dependence.is_in_loop(user) else []
        integers = [
            add_constant(graph, np.array(each, np.int32), f"{name}/axes", frame)
            for each in operands
        ]
        # If this is what now reads a variable, it must wait as `user` did.
        controls = tuple(user.control_inputs) if self._may_change(tensor) else ()
        with using(Context(graph, f"{valid_name(user.name)}/", user.device)):
            result = build(op_type, tensor, *integers)
        if controls:
            graph.update(result.op, control_inputs=controls)
        return result
