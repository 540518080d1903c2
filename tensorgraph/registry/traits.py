"""Op traits: facts about an op type that its signature does not state."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Flag, auto
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict, Unpack

from tensorgraph.errors import DTypeError, GraphError, listed, suggest
from tensorgraph.registry import catalog
from tensorgraph.registry.rules import registered_names
from tensorgraph.registry.schema import Resolved
from tensorgraph.values.facts import Fact
from tensorgraph.values.shapes import MAX_RANK


class Effect(Flag):
    """What an operation does besides computing its outputs."""

    NONE = 0
    READ = auto()
    """Reads state, so it gives the same result until something is written."""
    RANDOM = auto()
    CHECK = auto()
    """Must run, but may run twice."""
    SIDE_EFFECT = auto()
    """Must run exactly once."""
    WRITE = auto()
    """A side effect that may change a resource."""


class NodeSizes(NamedTuple):
    """A node as a cost rule sees it. A dimension that is not a number counts as 1."""

    inputs: Sequence[Sequence[int]]
    outputs: Sequence[Sequence[int]]
    attrs: Mapping[str, Any]


Ranks: TypeAlias = int | range
KernelFault: TypeAlias = Callable[[Mapping[str, Any], Sequence[Fact]], str | None]
EffectName: TypeAlias = Literal["none", "read", "random", "check", "side_effect"]


def at_least(rank: int) -> range:
    """This rank and all higher ones."""
    return range(rank, MAX_RANK + 1)


class Traits(NamedTuple):
    """The traits of one op type. `op_traits` describes them."""

    passes_input: bool = False
    commutative: bool = False
    effect: EffectName | None = None
    flops: Callable[[NodeSizes], int] | None = None
    input_ranks: Mapping[str, Ranks] = {}
    aliases_input: bool = False
    in_place: bool = False
    expands: bool = False
    touches_files: bool = False
    calls_python: bool = False
    kernel_fault: KernelFault | None = None
    elementwise: bool = False


class _Declared(TypedDict, total=False):
    passes_input: bool
    commutative: bool
    effect: EffectName
    flops: Callable[[NodeSizes], int]
    input_ranks: Mapping[str, Ranks]
    aliases_input: bool
    in_place: bool
    expands: bool
    touches_files: bool
    calls_python: bool
    kernel_fault: KernelFault
    elementwise: bool


_NO_TRAITS = Traits()
_TRAITS: dict[str, Traits] = {}
EFFECTS = {name.lower(): flag for name, flag in Effect.__members__.items() if name != "WRITE"}


def traits(op_type: str) -> Traits:
    """What has been declared of an op type."""
    return _TRAITS.get(op_type, _NO_TRAITS)


def op_traits(*op_types: str, **declared: Unpack[_Declared]) -> None:
    """Declare traits of these ops, for transforms, checks and costs. Other traits are kept.

    Args:
        passes_input: Each output is the input in its position, as with `Identity`.
        commutative: Swapping its two inputs gives the same result.
        effect: "none", "read", "random", "check" or "side_effect". Default: by its signature.
        flops: From the `inputs`, `outputs` (both lists of shapes) and `attrs` of a node to a count.
        input_ranks: The rank, or a range of them, by input name. A key may hold several names.
        aliases_input: Its result shares the memory of its input, as with `Reshape`.
        in_place: It writes into its first input.
        expands: The values of its inputs set the size of its result, as with `Fill`.
        touches_files: It reads or writes files.
        calls_python: It calls Python code that is not in the graph.
        kernel_fault: From a node's attrs and input facts to why its kernel refuses it, or None.
        elementwise: Each element of its result comes from those at that place in its inputs.
    """
    for trait, value in declared.items():
        _check_trait(trait, value)
    names = registered_names(op_types)
    by_names = declared.pop("input_ranks", {})
    ranks = {name: rank for names, rank in by_names.items() for name in names.split()}
    for name in ranks if all(map(catalog.is_known, names)) else ():
        if not any(catalog.has_input(op_type, name) for op_type in names):
            inputs = [arg.name for op_type in names for arg in catalog.get_schema(op_type).inputs]
            # A spare name is harmless if every input has a rank, so that none was meant by it.
            if unranked := [other for other in inputs if other not in ranks]:
                hint = suggest(name, unranked)
                raise GraphError(f"No input of {listed(names)} is {name!r}.{hint}")
    for op_type in names:
        known = traits(op_type)
        _TRAITS[op_type] = known._replace(
            **declared | {"input_ranks": {**known.input_ranks, **ranks}}
        )


def _check_trait(trait: str, value: object) -> None:
    if trait not in Traits._fields:
        raise DTypeError(f"There is no op trait {trait!r}.{suggest(trait, Traits._fields)}")
    if trait == "effect":
        is_valid, wanted = value in list(EFFECTS), f"one of {listed(EFFECTS)}"
    elif trait == "flops":
        is_valid, wanted = callable(value), "a function from a node's sizes to a count"
    elif trait == "kernel_fault":
        is_valid, wanted = callable(value), "a function from a node's attrs and inputs to a text"
    elif trait == "input_ranks":
        is_valid = isinstance(value, Mapping) and all(map(_is_rank_entry, value.items()))
        wanted = "a dict from input names to ranks, each such as 2 or `range(1, 3)` and not empty"
    else:
        is_valid, wanted = isinstance(value, bool), "True or False"
    if not is_valid:
        raise DTypeError(f"The op trait `{trait}` must be {wanted}, but is {value!r}.")


def _is_rank_entry(entry: tuple[object, object]) -> bool:
    names, ranks = entry
    ranks = range(ranks, ranks + 1) if type(ranks) is int else ranks
    is_span = isinstance(ranks, range) and ranks.step == 1 and 0 <= ranks.start < ranks.stop
    return isinstance(names, str) and is_span


def rank_faults(op_type: str, resolved: Resolved, inputs: Sequence[Fact]) -> Iterator[str]:
    """Which inputs break the op's `input_ranks`, as in "its input 'lr' must be a scalar"."""
    wanted = traits(op_type).input_ranks
    for arg, span in resolved.input_spans() if wanted else ():
        if (ranks := wanted.get(arg.name)) is None:
            continue
        ranks = range(ranks, ranks + 1) if isinstance(ranks, int) else ranks
        for fact in inputs[span.start : span.stop]:
            if fact.shape is not None and len(fact.shape) not in ranks:
                shape = fact.describe_shape()
                yield f"its input {arg.name!r} must {_describe(ranks)}, but has shape {shape}"
                break


def _describe(ranks: range) -> str:
    if ranks[-1] < 2:
        return "be " + " or ".join(("a scalar", "a vector")[rank] for rank in ranks)
    more = " or more" if ranks[-1] == MAX_RANK else f" to {ranks[-1]}" * (len(ranks) > 1)
    return f"have rank {ranks[0]}{more}"
