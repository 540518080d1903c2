"""Rebuilding a node's inputs from its incoming edges, which a user may have edited."""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import NamedTuple

from tensorgraph.errors import FormatError
from tensorgraph.formats.graphml import keys
from tensorgraph.formats.graphml.nodes import Node
from tensorgraph.formats.graphml.parser import Element
from tensorgraph.registry.traits import traits

_SET_INPUT = f"set its {keys.INPUT!r} property to the input's number, or to {keys.CONTROL!r}"


class Edge(NamedTuple):
    """An edge between two nodes."""

    element: Element
    source: Node
    target: Node

    def error(self, reason: str) -> FormatError:
        """An error that names the edge, and goes on with `reason`."""
        return self.element.error(
            f"The edge from {self.source.name!r} to {self.target.name!r} {reason}"
        )

    @property
    def position(self) -> int | None:
        """The number in its `input` property."""
        return _natural(self.element.properties.get(keys.INPUT, ""))

    @property
    def slot(self) -> int | None:
        """Which of its target's inputs it was saved as; None if it was drawn or moved there."""
        number, _, slot = self.element.properties.get(keys.EDGE, "").partition(":")
        index = _natural(slot)
        is_own = number == str(self.target.number) and index is not None
        return index if is_own and (index or 0) < len(self.target.inputs) else None


def _natural(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None


class InputResolver:
    """Turns edges into NodeDef inputs. `ports` names a node's outputs; None if unknown."""

    def __init__(self, present: Container[int | None], ports: Callable[[Node], list[str] | None]):
        self._present = present
        self._ports = ports
        self.dangling: list[str] = []
        self.shortened: list[str] = []
        self.ordered: list[str] = []

    def inputs(self, node: Node, edges: list[Edge]) -> list[str]:
        """The inputs with their saved order and text wherever the edges are unchanged."""
        slots = [slot for slot, name in enumerate(node.inputs) if not name.startswith("^")]
        controls: dict[int, Edge] = {}
        added_controls: list[Edge] = []
        data: list[Edge] = []
        for edge in edges:
            slot = edge.slot
            if edge.element.properties.get(keys.INPUT) != keys.CONTROL:
                data.append(edge)
            elif slot is not None and node.inputs[slot].startswith("^") and slot not in controls:
                controls[slot] = edge
            else:
                added_controls.append(edge)
        is_drawn = node.number is None
        placed = _by_position(data, len(data if is_drawn else slots), in_order=is_drawn)
        unnumbered = {edge.source for edge in data if edge.position is None}
        if is_drawn and len(unnumbered) > 1 and not traits(node.plain["op"]).commutative:
            self.ordered.append(node.name)
        references = self._data_inputs(node, slots, placed)
        by_slot = dict(zip(slots, references))
        by_slot.update((slot, f"^{edge.source.name}") for slot, edge in controls.items())
        inputs = []
        for slot, reference in enumerate(node.inputs):
            if slot in by_slot:
                inputs.append(by_slot[slot])
            elif node.sources[slot] is None:
                inputs.append(reference)
        end_of_data = max((i + 1 for i, s in enumerate(inputs) if not s.startswith("^")), default=0)
        inputs[end_of_data:end_of_data] = references[len(slots) :]
        return inputs + sorted({f"^{edge.source.name}" for edge in added_controls} - {*inputs})

    def _data_inputs(self, node: Node, slots: list[int], edges: dict[int, Edge]) -> list[str]:
        inputs: list[str] = []
        gap = None
        for position in sorted({*range(len(slots)), *edges}):
            if position in edges:
                inputs.append(self._reference(edges[position]))
            elif (source := node.sources[slots[position]]) is None or source not in self._present:
                inputs.append(node.inputs[slots[position]])
                self.dangling += [] if source is None else [node.name]
            else:
                gap = position if gap is None else gap
                continue
            if len(inputs) <= position:
                raise node.element.error(
                    f"Input {len(inputs) - 1} of {node.name!r} has no edge, but a later one has. "
                    f"Draw the missing edge, or change the {keys.INPUT!r} property of the others."
                )
        self.shortened += [] if gap is None else [node.name]
        return inputs

    def _reference(self, edge: Edge) -> str:
        source, target, slot = edge.source, edge.target, edge.slot
        output = edge.element.properties.get(keys.OUTPUT)
        if slot is not None and source.number is not None and target.sources[slot] == source.number:
            saved = target.inputs[slot]
            port = saved[len(source.saved_name) :]
            if not saved.startswith("^") and output in (None, keys.output_of(port)):
                return source.name + port
        port = self._port(edge, output)
        return source.name if port == "0" else f"{source.name}:{port}"

    def _port(self, edge: Edge, output: str | None) -> str:
        """The output that a new or moved edge means. One that was moved still names its old one."""
        ports = self._ports(edge.source)
        index = _natural(output or "")
        if ports is None and edge.source.function is None:
            return str(index or 0)
        if ports is None and output and index is None:
            return output
        if ports is None:
            raise edge.error(
                f"comes from an unknown op: set its {keys.OUTPUT!r} property, as in 'output:0'."
            )
        if len(ports) == 1:
            return ports[0]
        if output in ports or (index is not None and index < len(ports)):
            return ports[index] if index is not None else str(output)
        if not ports:
            raise edge.error(
                f"comes from an op with no outputs. For a control edge, set its {keys.INPUT!r} "
                f"property to {keys.CONTROL!r}."
            )
        raise edge.error(
            f"does not say which of the {len(ports)} outputs it takes: set its {keys.OUTPUT!r} "
            f"property to a number from 0 to {len(ports) - 1}."
        )


def _by_position(edges: list[Edge], count: int, *, in_order: bool) -> dict[int, Edge]:
    """Data edges by which of `count` inputs each feeds. `in_order` fills several free ones."""
    placed: dict[int, Edge] = {}
    unplaced: list[tuple[Edge, int | None]] = []
    for edge in edges:
        properties, position = edge.element.properties, edge.position
        if position is None and keys.INPUT in properties:
            raise edge.error(f"has the input {properties[keys.INPUT][:40]!r}: {_SET_INPUT}.")
        if position is None or (keys.EDGE in properties and edge.slot is None):
            unplaced.append((edge, position))
        elif placed.setdefault(position, edge) is not edge:
            raise edge.error(
                f"feeds input {position}, and so does the one from "
                f"{placed[position].source.name!r}. Delete one of them."
            )
    free = {position for position in range(count) if position not in placed}
    for edge, position in sorted(unplaced, key=lambda entry: entry[1] not in free):
        if not free:
            raise edge.error(
                "is new there, but that node has no free input. Delete the edge that it replaces, "
                f"or {_SET_INPUT}."
            )
        if position is None or position not in free:
            if len(free) > 1 and not in_order:
                raise edge.error(f"could feed any of {len(free)} free inputs: {_SET_INPUT}.")
            position = min(free)
        free.remove(position)
        placed[position] = edge
    return placed
