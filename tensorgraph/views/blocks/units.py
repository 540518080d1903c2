"""The smallest boxes of the layer view, in an order that keeps each branch together."""

from __future__ import annotations

from collections import Counter, defaultdict

from tensorgraph.graph.traversal import reachable
from tensorgraph.views.blocks.block import Block, Network, is_padding
from tensorgraph.views.layers.layer import Layer

_FOLLOWERS = ("normalization", "activation", "dropout")
_NO_HOSTS = ("input", "op", "reshaping", "control flow")
_MANY = 40  # Among more layers, a change of shape has no box of its own.
_FEWEST_OPS = 4  # For a box of ops.
_HUB_USERS = 4


def units(network: Network, parent: Layer | None) -> list[Block]:
    """The layers directly in a loop, or in none. A loop's members are left to the caller."""
    blocks = []
    for layer in network.children[parent]:
        inside = reachable([layer], lambda outer: network.children.get(outer, []))
        blocks.append(Block("loop" if len(inside) > 1 else "unit", list(inside), name=layer.name))
    blocks = _with_followers(blocks, network.sources(blocks))
    blocks = _with_ops_joined(blocks, network.sources(blocks))
    return _depth_first(blocks, network.sources(blocks))


def _with_followers(blocks: list[Block], sources: list[list[int]]) -> list[Block]:
    users = Counter(source for given in sources for source in given)
    followers = (*_FOLLOWERS, "reshaping") if len(blocks) > _MANY else _FOLLOWERS
    sole = {given[0] for given in sources if len(given) == 1 and users[given[0]] == 1}
    # The last block of a stage must look like the others, whose sums have several users.
    merges = {
        i: (b.main.kind, str(b.main.shape))
        for i, b in enumerate(blocks)
        if b.main.family == "merge"
    }
    bare = {merges[i] for i in merges if i not in sole}
    sole -= {i for i in merges if merges[i] in bare}
    hosts: dict[int, Block] = {}
    for i, (block, given) in enumerate(zip(blocks, sources)):
        host = hosts.get(given[0]) if len(given) == 1 and given[0] in sole else None
        if host and host.kind == block.kind == "unit" and _follows(host, block.main, followers):
            host.layers += block.layers
            host.name, block = host.main.name, host
        hosts[i] = block
    return list(dict.fromkeys(hosts.values()))


def _follows(host: Block, layer: Layer, followers: tuple[str, ...]) -> bool:
    if host.layers[-1].is_output or is_padding(layer):
        return False
    if is_padding(host.main):
        return layer.family in ("convolution", "pooling")
    if host.main.family in _NO_HOSTS:
        return False
    return layer.family in followers and all(e.kind != layer.kind for e in host.layers)


def _is_glue(block: Block) -> bool:
    """Whether a block would be nothing to remark on in the middle of plain ops."""
    main = block.main
    is_plain = main.family in ("op", "reshaping", "merge", "control flow")
    has_weights = any(layer.weights for layer in block.layers[1:])
    return block.kind == "unit" and (is_plain or main.kind == "Rescaling") and not has_weights


def _with_ops_joined(blocks: list[Block], sources: list[list[int]]) -> list[Block]:
    """Ops join only if as many layers lie before each, so that no path leaves and comes back."""
    is_glue = list(map(_is_glue, blocks))
    depths: dict[int, int] = defaultdict(int)
    neighbours: dict[int, list[int]] = defaultdict(list)
    for i, given in enumerate(sources):
        inside = [source for source in given if 0 <= source < i]
        depths[i] = max((depths[source] + (not is_glue[source]) for source in inside), default=0)
        for source in inside:
            if is_glue[i] and is_glue[source] and depths[source] == depths[i]:
                neighbours[i].append(source)
                neighbours[source].append(i)
    # A lone op with one user goes with that.
    users = Counter(source for given in sources for source in given)
    for i, given in enumerate(sources):
        for source in (s for s in given if s >= 0 and is_glue[i] and is_glue[s]):
            if users[source] == 1 and not neighbours[source]:
                neighbours[source].append(i)
                neighbours[i].append(source)
    joined: dict[int, Block] = {}
    for i in range(len(blocks)):
        if i not in joined:
            places = sorted(reachable([i], neighbours.__getitem__))
            members = [blocks[place] for place in places]
            if len(members) >= _FEWEST_OPS and any(m.main.family == "op" for m in members):
                layers = [layer for member in members for layer in member.layers]
                members = [Block("ops", layers, members)] * len(members)
            joined.update(zip(places, members))
    return list(dict.fromkeys(joined[i] for i in range(len(blocks))))


def _depth_first(blocks: list[Block], sources: list[list[int]]) -> list[Block]:
    """In postorder. What many use, such as a mask or an encoder, comes before all of its users."""
    users = Counter(source for given in sources for source in given)
    attending = (i for i, block in enumerate(blocks) if block.main.family == "attention")
    attended = Counter(source for i in attending for source in sources[i])
    starts = [i for i in range(len(blocks)) if users[i] >= _HUB_USERS or attended[i] > 1]
    depths: dict[int, int] = defaultdict(int)
    for i, given in enumerate(sources):
        depths[i] = max((depths[source] + 1 for source in given), default=0)
    starts.sort(key=depths.__getitem__)
    starts += [i for i in range(len(blocks)) if not users[i]]
    order: dict[int, None] = {}
    started: set[int] = set()
    stack = [*starts, *range(len(blocks))][::-1]
    while stack:
        if (i := stack[-1]) in started:
            order[stack.pop()] = None
        else:
            started.add(i)
            stack += [s for s in reversed(sources[i]) if s >= 0 and s not in started]
    return [blocks[i] for i in order]
