"""Between operations and the bytes of NodeDefs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from sys import intern
from typing import TYPE_CHECKING, Any

from tensorgraph.errors import FormatError, GraphError
from tensorgraph.proto import wire
from tensorgraph.proto.wire import LARGE_BYTES, Buffer
from tensorgraph.values.attr_pool import AttrPool
from tensorgraph.values.attrs import Attrs

if TYPE_CHECKING:
    from tensorgraph.graph.graph import Graph
    from tensorgraph.graph.operation import Operation
    from tensorgraph.graph.tensor import Tensor

_NAME, _OP, _INPUT, _DEVICE = 1, 2, 3, 4
_NAME_TAG, _OP_TAG, _INPUT_TAG, _DEVICE_TAG = (n << 3 | wire.DELIMITED for n in range(1, 5))
_IS_HEAD = [tag in (_NAME_TAG, _OP_TAG, _INPUT_TAG, _DEVICE_TAG) for tag in range(256)]
_LONGEST_INDEX = 10


class NodeReader:
    """Reads each node's name, op, inputs and device. Its attrs are checked, but not decoded."""

    def __init__(self) -> None:
        self._pool = AttrPool()

    def read(self, node: Buffer) -> tuple[str, str, list[str], str, Attrs]:
        """`node` is bytes if it is small, and a view if it is large."""
        name = op_type = device = ""
        inputs = []
        end, size = 0, len(node)
        decode: Callable[[Any], str] = bytes.decode if type(node) is bytes else _decode_view
        try:
            while end < size and _IS_HEAD[tag := node[end]]:
                length, start = node[end + 1], end + 2
                if length > 127:
                    length, start = wire.read_varint(node, end + 1)
                end = start + length
                if tag == _INPUT_TAG:
                    inputs.append(decode(node[start:end]))
                elif tag == _NAME_TAG:
                    name = decode(node[start:end])
                elif tag == _OP_TAG:
                    op_type = intern(decode(node[start:end]))
                else:
                    device = intern(decode(node[start:end]))
            if end > size:
                raise IndexError
            tail = node[end:]
            attrs = self._pool.shared.get((op_type, tail)) if size <= LARGE_BYTES else None
            if attrs is None:
                attrs = self._pool.add(op_type, tail)
        except (IndexError, UnicodeDecodeError, FormatError) as error:
            cause = f": {error}" if isinstance(error, FormatError) else ""
            which = f"node {name[:200]!r}" if name else "a node"
            raise FormatError(f"{which} is corrupt{cause}") from None
        if attrs is None:
            return self.read(_head_first(node))
        return name, op_type, inputs, device, attrs


def _decode_view(text: Buffer) -> str:
    return str(text, "utf-8")


def _head_first(node: Buffer) -> bytes:
    head, tail = [], []
    for number, kind, start, payload, end in wire.fields(node):
        if kind == wire.DELIMITED and number <= _DEVICE:
            head.append(wire.delimited(number, node[payload:end]))
        else:
            tail.append(node[start:end])
    return b"".join([*head, *tail])


def split_index(reference: str) -> tuple[str, int | None]:
    """A tensor's name as its node's name and the index, if it has one."""
    name, colon, index = reference.rpartition(":")
    if colon and index.isascii() and index.isdigit() and len(index) <= _LONGEST_INDEX:
        return name, int(index)
    return reference, None


def link(graph: Graph, pending: Iterable[tuple[Operation, list[str]]]) -> None:
    """Give each operation the inputs that its NodeDef names."""
    find, in_function = graph._by_name.get, graph._function is not None
    for op, references in pending:
        inputs: list[Tensor] = []
        control = []
        for reference in references:
            if "^" in reference and reference[0] == "^":
                control.append(find(reference[1:]) or graph._missing_op(reference[1:]))
            elif ":" not in reference:
                inputs.append((find(reference) or graph._missing_op(reference))._first)
            elif in_function:
                inputs += body_tensors(graph, reference)
            else:
                name, index = split_index(reference)
                inputs.append((find(name) or graph._missing_op(name)).output(index or 0))
        op._inputs = tuple(inputs)
        if control:
            op._control = tuple(control)


def body_tensors(body: Graph, reference: str) -> list[Tensor]:
    """What `argument`, `node:output_name:index` or `node:output_name` means in a function."""
    rest, index = split_index(reference)
    name, _, port = rest.partition(":")
    producer = body._by_name.get(name) or body._missing_op(name)
    if not port and not index:
        return [producer._first]
    for arg, span in producer.resolved.output_spans():
        if arg.name == port and index is None:
            return [producer.output(position) for position in span]
        if arg.name == port and index is not None and index < len(span):
            return [producer.output(span[index])]
    # Without a signature that has this output, its position is unknown: keep the port's name.
    ports = body._ports.setdefault(producer, {})
    spelling = reference[len(name) :]
    if spelling not in ports:
        ports[spelling] = producer.output(len(producer.resolved.dtypes or ()) + len(ports))
    return [ports[spelling]]


def reference(tensor: Tensor) -> str:
    """How a NodeDef in the tensor's graph names it."""
    op, index = tensor._op, tensor._index
    graph, name = op._graph, op._name
    if graph._function is None:
        return f"{name}:{index}" if index or ":" in name else name
    for spelling, known in graph._ports.get(op, {}).items():
        if known is tensor:
            return name + spelling
    if op not in graph._function._boundary:
        for arg, span in op.resolved.output_spans():
            if index in span:
                return f"{name}:{arg.name}:{index - span.start}"
    if index:
        raise GraphError(
            f"Cannot refer to {tensor.name!r} inside a function, as the name of that output of "
            f"{op._type!r} is unknown. Make the op known with `register_ops`."
        )
    return name


def encode_node(op: Operation) -> list[Buffer]:
    """The bytes of the NodeDef in pieces: those that it was read from, unless it was edited."""
    if op._source is not None:
        return [op._source]
    texts = [
        (_NAME, op._name),
        (_OP, op._type),
        *[(_INPUT, reference(tensor)) for tensor in op._inputs],
        *[(_INPUT, f"^{other._name}") for other in op._control],
        (_DEVICE, op._device),
    ]
    head = [wire.delimited(n, text.encode()) for n, text in texts if text or n == _INPUT]
    return [b"".join(head), *op._attrs.chunks()]
