"""From the values that are given for a node's attrs to `Attrs`, by the op's signature."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache

from tensorgraph.errors import DTypeError, GraphError, listed, suggest
from tensorgraph.graph.names import check_text
from tensorgraph.registry.schema import Arg, OpSchema
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import Attr, Attrs
from tensorgraph.values.dtypes import DType

# For each of the op's named inputs: its dtype, or those of a list.
Signature = Sequence[DType | tuple[DType, ...]]

_SIMPLE = frozenset({bool, int, str, bytes, DType, type(None)})


def typed_attrs(op_type: str, schema: OpSchema | None, given: Mapping[str, object]) -> Attrs:
    """Just these attrs, each of the kind that the signature has for it, or else of its value's."""
    if not isinstance(given, Mapping):
        raise DTypeError(f"Give the attrs of {op_type} by name, as in {{'T': tg.float32}}.")
    entries = {}
    for name, value in given.items():
        spec = schema.attrs.get(name) if schema else None
        check_text(name, "An attr's name")
        try:
            entries[name] = Attr.of(value, spec and spec.kind)
        except GraphError as error:
            raise type(error)(f"Attr {name!r} of {op_type}: {error}") from None
    return Attrs(entries)


def bind_attrs(schema: OpSchema, signature: Signature, given: Mapping[str, object]) -> Attrs:
    """All that a node needs, checked against its inputs' dtypes. Equal nodes share the result."""
    simple: list[tuple[str, type, object]] = []
    for name, value in given.items():
        kind = type(value)
        if (type(value) is list or type(value) is tuple) and all(
            type(item) is int for item in value
        ):
            value = tuple(value)
        elif kind not in _SIMPLE:
            return _bind(schema, signature, given)
        simple.append((name, kind, value))
    return _bind_simple(schema, tuple(signature), tuple(simple))


@lru_cache(maxsize=4096)
def _bind_simple(
    schema: OpSchema, signature: Signature, given: tuple[tuple[str, type, object], ...]
) -> Attrs:
    return _bind(schema, signature, {name: value for name, _, value in given})


def _bind(schema: OpSchema, signature: Signature, given: Mapping[str, object]) -> Attrs:
    entries = {
        name: _given_attr(schema, name, value) for name, value in given.items() if value is not None
    }
    sources = {name: f"attr {name!r}" for name in entries}
    for arg, found in zip(schema.inputs, signature):
        for name, attr in _implied(arg, found):
            earlier = entries.setdefault(name, attr)
            source = sources.setdefault(name, repr(arg.name))
            if earlier.value != attr.value:
                raise _disagreement(arg, source, earlier, attr)
    for name, spec in schema.attrs.items():
        if name not in entries:
            if spec.default is None:
                raise GraphError(f"it needs the attr {name!r}, of kind {spec.kind}")
        elif objection := spec.violation(entries[name]):
            what = f"attr {name!r}" if given.get(name) is not None else sources[name]
            if "type" in spec.kind and not what.startswith("attr"):
                raise DTypeError(f"the dtype of {what} {objection}. Convert it with `tg.cast`")
            raise GraphError(f"{what} {objection}")
    return Attrs(entries)


def _given_attr(schema: OpSchema, name: str, value: object) -> Attr:
    spec = schema.attrs.get(name)
    if spec is None and not name.startswith("_"):
        choices = [other for other in schema.attrs if other not in schema.inferred]
        hint = suggest(name, [*choices, *(arg.name for arg in schema.inputs)])
        raise GraphError(f"it has no attr {name!r}.{hint} Its attrs are {listed(choices, 20)}")
    try:
        return Attr.of(value, spec and spec.kind)
    except GraphError as error:
        raise type(error)(f"attr {name!r} is wrong. {error}") from None


def _implied(arg: Arg, found: DType | tuple[DType, ...]) -> list[tuple[str, Attr]]:
    """The attrs that one named input determines. An unknown op's output determines no dtype."""
    every = found if isinstance(found, tuple) else (found,)
    if arg.type_list_attr:
        return [(arg.type_list_attr, Attr.of(every, "list(type)"))]
    known = [dtype for dtype in dict.fromkeys(every) if dtype is not dtypes.unknown]
    if arg.dtype is not None and known not in ([], [arg.dtype]):
        wrong = next(dtype for dtype in known if dtype is not arg.dtype)
        raise DTypeError(
            f"{arg.name!r} must be {arg.dtype}, but is {wrong}. Convert it with `tg.cast`"
        )
    implied = [(arg.type_attr, Attr("type", dtype)) for dtype in known if arg.type_attr]
    return [*implied, (arg.number_attr, Attr("int", len(every)))] if arg.number_attr else implied


def _disagreement(arg: Arg, source: str, earlier: Attr, later: Attr) -> GraphError:
    if later.kind == "int":
        return GraphError(f"{arg.name!r} has {later.value} tensors, but {source} {earlier.value}")
    first, second = (str(attr.plain()).replace("tg.", "") for attr in (earlier, later))
    whose = f"the tensors of {source}" if source == repr(arg.name) else f"{source} and {arg.name!r}"
    return DTypeError(
        f"{whose} must have one dtype, but have {first} and {second}. Convert one with `tg.cast`"
    )
