"""Choosing the blocks to draw open: as many as a page holds, the costliest first."""

from __future__ import annotations

import heapq
from collections.abc import Collection
from itertools import count

from tensorgraph.views.blocks.block import Block

_MOST_IN_A_FRAME = 20  # A page wraps between frames, and never through one.


def open_to_fit(root: Block, shut: Collection[Block], most: int) -> None:
    """Open blocks while `most` boxes suffice. Repeats come first, as they hide the most."""
    boxes, serial = 1, count()
    in_frame: dict[Block, int] = {}
    waiting: list[tuple[bool, float, int, Block, Block | None]] = [(False, 0, -1, root, None)]
    while waiting:
        *_, block, outer = heapq.heappop(waiting)
        more = len(block.members) - 1
        frame = outer or (None if block.kind == "run" else block)
        is_tall = outer is not None and in_frame[outer] + more > _MOST_IN_A_FRAME
        if not block.is_open and (is_tall or boxes + more > most):
            continue
        block.is_open = True
        boxes += more
        if frame:
            in_frame[frame] = in_frame.get(frame, 1) + more
        for member in block.members:
            if member.members and member not in shut and (member.kind != "ops" or member.is_open):
                order = member.kind not in ("repeat", "loop"), -member.flops, next(serial)
                heapq.heappush(waiting, (*order, member, frame))
