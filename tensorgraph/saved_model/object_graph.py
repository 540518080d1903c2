"""Telling whether a TensorFlow 2 model's object graph still says what its signatures do.

`tf.saved_model.load` goes by the object graph and the functions. It looks neither at the
signatures that other hosts use, nor at the nodes outside of functions.
"""

from __future__ import annotations

import hashlib
from collections.abc import Mapping

from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.traversal import ancestors, topological_order
from tensorgraph.model.signature import Signature, parts
from tensorgraph.registry.schema import with_defaults
from tensorgraph.saved_model.meta_graph_reader import read_signatures
from tensorgraph.saved_model.provenance import Origin


def outdated_signatures(graph: Graph, now: Mapping[str, Signature], origin: Origin) -> list[str]:
    """The keys of those that compute something else than when they were loaded."""
    assert origin.meta is not None
    before = read_signatures(origin.meta.graph(origin.source), origin.meta)
    return [
        key
        for key, signature in now.items()
        if key in before and _formulas(before[key]) != _formulas(signature.in_graph(graph))
    ]


def _formulas(signature: Signature) -> dict[str, list[bytes]]:
    """For each output, a digest of how it follows from the inputs, whatever the nodes' names."""
    inputs = {t: f"{k}.{i}" for k, e in signature.inputs.items() for i, t in enumerate(parts(e))}
    digests: dict[Operation, bytes] = {}

    def of(item: Tensor | Operation) -> bytes:
        if isinstance(item, Operation):
            return digests.get(item, b"")
        return inputs[item].encode() if item in inputs else of(item.op) + b":%d" % item.value_index

    results = [part for entry in signature.outputs.values() for part in parts(entry)]
    roots = [part.op if isinstance(part, Tensor) else part for part in results]
    for op in topological_order(ancestors(roots, inputs)):
        digest = hashlib.sha256(b",".join([op.type.encode(), *map(of, op.inputs)]))
        digest.update(b"".join(sorted(map(of, op.control_inputs))))
        for name, attr in sorted(with_defaults(op.schema, op.attrs).items()):
            for chunk in [] if name.startswith("_") else [name.encode(), *attr.chunks()]:
                digest.update(chunk)
        digests[op] = digest.digest()
    return {key: list(map(of, parts(entry))) for key, entry in signature.outputs.items()}
