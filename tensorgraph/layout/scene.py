"""What a drawing consists of: boxes, groups and edges. Nothing here knows about graphs of ops.

Coordinates are absolute at every depth, name a top left corner, and grow to the right and down.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

Point: TypeAlias = tuple[float, float]
Direction: TypeAlias = Literal["down", "right", "auto"]

# Edge weights: for the main data flow, for a parameter, and for a control dependency.
MAIN_WEIGHT = 3.0
SIDE_WEIGHT = 1.0
CONTROL_WEIGHT = 0.25


class Look(NamedTuple):
    """The style of a box. Shapes go by yEd's names."""

    shape: str
    fill: str
    border: str
    border_width: int = 1


class Item:
    """A box or a group, which stands for its `subjects`. A viewer shows `properties` on request."""

    __slots__ = ("height", "look", "parent", "properties", "subjects", "title", "width", "x", "y")

    def __init__(self, parent: Group | None, title: str, look: Look) -> None:
        self.parent = parent
        self.title = title
        self.look = look
        self.properties: dict[str, str] = {}
        self.subjects: Sequence[object] = ()
        self.x = self.y = self.width = self.height = 0.0
        if parent is not None:
            parent.children.append(self)

    def tooltip(self) -> str:
        """The properties that have a value, one to a line."""
        return "\n".join(f"{key}: {value}" for key, value in self.properties.items() if value)


class Box(Item):
    """An item with a title and, below it, a caption.

    One with `contents` is a closed folder. They are a scene of their own, with its own origin.
    """

    __slots__ = ("caption", "contents", "least_width")

    def __init__(self, parent: Group, title: str, caption: str, look: Look) -> None:
        super().__init__(parent, title, look)
        self.caption = caption
        self.contents: Scene | None = None
        self.least_width = 0.0  # For its text, so that like boxes line up.


class Group(Item):
    """An item that holds others. Its title is in the top corner that no edge passes through."""

    __slots__ = ("children", "depth", "title_on_left")

    def __init__(self, parent: Group | None, title: str, look: Look) -> None:
        super().__init__(parent, title, look)
        self.children: list[Item] = []
        self.depth: int = 0 if parent is None else parent.depth + 1
        self.title_on_left = True

    def walk(self) -> Iterator[tuple[Item, bool]]:
        """All that is inside, depth first. A group comes twice: with True, and later with False."""
        stack = [(child, True) for child in reversed(self.children)]
        while stack:
            item, entering = stack.pop()
            yield item, entering
            if entering and isinstance(item, Group):
                stack.append((item, False))
                stack.extend((child, True) for child in reversed(item.children))


@dataclass(slots=True, eq=False)
class Edge:
    """An arrow from one box to another, in horizontal and vertical segments.

    Edges with the same `source` and `output` form a bundle, with one `label`. A fan-in edge is
    bundled by its target instead. `port` is a short text at the arrowhead. The layout keeps the
    heaviest edges straight, reverses back edges to break cycles, and sets `points` and the top
    left corners of its texts.
    """

    source: Box
    target: Box
    control: bool = False
    output: int = 0
    label: str = ""
    port: str = ""
    is_back_edge: bool = False
    is_fan_in: bool = False
    is_skip: bool = False  # It goes around the main line, which stays straight.
    weight: float = MAIN_WEIGHT
    color: str = "#000000"
    properties: dict[str, str] = field(default_factory=dict)
    points: list[Point] = field(default_factory=list)
    members: Sequence[Edge] = ()
    """If an end is a folder: the edges that this one stands for, between the boxes inside."""
    label_at: Point = (0.0, 0.0)
    port_at: Point = (0.0, 0.0)

    @property
    def bundle_key(self) -> Hashable:
        """Equal for the edges of one bundle."""
        if self.is_fan_in:
            return self.target, self.control
        return self.source, self.control, self.output


class Scene:
    """A whole drawing. The root and the legend are groups without a parent.

    One that `wraps` is cut into columns, or rows, if it is longer than a page. The layout replaces
    the direction "auto" by the one that suits a page better.
    """

    def __init__(self, root: Group) -> None:
        self.root = root
        self.edges: list[Edge] = []
        self.legend: Group | None = None
        self.direction: Direction = "down"
        self.wraps = False
        self.width = self.height = 0.0

    def levels(self) -> list[Scene]:
        """This scene and the contents of its folders at every depth, outer ones first."""
        scenes = [self]
        for scene in scenes:
            boxes = (item for item, _ in scene.root.walk() if isinstance(item, Box))
            scenes += [box.contents for box in boxes if box.contents]
        return scenes
