"""The tree of name scopes, without the scopes that would only add a frame."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from tensorgraph.analysis.roles import is_variable_argument
from tensorgraph.graph import Function, Graph, Operation

# Deeper scopes are part of an op's caption. XML tools refuse documents that nest much further.
MOST_DEPTH = 40
_OPERANDS = frozenset({"Const", "Identity", "Enter", "ReadVariableOp", "_Arg"})
_MOST_OPERANDS = 4


@dataclass(slots=True, eq=False, repr=False)
class Scope:
    """A name scope, a function's body, or a cluster of members that share one box.

    `path` is what users call it, and `prefix` is what its operations' names start with.
    """

    path: str
    prefix: str
    title: str
    depth: int
    function: Function | None = None
    members: list[Member] = field(default_factory=list)
    size: int = 0  # Operations, at every depth.
    is_open: bool = True
    is_cluster: bool = False
    op: Operation | None = None  # Of a folder that holds only this operation and its constants.

    def children(self) -> list[Scope]:
        """The members that are scopes."""
        return [member for member in self.members if isinstance(member, Scope)]

    def walk(self) -> list[Scope]:
        """This scope and all that are inside it, outer ones first."""
        scopes = [self]
        for scope in scopes:
            scopes += scope.children()
        return scopes

    def operations(self) -> list[Operation]:
        """The operations at every depth."""
        ops: list[Operation] = []
        members = list(self.members)
        for member in members:
            if isinstance(member, Scope):
                members += member.members
            else:
                ops.append(member)
        return ops


Member: TypeAlias = Scope | Operation


def path_of(op: Operation) -> str:
    """What users call an operation in a drawing: its name, after that of its function."""
    function = op.graph.function
    return op.name if function is None else f"{function.name}/{op.name}"


def short_name(member: Member, scope: Scope) -> str:
    """A member's name relative to a scope."""
    if isinstance(member, Scope):
        return member.title
    name = member.name
    if member.type == "_Arg":
        name = name.removeprefix(_as_argument(scope.prefix))
        name = name.removesuffix("_readvariableop_resource")
    elif member.type == "Const" and len(users := member.users()) == 1:
        name = name.removeprefix(f"{users[0].name}/")  # It is drawn right by that op.
    elif member.type == "_Retval":
        name = name.removesuffix("_RetVal")
    if scope.prefix in (name, f"{name}/"):
        return name.rstrip("/").rpartition("/")[2]
    return name.removeprefix(scope.prefix)


def cluster(title: str, members: list[Member], within: Scope) -> Scope:
    """A collapsed scope that holds any members."""
    path = members[0].path if len(members) == 1 and isinstance(members[0], Scope) else ""
    size = sum(map(size_of, members))
    depth = within.depth + 1
    return Scope(path, within.prefix, title, depth, None, members, size, False, is_cluster=True)


def open_scopes(root: Scope) -> list[Scope]:
    """The root and the scopes whose members show in it, outer ones first."""
    scopes = [root]
    for scope in scopes:
        scopes += [child for child in scope.children() if child.is_open]
    return scopes


def operations_of(member: Member) -> Iterable[Operation]:
    """The operations at every depth."""
    return member.operations() if isinstance(member, Scope) else [member]


def size_of(member: Member) -> int:
    """The number of operations."""
    return member.size if isinstance(member, Scope) else 1


def scope_tree(
    ops: Iterable[Operation], function: Function | None, is_wanted: Callable[[Scope], bool]
) -> Scope:
    """The scopes of a graph or a function. One that `is_wanted` is kept even if it adds little."""
    name = function.name if function else ""
    root = Scope(name, "", name, 1 if function else 0, function)
    scopes = {"": root}
    ops = list(ops)
    parents = [_scope_of(_placement_name(op), scopes) for op in ops]
    for op, parent in zip(ops, parents):
        # An op that has a scope's own name, as a variable does, belongs with what is in there.
        scopes.get(f"{op.name}/", parent).members.append(op)
    starts: dict[Member, int] = {op: i for i, op in enumerate(ops)}
    for scope in reversed(scopes.values()):
        members: list[Member] = []
        for member in scope.members:
            if isinstance(member, Operation) or (member.size > 1 and is_wanted(member)):
                members.append(member)
            elif member.size == 1 or _is_op_with_operands(member):
                members += member.members
            elif len(member.members) == 1 and isinstance(only := member.members[0], Scope):
                only.title = f"{member.title}/{only.title}"
                members.append(only)
            else:
                members.append(member)
        scope.members = sorted(members, key=starts.__getitem__)
        scope.size = sum(map(size_of, members))
        starts[scope] = starts[scope.members[0]] if members else 0
    return root


def _placement_name(op: Operation) -> str:
    """A variable that is an argument has no scope of its own, and goes to its first user's."""
    if is_variable_argument(op) and "/" not in op.name:
        users = op.users()
        readers = [user for user in users if op.name.startswith(_as_argument(user.name))]
        return (*readers, *users, op)[0].name
    return op.name


def _as_argument(name: str) -> str:
    """How TensorFlow spells a name within that of a function's argument."""
    return name.lower().replace("/", "_")


def _scope_of(name: str, scopes: dict[str, Scope]) -> Scope:
    scope = scopes.get(name[: name.rfind("/") + 1])
    if scope is None:
        scope = root = scopes[""]
        for part in name.split("/", MOST_DEPTH)[:-1]:
            prefix = f"{scope.prefix}{part}/"
            if prefix not in scopes:
                path = f"{root.path}/{prefix[:-1]}" if root.function else prefix[:-1]
                scopes[prefix] = Scope(path, prefix, part, scope.depth + 1)
                scope.members.append(scopes[prefix])
            scope = scopes[prefix]
    return scope


def _is_op_with_operands(scope: Scope) -> bool:
    """Such as `concat` and `concat/axis`."""
    others = [m for m in scope.members if isinstance(m, Scope) or f"{m.name}/" != scope.prefix]
    are_operands = all(isinstance(m, Operation) and m.type in _OPERANDS for m in others)
    return are_operands and len(others) == len(scope.members) - 1 <= _MOST_OPERANDS


def whole_tree(graph: Graph, functions: Iterable[Function]) -> Scope:
    """Every operation of the graph and of these functions, with every scope open."""
    return graph_tree(list(graph), {f: drawn_operations(f) for f in functions}, lambda scope: False)


def drawn_operations(function: Function) -> list[Operation]:
    """A function's operations, with its arguments and results."""
    sink = function.exits[-1]
    return [op for op in function.graph if op is not sink]


def graph_tree(
    ops: list[Operation],
    bodies: Mapping[Function, list[Operation]],
    is_wanted: Callable[[Scope], bool],
) -> Scope:
    root = scope_tree(ops, None, is_wanted)
    for function, body in bodies.items():
        root.members.append(scope_tree(body, function, is_wanted))
        root.size += len(body)
    return root
