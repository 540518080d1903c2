"""Telling whether a TensorFlow 2 model's object graph still computes what its signatures do.

`tf.saved_model.load` goes by the object graph and the functions. It looks neither at the
signatures that other hosts use, nor at the nodes outside of functions, except for the constants
that functions capture.
"""

from __future__ import annotations

import hashlib
from collections.abc import Container, Mapping

from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.digests import node_digest
from tensorgraph.graph.traversal import ancestors, needed_functions, topological_order
from tensorgraph.model.signature import Signature, parts, producers


def signature_digest(
    signature: Signature, shared_functions: Container[str], shared_constants: Mapping[str, str]
) -> bytes:
    """How the outputs follow from the inputs, whatever the nodes' names.

    The bodies of `shared_functions` do not count, as an edit of one reaches the object graph too.
    Nor do the values of `shared_constants`, which gives their names in the file by those they have.
    """
    inputs = {
        tensor: f"{key}.{index} {tensor.shape}".encode()
        for key, entry in signature.inputs.items()
        for index, tensor in enumerate(parts(entry))
    }
    digests: dict[Operation, bytes] = {}

    def of(item: Tensor | Operation) -> bytes:
        if isinstance(item, Operation):
            return digests.get(item, b"")
        return inputs.get(item) or of(item.op) + b":%d" % item.value_index

    needed = ancestors(producers(signature.outputs), inputs)
    for op in topological_order(needed):
        if op.type == "Const" and op.name in shared_constants:
            digests[op] = shared_constants[op.name].encode()
            continue
        private = [name for name in op.attrs if name.startswith("_")]
        operands = [*map(of, op.inputs), *sorted(map(of, op.control_inputs))]
        digests[op] = node_digest(op, operands, private)
    total = hashlib.sha256(b"".join(sorted(inputs.values())))
    for key, entry in sorted(signature.outputs.items()):
        total.update(b"".join([key.encode(), *map(of, parts(entry))]))
    for function in needed_functions(needed):
        if function.name not in shared_functions:
            total.update(b"".join(function.encode()))
    return total.digest()
