"""The layered graph on which the steps of the layout work.

A sheet is a connected part of one group. Its first and last layers are the group's borders, where
edges come in and go out. Channel `c` is the strip between layers `c` and `c + 1`: lines run
sideways only there, and so never through a box.
"""

from __future__ import annotations

from typing import NamedTuple

from tensorgraph.layout.scene import Item, Point

# The `order` of a group's pins: below the first, or else the second, for a line in the margin.
LANES_END, BYPASS_ORDER = 0.98, 0.99


class Vertex:
    """A place in a layer: for a box, for a group, or (with no item) for a line that passes."""

    __slots__ = (
        "downs",
        "height",
        "inputs",
        "is_mirrored",
        "item",
        "left",
        "outputs",
        "position",
        "rank",
        "right",
        "ups",
        "x",
    )

    def __init__(self, item: Item | None = None, rank: int = 0) -> None:
        self.item = item
        self.rank = rank
        self.position = 0
        self.is_mirrored = False  # Of a group whose pins are reversed, but not yet its inside.
        self.inputs: list[Pin] = []
        self.outputs: list[Pin] = []
        self.ups: list[Link] = []
        self.downs: list[Link] = []
        # `x` is the item's centre; `left` and `right` reach from there, labels included.
        self.x = self.left = self.right = self.height = 0.0


class Pin:
    """Where a line meets a vertex. A group's pin has an `inner` twin on the group's own sheet."""

    __slots__ = ("inner", "label", "offset", "order", "vertex")

    def __init__(self, vertex: Vertex, label: str = "", inner: Pin | None = None) -> None:
        self.vertex = vertex
        self.label = label
        self.inner = inner
        self.order = 0.5  # Between 0 and 1, from left to right. A box's pins go wherever suits.
        self.offset = 0.0

    @property
    def x(self) -> float:
        """The place on the sheet."""
        return self.vertex.x + self.offset


class Link(NamedTuple):
    """Two pins in adjacent layers that should be near each other."""

    upper: Pin
    lower: Pin
    weight: float


class Junction:
    """The pins of one wire on both sides of a channel, and the height of the bar joining them."""

    __slots__ = ("lowers", "sidesteps", "uppers", "y")

    def __init__(self) -> None:
        self.uppers: list[Pin] = []
        self.lowers: list[Pin] = []
        self.y = 0.0
        self.sidesteps: dict[float, Point] = {}  # By an upper pin's x: where its line goes first.


class Wire:
    """The edges that share a trunk, within one group. Its lane has a pin in each layer passed."""

    __slots__ = (
        "first",
        "inlet",
        "jogs",
        "junctions",
        "lane",
        "last",
        "outlet",
        "pairs",
        "sheet",
        "weight",
    )

    sheet: Sheet

    def __init__(self, weight: float) -> None:
        self.weight = weight
        self.pairs: dict[tuple[Pin, Pin], bool] = {}  # Source and target, and whether it loops.
        self.inlet: Pin | None = None  # On the group's outside, as is the outlet.
        self.outlet: Pin | None = None
        self.first = self.last = 0  # Channels.
        self.lane: list[Pin] = []
        self.junctions: dict[int, Junction] = {}
        self.jogs: list[int] = []  # The channels in which the lane moves sideways.


class Sheet:
    """Vertices and wires that are laid out together, and the rectangle that they take."""

    __slots__ = ("bypasses", "height", "layers", "vertices", "width", "wires", "x", "y")

    def __init__(self) -> None:
        self.vertices: list[Vertex] = []
        self.wires: list[Wire] = []
        self.bypasses: list[Wire] = []  # Wires whose lanes run in the margin, outside the layers.
        self.layers: list[list[Vertex]] = []
        self.x = self.y = self.width = self.height = 0.0
