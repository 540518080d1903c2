"""`Signature`: the inputs and outputs by which a host calls a model."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Self, TypeAlias

from tensorgraph.errors import DTypeError, GraphError, UnknownNameError, listed, suggest
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.lookup import Named, Names, find_element, find_tensor, one_or_many
from tensorgraph.graph.op_types import REQUIRED_INPUTS
from tensorgraph.graph.traversal import ancestors
from tensorgraph.proto.model_pb2 import SignatureDef, TensorInfo

DEFAULT_SIGNATURE = "serving_default"
PREDICT = "tensorflow/serving/predict"

Entry: TypeAlias = Any
"""A tensor, a `Sparse` or a `Composite`; among outputs, also an operation. Most are tensors."""
Endpoints: TypeAlias = Names | Mapping[str, Named | tuple[Named, ...]] | None
"""Tensors by key, in a list to go by their names, or just one."""


class Sparse(NamedTuple):
    """A sparse input or output, as its three tensors; or once it has run, their values."""

    indices: Entry
    values: Entry
    dense_shape: Entry


class Composite(tuple[Entry, ...]):
    """The tensors of a ragged or other composite input or output. `info` says what they make."""

    info: TensorInfo

    def __new__(cls, components: Iterable[Entry], info: TensorInfo) -> Self:
        self = super().__new__(cls, components)
        self.info = info
        return self

    def __getnewargs__(self) -> tuple[tuple[Entry, ...], TensorInfo]:
        return tuple(self), self.info


class Signature(NamedTuple):
    """Tensors by key. A sparse or ragged one is a tuple, and an output may be an operation."""

    inputs: dict[str, Entry]
    outputs: dict[str, Entry]
    method_name: str = PREDICT
    # The message that this was read from, which may say more about shapes than the graph does.
    stored: SignatureDef | None = None

    @classmethod
    def of(
        cls, graph: Graph, inputs: Endpoints, outputs: Endpoints, method_name: str = PREDICT
    ) -> Signature:
        """From tensors or their names."""
        sides = _keyed(graph, inputs, find_tensor), _keyed(graph, outputs, find_element)
        return cls(*sides, method_name)

    def in_graph(self, graph: Graph) -> Signature:
        """The signature of the tensors that have the same names in another graph."""
        found = Signature.of(graph, self.inputs, self.outputs, self.method_name)
        return found._replace(stored=self.stored)

    def __repr__(self) -> str:
        return f"Signature(inputs={self.inputs}, outputs={self.outputs})"


def parts(entry: Entry) -> list[Entry]:
    """The tensors of one input or output."""
    return list(entry) if isinstance(entry, tuple) else [entry]


def all_parts(entries: Mapping[str, Entry]) -> list[Entry]:
    """The tensors, and any operations, of one side of a signature."""
    return [part for entry in entries.values() for part in parts(entry)]


def producers(entries: Mapping[str, Entry]) -> list[Operation]:
    """The operations behind one side of a signature."""
    return [part if isinstance(part, Operation) else part.op for part in all_parts(entries)]


def with_parts(entry: Entry, change: Callable[[Entry], Entry]) -> Entry:
    """An input or output of the same kind, with `change` applied to each of its tensors."""
    if isinstance(entry, Composite):
        return Composite(map(change, entry), entry.info)
    if not isinstance(entry, tuple):
        return change(entry)
    if len(entry) != len(Sparse._fields):
        raise DTypeError("A tuple in a signature is a sparse tensor: (indices, values, shape).")
    return Sparse(*map(change, entry))


def with_needed_inputs(
    signature: Signature,
    fed: Iterable[Tensor] = (),
    keys: Mapping[str, str] = {},
    op_types: frozenset[str] = REQUIRED_INPUTS,
) -> Signature:
    """With just the inputs that its outputs need: its own, those in `fed`, and placeholders.

    A new input goes by its key in `keys`, which is by tensor name, or else by its name.
    """
    own = set(all_parts(signature.inputs))
    cut = own.union(fed)
    results = all_parts(signature.outputs)
    needed = ancestors(producers(signature.outputs), cut)
    used = {*results, *(tensor for op in needed for tensor in op.inputs)}
    kept = {k: entry for k, entry in signature.inputs.items() if not used.isdisjoint(parts(entry))}
    found = (cut & used).union(op.output() for op in needed if op.type in op_types) - own
    added = {keys.get(t.name, t.name.removesuffix(":0")): t for t in found}
    return signature._replace(inputs=kept | dict(sorted(added.items())))


def edited(
    signature: Signature,
    added: Signature,
    renames: Mapping[str, Mapping[str, str]],
    removed: Mapping[str, str | Iterable[str]],
) -> Signature:
    """With keys removed, renamed and added. The mappings are by side: "inputs" and "outputs"."""
    sides, stored = [], SignatureDef()
    stored.CopyFrom(signature.stored or SignatureDef())
    for side in ("inputs", "outputs"):
        entries = getattr(signature, side)
        keys = _new_keys(list(entries), renames[side], removed[side], side)
        sides.append({new: entries[old] for old, new in keys.items()} | getattr(added, side))
        kept = {old: new for old, new in keys.items() if new not in getattr(added, side)}
        for field in (side, "defaults") if side == "inputs" and signature.stored else (side,):
            stored.ClearField(field)
            for old, message in getattr(signature.stored, field, {}).items():
                if old in kept:
                    getattr(stored, field)[kept[old]].CopyFrom(message)
    result = Signature(sides[0], sides[1], signature.method_name, stored)
    if not result.outputs:
        raise GraphError("A signature needs at least one output. To have none, remove it whole.")
    if unfed := [name for name in _unfed(result) if name not in _unfed(signature)]:
        raise GraphError(f"The outputs need {listed(unfed)}, which must be among the inputs.")
    return result


def _new_keys(
    keys: list[str], renames: Mapping[str, str], removed: str | Iterable[str], side: str
) -> dict[str, str]:
    gone = [removed] if isinstance(removed, str) else list(removed)
    for key in (*gone, *renames):
        if key not in keys:
            raise UnknownNameError(
                f"The signature's {side} have no key {key!r}.{suggest(key, keys)} "
                f"They are {listed(keys)}."
            )
    new = {key: renames.get(key, key) for key in keys if key not in gone}
    if not all(isinstance(key, str) and key for key in new.values()):
        raise DTypeError(f"A key is a string, and not empty: {dict(renames)!r}.")
    if len(set(new.values())) < len(new):
        raise GraphError(f"Two {side} would have the same key: {listed(new.values())}.")
    return new


def _unfed(signature: Signature) -> list[str]:
    needed = with_needed_inputs(signature)
    own = set(all_parts(signature.inputs))
    return [tensor.op.name for tensor in all_parts(needed.inputs) if tensor not in own]


def _keyed(
    graph: Graph, entries: Endpoints, find: Callable[[Graph, Named], Tensor | Operation]
) -> dict[str, Entry]:
    if not isinstance(entries, Mapping):
        items: list[Named] = [] if entries is None else one_or_many(entries)
        found = [find(graph, item) for item in items]
        return {each.name.removesuffix(":0"): each for each in found}
    if not all(isinstance(key, str) for key in entries):
        raise DTypeError("Give a signature's tensors by string keys, as in {'x': x}.")
    return {key: with_parts(each, lambda item: find(graph, item)) for key, each in entries.items()}
