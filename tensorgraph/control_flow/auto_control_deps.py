"""Automatic control dependencies, which keep the effects of a traced body in program order."""

from __future__ import annotations

from collections.abc import Iterable

from tensorgraph.graph import Operation
from tensorgraph.graph.effects import MUST_RUN, Effect, Effects


def put_in_program_order(ops: Iterable[Operation], effects: Effects) -> list[Operation]:
    """Chain the side effects and checks by control inputs, and order the reads among the writes.

    Returns the last of them, from which all the others are reached. Reads are among these, since
    what follows the body, such as the next iteration, may write.
    """
    last: list[Operation] = []
    last_write: list[Operation] = []
    reads: list[Operation] = []
    for op in ops:
        effect, earlier = effects.of(op), []
        if Effect.READ in effect:
            earlier += last_write
        if effect & MUST_RUN:
            earlier, last = earlier + last, [op]
        if Effect.WRITE in effect:
            earlier, last_write, reads = earlier + reads, [op], []
        elif Effect.READ in effect:
            reads.append(op)
        if missing := [other for other in earlier if other not in op.dependencies()]:
            op.graph.update(op, control_inputs=[*op.control_inputs, *missing])
    return last + reads
