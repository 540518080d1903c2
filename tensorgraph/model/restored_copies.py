"""The copies of its variables that a Keras 3 model gets from `tf.saved_model.save`.

For each object that is a Keras variable, the graph has two nodes. The signatures read the original,
and the saver restores a copy whose initial value is the original's. `tf.saved_model.load` does not
notice, as it makes its own variables from the object graph.
"""

from __future__ import annotations

from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.call_graph import callee
from tensorgraph.graph.op_types import CALL_OPS

# In the name of the function that TensorFlow 2 traces for a saver's restore op.
_RESTORE = "traced_restore"


def restored_copies(graph: Graph) -> dict[Operation, Operation]:
    """For each copy that is restored while its original is not, that original."""
    calls = (
        op for op in graph if op.type in CALL_OPS and (f := callee(op)) and _RESTORE in f[0].name
    )
    restored = dict.fromkeys(t.op for call in calls for t in call.inputs if _is_variable(t.op))
    return {
        copy: original
        for copy in restored
        for user in copy.users()
        if (original := _assigned_from(user)) and original not in restored
    }


def merge_copy(copy: Operation, original: Operation) -> None:
    """Remove a copy with its initializer, and give its other users the original."""
    graph = copy.graph
    assignments = [user for user in copy.users() if _assigned_from(user) is original]
    reads = [assignment.inputs[1].op for assignment in assignments]
    for group in (assignments, reads, list(copy.users())):
        graph.remove([op for op in group if op in graph and _is_idle(op)])
    graph.rewire(copy.output(), original.output())
    graph.rewire_control(copy, [original])
    graph.remove([copy])


def _is_idle(op: Operation) -> bool:
    return op.type not in CALL_OPS and not op.users()


def _is_variable(op: Operation) -> bool:
    return op.type == "VarHandleOp"


def _assigned_from(op: Operation) -> Operation | None:
    """The variable whose value `op` assigns, if it does that."""
    if op.type != "AssignVariableOp" or len(op.inputs) != 2:
        return None
    read = op.inputs[1].op
    if read.type != "ReadVariableOp" or len(read.inputs) != 1:
        return None
    return read.inputs[0].op if _is_variable(read.inputs[0].op) else None
