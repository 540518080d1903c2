"""Using name scopes, where there are any: a layer's scope holds the ops around its main one."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import accumulate, takewhile

from tensorgraph.graph import Operation
from tensorgraph.graph.names import without_calls
from tensorgraph.views.layers.partition import Group, Partition

# The scopes that TensorFlow's own functions open inside a layer's.
_HELPER = re.compile(
    r"(batchnorm|moments|Tensordot|convolution|einsum|Gelu|Repeat|resize|embedding_lookup|l2_normalize"
    r"|clip_by_value|cond|while|TensorArrayUnstack|TensorArrayV2Stack|TensorArrayStack|stateless_dropout"
    r"|depthwise|xw_plus_b|LeakyRelu)(_\d+)?"
)
_MAIN = frozenset(
    {
        "convolution",
        "dense",
        "pooling",
        "embedding",
        "attention",
        "recurrent",
        "resizing",
        "control flow",
        "input",
    }
)


def plain_name(op: Operation) -> str:
    """Without the scopes that inlining gave it."""
    return without_calls(op.name)


def _scope(op: Operation) -> list[str]:
    parts = plain_name(op).split("/")[:-1]
    for index in range(1, len(parts)):
        # Keras 2 has `conv1d/conv1d/Conv2D` and `dropout/dropout/Mul`.
        is_echo = (
            index == len(parts) - 1
            and re.fullmatch(r"conv\dd|separable_conv2d|dropout", parts[index], re.I)
            and parts[index].lower() in parts[index - 1]
        )
        if is_echo or all(map(_HELPER.fullmatch, parts[index:])):
            return parts[:index]
    return parts


def shared_parts(paths: Iterable[list[str]]) -> list[str]:
    """The parts that all these paths start with."""
    return [parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, zip(*paths))]


def enclosing_scopes(scope: str) -> list[str]:
    """From the outermost to the scope itself."""
    return list(accumulate(filter(None, scope.split("/")), "{}/{}".format))


def scope_of(group: Group) -> str:
    """The innermost scope around all its nodes, but for those of TensorFlow's functions."""
    return "/".join(shared_parts(map(_scope, group.nodes)))


def _is_main(group: Group) -> bool:
    return (
        group.family in _MAIN
        or group.kind.endswith("Normalization")
        or group.kind in ("PReLU", "Dropout")
    )


def join_by_scope(partition: Partition) -> None:
    """Join the groups of each scope that has at most one main layer, and then activations."""
    scopes = {group: scope_of(group) for group in partition.groups()}
    mains = Counter(scope for group, scope in scopes.items() if _is_main(group))
    inner = {scope for group, scope in scopes.items() if group.family != "input"}
    around = {outer for scope in inner for outer in enclosing_scopes(scope)[:-1]}
    own = {scope for scope in inner if scope and mains[scope] <= 1 and len(inner) > 1}
    pending = [group for group in scopes if scopes[group] in own and group.family != "input"]
    for group in pending:
        for other in list(group.producers) if partition.is_live(group) else ():
            is_alike = other.family != "input" and scopes[other] == scopes[group]
            if is_alike and _can_join(other, group, is_outer=scopes[group] in around):
                kept = _join(partition, other, group)
                pending += [kept, *kept.consumers]
                break
    for group in partition.groups("convolution", "dense"):
        after = group.sole_consumer
        is_plain = after and after.family == "activation" and after.kind != "PReLU"
        if after and is_plain and not group.activation and scopes[after] == scopes[group]:
            _join(partition, group, after)
    _join_whole_scopes(partition)


def _join_whole_scopes(partition: Partition) -> None:
    """Attention and recurrent layers have scopes within theirs, for masks, time axes and cells."""
    within: defaultdict[str, list[Group]] = defaultdict(list)
    groups = [group for group in partition.groups() if group.family != "input"]
    for group in groups:
        for scope in enclosing_scopes(scope_of(group)):
            within[scope].append(group)
    for _, members in sorted(within.items(), key=lambda item: item[0].count("/")):
        main, *others = [group for group in members if _is_main(group)] or members
        is_model = len(members) == len(groups)
        if main.family not in ("attention", "recurrent") or others or is_model:
            continue
        adds = [group for group in members if group.kind == "Add"]
        is_residual = any(not group.producers.keys() <= set(members) for group in adds)
        nodes = [op for group in members for op in group.nodes]
        if (
            not is_residual
            and all(map(partition.is_live, members))
            and len(partition.hull(nodes)) == len(nodes)
        ):
            partition.merge(main, members)


def _can_join(first: Group, second: Group, *, is_outer: bool) -> bool:
    """Only if that makes no cycle, and hides neither a skip connection nor an inner result."""
    if len(second.producers) > 1:
        return (
            first.sole_consumer is second
            and (not _is_main(first) or second.is_free)
            and not is_outer
        )
    if _is_main(first) and second.family == "reshaping" and second.kind == "Flatten":
        return False
    return not first.results and (not is_outer or first.sole_consumer is second)


def _rank(group: Group) -> tuple[bool, bool, bool, bool]:
    """Which of two groups says more about what they are together."""
    return (
        _is_main(group),
        group.family in ("merge", "normalization"),
        group.family == "activation",
        not group.is_free,
    )


def _join(partition: Partition, first: Group, second: Group) -> Group:
    kept, other = (first, second) if _rank(first) >= _rank(second) else (second, first)
    if kept is first and second.family == "activation" and first.family != "activation":
        kept.activation = second.kind
    elif not _is_main(kept) and other.is_free and kept.family != "merge":
        # Together these are not what either is alone.
        kept.kind, kept.family, kept.config = "Ops", "op", ""
    kept.activation = kept.activation or other.activation
    return partition.merge(kept, [other])
