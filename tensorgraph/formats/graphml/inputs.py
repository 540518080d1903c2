"""Telling a node's inputs from the edges that now end at it."""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import NamedTuple

from tensorgraph.errors import FormatError
from tensorgraph.formats.graphml import keys
from tensorgraph.formats.graphml.nodes import Node
from tensorgraph.formats.graphml.parser import Element

_SET_INPUT = f"set its {keys.INPUT!r} property to the input's number, or to {keys.CONTROL!r}"


class Arrow(NamedTuple):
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
    def slot(self) -> int | None:
        """Which of its target's inputs it was saved as; None if it was drawn or moved there."""
        number, _, slot = self.element.properties.get(keys.EDGE, "").partition(":")
        index = _natural(slot)
        is_own = number == str(self.target.number) and index is not None
        return index if is_own and (index or 0) < len(self.target.inputs) else None


def _natural(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None


class Connector:
    """Spells inputs. `ports` gives the names of a node's outputs, or None if they are unknown."""

    def __init__(self, present: Container[int | None], ports: Callable[[Node], list[str] | None]):
        self._present = present
        self._ports = ports
        self.dangling: list[str] = []
        self.shortened: list[str] = []

    def inputs(self, node: Node, arrows: list[Arrow]) -> list[str]:
        """The inputs in their saved order and spelling, as far as the edges still agree."""
        slots = [slot for slot, spelling in enumerate(node.inputs) if not spelling.startswith("^")]
        controls: dict[int, Arrow] = {}
        added_controls: list[Arrow] = []
        data: list[Arrow] = []
        for arrow in arrows:
            slot = arrow.slot
            if arrow.element.properties.get(keys.INPUT) != keys.CONTROL:
                data.append(arrow)
            elif slot is not None and node.inputs[slot].startswith("^") and slot not in controls:
                controls[slot] = arrow
            else:
                added_controls.append(arrow)
        spelled = self._data_inputs(node, slots, _by_position(data, len(slots)))
        by_slot = dict(zip(slots, spelled))
        by_slot.update((slot, f"^{arrow.source.name}") for slot, arrow in controls.items())
        inputs = []
        for slot, spelling in enumerate(node.inputs):
            if slot in by_slot:
                inputs.append(by_slot[slot])
            elif node.sources[slot] is None:
                inputs.append(spelling)
        end_of_data = max((i + 1 for i, s in enumerate(inputs) if not s.startswith("^")), default=0)
        inputs[end_of_data:end_of_data] = spelled[len(slots) :]
        return inputs + sorted({f"^{arrow.source.name}" for arrow in added_controls} - {*inputs})

    def _data_inputs(self, node: Node, slots: list[int], arrows: dict[int, Arrow]) -> list[str]:
        spelled: list[str] = []
        gap = None
        for position in sorted({*range(len(slots)), *arrows}):
            if position in arrows:
                spelled.append(self._spell(arrows[position]))
            elif (source := node.sources[slots[position]]) is None or source not in self._present:
                spelled.append(node.inputs[slots[position]])
                self.dangling += [] if source is None else [node.name]
            else:
                gap = position if gap is None else gap
                continue
            if len(spelled) <= position:
                raise node.element.error(
                    f"Input {len(spelled) - 1} of {node.name!r} has no edge, but a later one has. "
                    f"Draw the missing edge, or change the {keys.INPUT!r} property of the others."
                )
        self.shortened += [] if gap is None else [node.name]
        return spelled

    def _spell(self, arrow: Arrow) -> str:
        source, target, slot = arrow.source, arrow.target, arrow.slot
        output = arrow.element.properties.get(keys.OUTPUT)
        if slot is not None and source.number is not None and target.sources[slot] == source.number:
            saved = target.inputs[slot]
            port = saved[len(source.saved_name) :]
            if not saved.startswith("^") and output in (None, keys.output_of(port)):
                return source.name + port
        port = self._port(arrow, output)
        return source.name if port == "0" else f"{source.name}:{port}"

    def _port(self, arrow: Arrow, output: str | None) -> str:
        """The output that a new or moved edge means. One that was moved still names its old one."""
        ports = self._ports(arrow.source)
        index = _natural(output or "")
        if ports is None and arrow.source.function is None:
            return str(index or 0)
        if ports is None and output and index is None:
            return output
        if ports is None:
            raise arrow.error(
                f"comes from an unknown op: set its {keys.OUTPUT!r} property, as in 'output:0'."
            )
        if len(ports) == 1:
            return ports[0]
        if output in ports or (index is not None and index < len(ports)):
            return ports[index] if index is not None else str(output)
        if not ports:
            raise arrow.error(
                f"comes from an op with no outputs. For a control edge, set its {keys.INPUT!r} "
                f"property to {keys.CONTROL!r}."
            )
        raise arrow.error(
            f"does not say which of the {len(ports)} outputs it takes: set its {keys.OUTPUT!r} "
            f"property to a number from 0 to {len(ports) - 1}."
        )


def _by_position(arrows: list[Arrow], count: int) -> dict[int, Arrow]:
    """Data edges by the input that each feeds, of a node that was saved with `count` inputs."""
    placed: dict[int, Arrow] = {}
    loose: list[tuple[Arrow, int | None]] = []
    for arrow in arrows:
        properties = arrow.element.properties
        position = _natural(properties.get(keys.INPUT, ""))
        if position is None and keys.INPUT in properties:
            raise arrow.error(f"has the input {properties[keys.INPUT][:40]!r}: {_SET_INPUT}.")
        if position is None or (keys.EDGE in properties and arrow.slot is None):
            loose.append((arrow, position))
        elif placed.setdefault(position, arrow) is not arrow:
            raise arrow.error(
                f"feeds input {position}, and so does the one from "
                f"{placed[position].source.name!r}. Delete one of them."
            )
    free = {position for position in range(count) if position not in placed}
    for arrow, position in sorted(loose, key=lambda entry: entry[1] not in free):
        if not free:
            raise arrow.error(
                "is new there, but that node has no free input. Delete the edge that it replaces, "
                f"or {_SET_INPUT}."
            )
        if position is None or position not in free:
            if len(free) > 1:
                raise arrow.error(f"could feed any of {len(free)} free inputs: {_SET_INPUT}.")
            position = min(free)
        free.remove(position)
        placed[position] = arrow
    return placed
