"""An op's signature, and its resolution against a node's attrs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from tensorgraph.proto.graph_pb2 import OpDef
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import Attr, Attrs
from tensorgraph.values.dtypes import DType

# A few bytes in a file can ask for any count, and each output costs memory. No real op comes near.
MAX_LIST_LENGTH = 2**16


class Arg(NamedTuple):
    """One named input or output, which is a tensor or a list of them."""

    name: str
    dtype: DType | None
    type_attr: str
    number_attr: str
    type_list_attr: str
    is_ref: bool
    is_list: bool

    def length(self, values: Mapping[str, Any]) -> int | None:
        """How many tensors there are, or None if the attrs do not determine."""
        if self.type_list_attr:
            listed = values.get(self.type_list_attr)
            return len(listed) if type(listed) is tuple else None
        count = values.get(self.number_attr) if self.number_attr else 1
        return count if isinstance(count, int) and 0 <= count <= MAX_LIST_LENGTH else None

    def dtypes(self, values: Mapping[str, Any]) -> list[DType] | None:
        """The dtype of each tensor, or None if the attrs do not determine how many there are."""
        count = self.length(values)
        if count is None:
            return None
        if self.type_list_attr:
            return [_dtype(item) for item in values[self.type_list_attr]]
        return [self.dtype or _dtype(values.get(self.type_attr))] * count


def _dtype(value: object) -> DType:
    return value.base_dtype if isinstance(value, DType) else dtypes.unknown


class AttrSpec(NamedTuple):
    """An op's constraints on one attr."""

    kind: str
    default: Attr | None
    allowed: tuple[Any, ...] | None
    minimum: int | None

    def violation(self, attr: Attr) -> str | None:
        """Why the op does not take this value, as in "must be at least 1, but is 0"."""
        if attr.kind == "placeholder":
            return None
        if not attr.has_kind(self.kind):
            return f"must be {self.kind}, but is {attr.kind}"
        is_list = self.kind.startswith("list")
        items = (attr.value or ()) if is_list else (attr.value,)
        if self.minimum is not None and is_list and len(items) < self.minimum:
            return f"must have at least {self.minimum} items, but has {len(items)}"
        if self.minimum is not None and self.kind == "int" and attr.value < self.minimum:
            return f"must be at least {self.minimum}, but is {attr.value}"
        for item in items if self.allowed else ():
            if self.allowed and item not in self.allowed:
                return f"must be one of {', '.join(map(_show, self.allowed))}, but is {_show(item)}"
        return None


def _show(value: object) -> str:
    return repr(value.decode(errors="replace")) if isinstance(value, bytes) else str(value)


class Resolved:
    """A signature applied to attrs: their values with defaults, and the dtypes of the outputs."""

    def __init__(self, schema: OpSchema | None, attrs: Attrs) -> None:
        self.schema = schema
        self._entries = attrs.entries
        self._input_spans: list[tuple[Arg, range]] | None = None
        self._output_spans: list[tuple[Arg, range]] | None = None
        self.values: dict[str, Any] = dict(schema.defaults) if schema else {}
        for name, attr in self._entries.items():
            if attr.value is not None:
                self.values[name] = attr.value
            elif schema and name in schema.attrs and attr.has_kind(schema.attrs[name].kind):
                self.values[name] = ()
        self.dtypes = self._flat_dtypes(schema.outputs) if schema else None
        """None if the op is unknown, or its attrs do not determine how many outputs it has."""

    @cached_property
    def arity(self) -> int | None:
        """How many inputs the node takes. None unless its attrs are all valid and concrete."""
        expected = self.input_dtypes()
        is_generic = any(attr.kind == "placeholder" for attr in self._entries.values())
        return None if expected is None or is_generic or self.attr_fault else len(expected)

    @cached_property
    def attr_fault(self) -> str:
        """The first missing or invalid attr, as in "it lacks the attr 'padding'"; or "".

        Dtype attrs may be missing, as the inputs imply them, and any dtype passes.
        """
        return next(self._attr_faults(self.schema), "") if self.schema else ""

    def _attr_faults(self, schema: OpSchema) -> Iterator[str]:
        for name, spec in schema.attrs.items():
            attr = self._entries.get(name)
            if attr is None:
                if spec.default is None and not (spec.kind == "type" and name in schema.inferred):
                    yield f"it lacks the attr {name!r}"
            elif not ("type" in spec.kind and attr.has_kind(spec.kind)) and spec.violation(attr):
                yield f"its attr {name!r} {spec.violation(attr)}"

    def _flat_dtypes(self, args: tuple[Arg, ...]) -> tuple[DType, ...] | None:
        flat: list[DType] = []
        for arg in args:
            if not arg.is_list:
                flat.append(arg.dtype or _dtype(self.values.get(arg.type_attr)))
            elif (found := arg.dtypes(self.values)) is not None:
                flat += found
            else:
                return None
        return tuple(flat)

    def input_dtypes(self) -> tuple[DType, ...] | None:
        """The dtype that each input must have."""
        return self._flat_dtypes(self.schema.inputs) if self.schema else None

    def infer_attrs(self, given: Sequence[DType]) -> dict[str, Attr]:
        """The dtype and length attrs that follow from inputs of these dtypes, stated or not."""
        found: dict[str, Attr] = {}
        args = self.schema.inputs if self.schema else ()
        for arg, count in zip(args, self._lengths(args, len(given))):
            taken, given = given[:count], given[count:]
            known = [dtype for dtype in taken if dtype is not dtypes.unknown]
            if arg.number_attr:
                found.setdefault(arg.number_attr, Attr("int", count))
            if arg.type_attr and known:
                found.setdefault(arg.type_attr, Attr("type", known[0]))
            if arg.type_list_attr and len(known) == count:
                found.setdefault(arg.type_list_attr, Attr.of(known, "list(type)"))
        return found

    def _lengths(self, args: tuple[Arg, ...], total: int) -> list[int]:
        """How many inputs each argument takes, or an empty list if that is ambiguous."""
        stated = [arg.length(self.values) for arg in args]
        unstated = [a.number_attr or a.type_list_attr for a, n in zip(args, stated) if n is None]
        spare = total - sum(filter(None, stated))
        if len(set(unstated)) > 1 or (unstated and (spare < 0 or spare % len(unstated))):
            return []
        return [spare // len(unstated) if length is None else length for length in stated]

    def input_spans(self) -> list[tuple[Arg, range]]:
        """The positions of each named input, as far as the attrs determine them."""
        if self._input_spans is None:
            self._input_spans = self._spans(self.schema.inputs if self.schema else ())
        return self._input_spans

    def output_spans(self) -> list[tuple[Arg, range]]:
        """The positions of each named output, as far as the attrs determine them."""
        if self._output_spans is None:
            self._output_spans = self._spans(self.schema.outputs if self.schema else ())
        return self._output_spans

    def _spans(self, args: tuple[Arg, ...]) -> list[tuple[Arg, range]]:
        spans, start = [], 0
        for arg in args:
            count = arg.length(self.values)
            if count is None:
                break
            spans.append((arg, range(start, start + count)))
            start += count
        return spans


def resolve(schema: OpSchema | None, attrs: Attrs) -> Resolved:
    """Apply a signature to attrs, once for all the nodes that share them."""
    resolved: Resolved | None = attrs.resolved
    if resolved is None or resolved.schema is not schema:
        resolved = attrs.resolved = Resolved(schema, attrs)
    return resolved


def with_defaults(schema: OpSchema | None, attrs: Attrs) -> dict[str, Attr]:
    """The attrs, and the default of each that they leave out."""
    specs = schema.attrs if schema else {}
    return {**{name: spec.default for name, spec in specs.items() if spec.default}, **attrs.entries}


class OpSchema:
    """The signature of an op or a function."""

    __slots__ = ("attrs", "defaults", "inferred", "inputs", "name", "op_def", "outputs")

    def __init__(self, op_def: OpDef) -> None:
        self.op_def = op_def
        self.name = op_def.name
        self.inputs = tuple(map(_read_arg, op_def.input_arg))
        self.outputs = tuple(map(_read_arg, op_def.output_arg))
        self.attrs = {attr.name: _read_attr(attr) for attr in op_def.attr}
        self.defaults = {
            name: spec.default.value for name, spec in self.attrs.items() if spec.default
        }
        self.inferred = frozenset(
            name
            for arg in self.inputs
            for name in (arg.type_attr, arg.number_attr, arg.type_list_attr)
            if name
        )
        """The attrs that follow from the inputs."""

    def __repr__(self) -> str:
        given = [arg.name for arg in self.inputs]
        given += [name for name in self.attrs if name not in self.inferred]
        return f"{self.name}({', '.join(given)})"


def _read_arg(arg: OpDef.ArgDef) -> Arg:
    dtype = dtypes.from_enum(arg.type).base_dtype if arg.type else None
    lists = arg.number_attr, arg.type_list_attr
    return Arg(arg.name, dtype, arg.type_attr, *lists, arg.is_ref, any(lists))


def _read_attr(attr: OpDef.AttrDef) -> AttrSpec:
    allowed = Attr.of(attr.allowed_values).value if attr.HasField("allowed_values") else None
    return AttrSpec(
        attr.type,
        Attr.of(attr.default_value) if attr.HasField("default_value") else None,
        allowed if type(allowed) is tuple else None,
        attr.minimum if attr.has_minimum else None,
    )
