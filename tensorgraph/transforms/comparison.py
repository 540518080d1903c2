"""Comparing two graphs or models by the values of all the tensors that they share."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from tensorgraph.analysis import unwrap_graph
from tensorgraph.analysis.endpoints import likely_outputs
from tensorgraph.analysis.roles import Roles
from tensorgraph.errors import GraphError, Notice, listed
from tensorgraph.graph import FeedDict, Graph, Tensor
from tensorgraph.graph.lookup import Names, find_tensor, has_name
from tensorgraph.graph.names import without_calls
from tensorgraph.graph.op_types import PLACEHOLDERS
from tensorgraph.graph.traversal import ancestors, descendants
from tensorgraph.model.model import Model, meant_key
from tensorgraph.model.signature import DEFAULT_SIGNATURE, Signature, all_parts
from tensorgraph.proto.config_pb2 import ConfigProto
from tensorgraph.rewrite.control_dependence import ControlDependence
from tensorgraph.transforms.batch_norms import rescaled_by_a_fold
from tensorgraph.transforms.inliner import inline_functions
from tensorgraph.transforms.paired_runs import (
    EMPTY,
    MOSTLY_NAN,
    PairedRuns,
    TensorDifference,
    counterparts,
)
from tensorgraph.transforms.user_names import find_names
from tensorgraph.transforms.verification import caveats

# Each export numbers its calls anew, and TensorFlow's freezing leaves them out of names.


@dataclass(frozen=True)
class Comparison:
    """What `compare` found. Like the result of `diff`, it is true if the two differ."""

    tensors: list[TensorDifference]
    """Each shared tensor, after those that it is computed from."""
    tolerance: float

    @property
    def differing(self) -> list[TensorDifference]:
        """The tensors whose error is above the tolerance."""
        return [each for each in self.tensors if each.error > self.tolerance]

    @property
    def first(self) -> TensorDifference | None:
        """Where the error first grows past the tolerance."""
        return next(iter(self.differing), None)

    def __bool__(self) -> bool:
        return self.first is not None

    def __str__(self) -> str:
        total, first = len(self.tensors), self.first
        if first is None:
            largest = max(each.error for each in self.tensors)
            return f"Tensors compared: {total:,}. None differs: the largest error is {largest:.2g}."
        outputs = [each.a for each in self.differing if each.is_output]
        how = [f"by {first.error:.3g}" * (first.error < float("inf")), first.detail]
        how.append(first.caveat and f"but it {first.caveat}")
        return (
            f"Tensors compared: {total:,}. Above the tolerance of {self.tolerance:g}: "
            f"{len(self.differing):,}. The first is {first.a!r}, {', '.join(filter(None, how))}. "
            + (f"Outputs that differ: {listed(outputs)}." if outputs else "No output differs.")
        )


def compare(
    a: Graph | Model,
    b: Graph | Model,
    outputs: Names | None = None,
    feeds: FeedDict | None = None,
    *,
    tolerance: float = 1e-3,
    initializers: Names = (),
) -> Comparison:
    """Run two graphs or models on the same inputs, and measure the error of each shared tensor.

    Tensors are matched by signature key and by name, also inside calls. The arguments are as for
    `transforms.verify`, but a graph's likeliest outputs are the default.
    """
    if not tolerance >= 0:
        raise GraphError(f"A tolerance is 0 or more, not {tolerance}.")
    a, b = _inlined(a), _inlined(b)
    keyed = _by_node_name(a, b) | {old: new for new, old in _by_node_name(b, a).items()}
    keyed |= counterparts(a, b)
    ends, other_ends = _outputs(a, b, outputs), _outputs(b, a, None)
    for tensor in ends:
        if tensor not in keyed and has_name(unwrap_graph(b), tensor):
            keyed[tensor] = find_tensor(unwrap_graph(b), tensor)
    ours = _computed(a, ends)
    theirs = _computed(b, [*other_ends, *(keyed[t] for t in ends if t in keyed)])
    matched = _by_name(ours, theirs) | keyed
    is_lone = len(ends) == len(other_ends) == 1 and other_ends[0] not in matched.values()
    if is_lone and outputs is None:
        matched.setdefault(ends[0], other_ends[0])
    pairs = {tensor: matched[tensor] for tensor in ours if tensor in matched}
    rescaled = {op for old, new in pairs.items() for op in rescaled_by_a_fold(old.op, new.op)}
    pairs = {
        old: new for old, new in pairs.items() if old in ends or not {old.op, new.op} & rescaled
    }
    if not pairs:
        raise GraphError(
            "The two share no computed tensor, by name or by signature key. "
            "Give their outputs the same names, with `rename`."
        )
    if lacking := [tensor.name for tensor in ends if tensor not in pairs]:
        warnings.warn(f"Not checked: only A has {listed(lacking)}.", Notice, stacklevel=2)
    # Grappler would fuse and reorder the very ops that are to be told apart.
    config = ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    found = PairedRuns(
        a,
        b,
        pairs,
        outputs=[tensor for tensor in ends if tensor in pairs] or list(pairs)[-1:],
        inputs=keyed,
        feeds=feeds,
        initializers=initializers,
        labels=("A", "B"),
        config=config,
    ).measure(tolerance)
    result = Comparison(found, tolerance)
    if not result:
        if all(each.caveat in (EMPTY, MOSTLY_NAN) for each in found if each.is_output):
            raise GraphError(f"{' '.join(caveats(found))} So nothing shows that the two agree.")
        for line in caveats(found):
            warnings.warn(line, Notice, stacklevel=2)
    return result


def _inlined(subject: Graph | Model) -> Graph | Model:
    return inline_functions(subject) if unwrap_graph(subject).functions else subject


def _signatures(subject: Graph | Model, other: Graph | Model) -> list[Signature]:
    """Those that both have, or else the default one, or else all."""
    if not isinstance(subject, Model):
        return []
    own = subject.signatures
    shared = [key for key in own if isinstance(other, Model) and key in other.signatures]
    default = meant_key(subject, DEFAULT_SIGNATURE)
    return [own[key] for key in shared or ([default] if default in own else own)]


def _outputs(subject: Graph | Model, other: Graph | Model, named: Names | None) -> list[Tensor]:
    graph = unwrap_graph(subject)
    if named is not None:
        return [find_tensor(graph, name) for name in find_names(subject, named, "outputs")]
    stated = [part for each in _signatures(subject, other) for part in all_parts(each.outputs)]
    found = [part for part in stated if isinstance(part, Tensor)] or likely_outputs(Roles(graph))
    return [tensor for tensor in found if tensor.dtype.is_numpy_compatible]


def _by_node_name(subject: Graph | Model, other: Graph | Model) -> dict[Tensor, Tensor]:
    """A frozen graph has no signature, but a node for each output that is named after its key."""
    graph, found = unwrap_graph(other), {}
    keys = {key for each in _signatures(other, subject) for key in (*each.inputs, *each.outputs)}
    for signature in _signatures(subject, other):
        for key, entry in (*signature.inputs.items(), *signature.outputs.items()):
            if isinstance(entry, Tensor) and key in graph and key not in keys:
                is_input = key in signature.inputs and entry is signature.inputs[key]
                if is_input == (graph[key].type in PLACEHOLDERS):
                    found[entry] = graph[key].output()
    for ours in _signatures(subject, other)[:1]:
        for theirs in _signatures(other, subject)[:1]:
            for olds, news in zip(ours[:2], theirs[:2]):
                found |= {
                    olds[key]: news[key]
                    for key in olds.keys() & news.keys()
                    if isinstance(olds[key], Tensor) and isinstance(news[key], Tensor)
                }
    return found


def _computed(subject: Graph | Model, ends: list[Tensor]) -> list[Tensor]:
    """`ends`, and what can be fetched between the inputs and them, in the order of a run."""
    dependence = ControlDependence(unwrap_graph(subject))
    needed = ancestors(tensor.op for tensor in ends)
    varying = descendants(op for op in needed if op.type in PLACEHOLDERS) or needed
    inner = {
        tensor
        for op in needed
        for tensor in op.inputs
        if tensor.op in varying and tensor.op.inputs and tensor.op.type not in PLACEHOLDERS
        if tensor.dtype.is_numpy_compatible and not dependence.is_predicated(tensor)
    }
    position = {op: index for index, op in enumerate(dependence.order)}
    return sorted(inner.union(ends), key=lambda t: (position.get(t.op, -1), t.value_index))


def _by_name(ours: list[Tensor], theirs: list[Tensor]) -> dict[Tensor, Tensor]:
    exact = {tensor.name: tensor for tensor in theirs}
    short, other = _by_short_name(ours), _by_short_name(theirs)
    found = {tensor: other[name] for name, tensor in short.items() if name in other}
    return found | {tensor: exact[tensor.name] for tensor in ours if tensor.name in exact}


def _by_short_name(tensors: Iterable[Tensor]) -> dict[str, Tensor]:
    """By their names without the scopes of calls, where that tells them apart."""
    names = {tensor: without_calls(tensor.name) for tensor in tensors}
    counts = Counter(names.values())
    return {name: tensor for tensor, name in names.items() if counts[name] == 1}
