"""What the targets share that are not TensorFlow: limits from their facts, and their passes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.call_graph import callee
from tensorgraph.graph.op_types import LOOPS, VARIABLE_OPS
from tensorgraph.registry import catalog
from tensorgraph.rewrite.compressed_weights import is_decoder
from tensorgraph.rewrite.constants import known_value
from tensorgraph.rewrite.rules import Rule
from tensorgraph.transforms.targets.assertions import remove_assertions
from tensorgraph.transforms.targets.facts import read_facts
from tensorgraph.transforms.targets.loops import (
    copy_shared_lists,
    replace_lists,
    shared_list_faults,
    state_list_shapes,
    state_loop_shapes,
    unroll_loops,
)
from tensorgraph.transforms.targets.lowerings import LOWERINGS
from tensorgraph.transforms.targets.lowerings.arithmetic import add_v1
from tensorgraph.transforms.targets.target import PIN, REPLACE, Limit, Target, limit
from tensorgraph.values.dtypes import DType

UNROLL = (
    "`optimize --for` unrolls a loop if its length is known. "
    f"{PIN}, or build the layer with `unroll=True`"
)
LOOPS_AND_LISTS = """While StatelessWhile If StatelessIf TensorListReserve TensorListFromTensor
TensorListStack TensorListGetItem TensorListSetItem"""
# The attrs that hold the dtype in which an op's sample was tried.
_MAIN_DTYPES = ("T", "Tparams", "SrcT", "Ta")


def converter_target(
    name: str,
    *,
    also_takes: str = "",
    narrow: Callable[[DType], str] = lambda dtype: dtype.name,
    limits: Iterable[Limit] = (),
    lowerings: Iterable[Rule] = (),
    encodings: Sequence[Callable[[Graph], None]] = (),
) -> Target:
    """The target whose facts are in the file of this name.

    Args:
        also_takes: Ops that have no sample, which the tests of the consumer cover.
        narrow: The dtype that the consumer computes in, for one of TensorFlow's.
        lowerings: These are tried before the common ones.
    """
    facts = read_facts(name)
    table = facts["ops"]
    known = {*table, "Const", "Placeholder", *also_takes.split()}

    def lacking(op: Operation) -> str | None:
        return None if op.type in known else f"does not take the op {op.type!r}"

    @limit(cure="Cast to a dtype that it takes")
    def dtypes(op: Operation) -> str | None:
        taken, values = table.get(op.type, {}).get("dtypes"), op.resolved.values
        dtype = next((values[attr] for attr in _MAIN_DTYPES if attr in values), None)
        if taken is None or not isinstance(dtype, DType) or narrow(dtype) in taken:
            return None
        if is_decoder(op) or (op.type == "Identity" and not dtype.is_numpy_compatible):
            return None
        return f"takes {op.type} in {', '.join(taken)}, and not in {dtype.name}"

    @limit(cure=f"{PIN}, or bind the value with `--value`")
    def constants(op: Operation) -> str | None:
        needed = table.get(op.type, {}).get("constants", ())
        for arg, span in op.resolved.input_spans() if needed else ():
            if arg.name in needed and any(known_value(op.inputs[i]) is None for i in span):
                return f"needs a constant for the input {arg.name!r} of {op.type}"
        return None

    @limit(cure=PIN)
    def static_shapes(op: Operation) -> str | None:
        is_needed = table.get(op.type, {}).get("static")
        if is_needed and not all(tensor.shape.is_fully_defined() for tensor in op.inputs):
            return f"takes {op.type} only with static shapes"
        return None

    lists = frozenset(each for each in catalog.op_types() if each.startswith("TensorList"))
    common = [
        _variables,
        _calls,
        _assertions,
        Limit(LOOPS | lists, lacking, UNROLL),
        limit("Shape ShapeN Size Rank", PIN)(lacking),
        Limit(frozenset(), lacking, REPLACE),
        dtypes,
        constants,
        static_shapes,
    ]
    return Target(
        name,
        facts["consumer"],
        limits=[*common, *limits],
        passes=[
            remove_assertions,
            state_loop_shapes,
            state_list_shapes,
            replace_lists,
            unroll_loops,
        ],
        lowerings=[*lowerings, *(each for each in LOWERINGS if each is not add_v1)],
        checks=[partial(shared_list_faults, name, facts["consumer"])],
        encodings=[copy_shared_lists, *encodings],
        moves_channels=True,
        takes_signatures=True,
    )


@limit(" ".join([*VARIABLE_OPS, "ReadVariableOp"]), "Freeze the model, as `optimize` does")
def _variables(_: Operation) -> str:
    return "takes a frozen graph, with no variables"


@limit(cure="")
def _calls(op: Operation) -> str | None:
    return "needs calls inlined" if callee(op) else None


@limit("Assert", cure="")
def _assertions(_: Operation) -> str:
    return "has no use for Assert"
