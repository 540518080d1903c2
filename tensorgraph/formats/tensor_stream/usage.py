"""An analysis of how a file's nodes are used, which runs before any is translated."""

from __future__ import annotations

from collections import Counter
from typing import TypeAlias

from tensorgraph.formats.plain import Plain
from tensorgraph.formats.plain.checks import resolved, text
from tensorgraph.formats.tensor_stream.nodes import Node, field, partial_shape
from tensorgraph.graph.names import VALID_NAME, valid_name
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DType

# A `case` node's name, and the place of one of its branches among its inputs.
Branch: TypeAlias = tuple[str, int]

ASSIGNMENTS = {"assign": "Assign", "assign_add": "AssignAdd", "assign_sub": "AssignSub"}
# Each optimizer's op, and how many of its inputs are variables that it writes.
OPTIMIZERS = {
    "apply_adadelta": ("ApplyAdadelta", 3),
    "apply_adagrad": ("ApplyAdagrad", 2),
    "apply_adam": ("ApplyAdam", 3),
    "apply_centered_rms_prop": ("ApplyCenteredRMSProp", 4),
    "apply_gradient_descent": ("ApplyGradientDescent", 1),
    "apply_momentum": ("ApplyMomentum", 2),
    "apply_rms_prop": ("ApplyRMSProp", 3),
}


class Usage:
    """Facts about a file's nodes, each keyed by a node's name unless it says otherwise."""

    def __init__(self, nodes: dict[str, Node]) -> None:
        self.nodes = nodes
        self._taken = Counter(name for name in nodes if VALID_NAME.fullmatch(name))
        self.names = {
            name: name if VALID_NAME.fullmatch(name) else self.unique_name(valid_name(name))
            for name in nodes
        }
        """The name of the node's operation."""
        self.variables = {
            name: variable_name(node) for name, node in nodes.items() if node.op == "variable_v2"
        }
        """A variable's key in a checkpoint."""
        self.branches = self._find_branches()
        """The innermost branch that alone uses the node."""
        self.picked: dict[str, int] = {}
        """How many of the node's results `index` nodes pick from."""
        self.initializers: dict[str, str] = {}
        """By checkpoint key, the node whose value is first assigned to the variable."""
        self.slot_dtypes: dict[str, DType] = {}
        """An optimizer's state is saved as float32, but must be of its variable's dtype."""
        for node in nodes.values():
            self._note(node, [nodes[name] for name in node.inputs if name is not None])
        shapes = {key: declared_shape(nodes[name]) for name, key in self.variables.items()}
        self.initialized_shapes = {name: shapes.get(key) for key, name in self.initializers.items()}
        """The shape of the variable that the node initializes."""

    def unique_name(self, name: str) -> str:
        """`name`, or with a number after it, so that no other operation has or will have it."""
        unique = name
        while unique in self._taken:
            unique = f"{name}_{self._taken[name]}"
            self._taken[name] += 1
        self._taken[unique] = 1
        return unique

    def assigned(self, node: Node) -> str | None:
        """The key of the variable that an assignment writes. Older files have it as an input."""
        if len(node.inputs) > 1:
            return self.variables.get(node.inputs[0] or "")
        return node.attr("var_name", text)

    def _note(self, node: Node, inputs: list[Node]) -> None:
        if node.op == "index" and len(inputs) == 2:
            index, source = resolved(inputs[1].attrs.get("value")), inputs[0].name
            if type(index) is int:
                self.picked[source] = max(self.picked.get(source, 0), index + 1)
        elif node.op == "assign" and inputs and (key := self.assigned(node)) is not None:
            self.initializers.setdefault(key, inputs[-1].name)
        elif node.op in OPTIMIZERS:
            for slot in inputs[1 : OPTIMIZERS[node.op][1]]:
                self.slot_dtypes[slot.name] = inputs[0].dtype or dtypes.float32

    def _find_branches(self) -> dict[str, Branch | None]:
        branches: dict[str, Branch | None] = {}
        for node in reversed(self.nodes.values()):
            for place, name in enumerate(node.inputs):
                is_branch = node.op == "case" and place > 0
                branch = (node.name, place) if is_branch else branches.get(node.name)
                if name is not None and branches.setdefault(name, branch) != branch:
                    branches[name] = None
        return branches


def variable_name(node: Node) -> str:
    """The name under which a checkpoint has a variable."""
    older = node.attr("container", lambda value: field(value, "name", text), node.name)
    return node.attr("var_name", text, older)


def declared_shape(node: Node) -> list[int | None] | None:
    """A placeholder's or variable's shape, or None if the file does not give its rank."""
    return node.attr("shape", partial_shape, node.attr("container", _contained_shape))


def _contained_shape(container: Plain) -> list[int | None] | None:
    # These older files say `[]` of a variable whose shape they do not know.
    return field(container, "shape", partial_shape) or None
