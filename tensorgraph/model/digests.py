"""Telling whether a TensorFlow 2 model's object graph still computes what its signatures do.

`tf.saved_model.load` goes by the object graph and the functions. It looks neither at the
signatures that other hosts use, nor at the nodes outside of functions.
"""

from __future__ import annotations

import hashlib
from collections.abc import Container

from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.digests import node_digest
from tensorgraph.graph.traversal import ancestors, needed_functions, topological_order
from tensorgraph.model.signature import Signature, parts, producers


def signature_digest(signature: Signature, shared_functions: Container[str]) -> bytes:
    """How the outputs follow from the inputs, whatever the nodes' names.

    The bodies of `shared_functions` do not count, as an edit of one reaches the object graph too.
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
