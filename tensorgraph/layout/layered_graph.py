"""The proper layered graph on which the phases of Sugiyama's method work.

There is one for each connected component of a group. Its first and last layers are the group's
borders, where edges enter and leave. Channel `c` is the strip between layers `c` and `c + 1`: edges
run horizontally only there, and so never through a box.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from tensorgraph.layout.scene import Item, Point

Border: TypeAlias = Literal["top", "bottom"]

# A group's ports have an `order` below the first, but those of edges in the margin have the second.
MAX_PORT_ORDER, MARGIN_ORDER = 0.98, 0.99


@dataclass(slots=True, eq=False, repr=False)
class Vertex:
    """A node in a layer: a box, a group, or (with no item) a dummy node of a long edge."""

    item: Item | None = None
    rank: int = 0
    position: int = 0
    is_mirrored: bool = False  # Of a group whose ports are reversed, but not yet its contents.
    inputs: list[Port] = field(default_factory=list)
    outputs: list[Port] = field(default_factory=list)
    ups: list[Link] = field(default_factory=list)
    downs: list[Link] = field(default_factory=list)
    x: float = 0.0  # The centre. `left` and `right` extend from there, labels included.
    left: float = 0.0
    right: float = 0.0
    height: float = 0.0


@dataclass(slots=True, eq=False, repr=False)
class Port:
    """Where an edge attaches to a vertex. A group's port has an `inner` one in a border layer."""

    vertex: Vertex
    label: str = ""
    inner: Port | None = None
    order: float = 0.5  # Between 0 and 1, from left to right. A box's ports have no fixed order.
    offset: float = 0.0

    @property
    def x(self) -> float:
        """The coordinate within the layered graph."""
        return self.vertex.x + self.offset


class Link(NamedTuple):
    """An edge of the proper layered graph, between ports in adjacent layers."""

    upper: Port
    lower: Port
    weight: float


@dataclass(slots=True, eq=False, repr=False)
class Junction:
    """A bundle's ports on both sides of a channel, and the y of the segment that joins them."""

    uppers: list[Port] = field(default_factory=list)
    lowers: list[Port] = field(default_factory=list)
    y: float = 0.0
    doglegs: dict[float, Point] = field(default_factory=dict)  # By the x of an upper port.


@dataclass(slots=True, eq=False, repr=False)
class Bundle:
    """Edges of one group that are routed as one hyperedge, with a dummy node in each layer."""

    weight: float
    graph: LayeredGraph = field(init=False)
    has_skip: bool = False
    # For each source and target, whether it is a back edge.
    pairs: dict[tuple[Port, Port], bool] = field(default_factory=dict)
    # Where it crosses the group's border: the outer port and the inner one.
    borders: dict[Border, tuple[Port, Port]] = field(default_factory=dict)
    first: int = 0  # The channels that it spans.
    last: int = 0
    dummies: list[Port] = field(default_factory=list)
    junctions: dict[int, Junction] = field(default_factory=lambda: defaultdict(Junction))
    jogs: list[int] = field(default_factory=list)  # The channels in which its dummies change x.


class LayeredGraph:
    """One connected component of a group, and its bounding box."""

    def __init__(self) -> None:
        self.vertices: list[Vertex] = []
        self.bundles: list[Bundle] = []
        self.in_margin: list[Bundle] = []  # Those that are routed to the right of the layers.
        self.layers: list[list[Vertex]] = []
        self.x = self.y = self.width = self.height = 0.0
