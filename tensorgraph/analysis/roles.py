"""What part each operation plays: in the model, or in the machinery that trains and saves it."""

from __future__ import annotations

import re
from enum import Enum, auto

from tensorgraph.graph.graph import Graph
from tensorgraph.graph.op_types import ASSIGNMENTS, CALL_OPS, VARIABLE_OPS
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.traversal import called_functions, topological_order
from tensorgraph.values import dtypes


class Role(Enum):
    """The part that an operation plays, or several together."""

    PLACEHOLDER = auto()
    VARIABLE = auto()  # Or a read of one.
    CONSTANT = auto()
    COMPUTATION = auto()
    CONTROL_FLOW = auto()
    INTERNAL = auto()  # Machinery: gradients, optimizers, savers, initializers and summaries.
    OUTPUT = auto()  # Nothing but machinery uses it.
    MISSING = auto()
    MIXED = auto()  # Of a scope whose operations share no role.


_VARIABLES = VARIABLE_OPS | {"TemporaryVariable"}
READS = frozenset({"Identity", "ReadVariableOp"})
_BY_TYPE = {
    op_type: role
    for role, op_types in {
        Role.PLACEHOLDER: "Placeholder PlaceholderV2 PlaceholderWithDefault _Arg",
        Role.VARIABLE: " ".join(_VARIABLES),
        Role.CONSTANT: "Const HostConst ImmutableConst",
        Role.CONTROL_FLOW: """Switch Merge Enter Exit NextIteration RefSwitch RefMerge RefEnter
            RefExit RefNextIteration LoopCond ControlTrigger If While Case For StatelessIf
            StatelessWhile StatelessCase NoOp Assert""",
        Role.OUTPUT: "_Retval",
    }.items()
    for op_type in op_types.split()
}
_INTERNAL_TYPE = re.compile(
    r"(Resource)?(Sparse)?Apply[A-Z]\w+|(Save|Restore)(V2|Slices?)?|MergeV2Checkpoints"
    r"|ShardedFilename|\w*Summary(V2)?|VarIsInitializedOp|IsVariableInitialized"
)
_INTERNAL_SCOPE = re.compile(
    r"(^|/)(gradients|gradient_tape|save|Initializer|report_uninitialized_\w+|GradientDescent"
    r"|Momentum|Adam|Adagrad|Adadelta|RMSProp|RMSprop|Ftrl|SGD)(_\d+)?/"
)
_INTERNAL_FUNCTION = re.compile(r"traced_(save|restore)|__inference_+backward_")
_SHAPE_READERS = frozenset({"Shape", "ShapeN", "Size", "Rank"})


def is_internal_function(name: str) -> bool:
    """Whether TensorFlow made a function for saving, restoring or a gradient."""
    return _INTERNAL_FUNCTION.search(name) is not None


def is_variable_argument(op: Operation) -> bool:
    """Whether this is an argument through which a function gets a variable or another resource."""
    return op.type == "_Arg" and op.resolved.dtypes == (dtypes.resource,)


class Roles:
    """The roles in one graph or function body.

    `order` is topological. `parameters` are the operations that no input of the graph leads to.
    """

    def __init__(self, graph: Graph) -> None:
        self.order = topological_order(graph)
        self.parameters: set[Operation] = set()
        self.of: dict[Operation, Role] = {}
        for op in self.order:
            role = self.of[op] = self._own_role(op)
            if role in (Role.VARIABLE, Role.CONSTANT) or (
                op.inputs and all(tensor.op in self.parameters for tensor in op.inputs)
            ):
                self.parameters.add(op)
        internal = self._internal()
        for op in self.order:
            if op in internal:
                self.of[op] = Role.INTERNAL
            elif (
                self.of[op] is Role.COMPUTATION
                and graph.function is None
                and op.resolved.dtypes not in ((), (dtypes.resource,))
                and op.type not in _SHAPE_READERS
                and all(user in internal for user in op.users())
            ):
                self.of[op] = Role.OUTPUT

    def _own_role(self, op: Operation) -> Role:
        if is_variable_argument(op):
            return Role.VARIABLE
        if op.type in READS and len(op.inputs) == 1:
            source = self.of.get(op.inputs[0].op)
            if source in (Role.VARIABLE, Role.CONSTANT):
                return source
        return _BY_TYPE.get(op.type, Role.COMPUTATION)

    def _internal(self) -> set[Operation]:
        """The machinery, and what serves only it."""
        internal: set[Operation] = set()
        for op in self.order:
            needs = op.dependencies()
            if self._looks_internal(op) or (
                op.type != "_Retval"
                and any(other in internal for other in needs)
                and all(other in internal or other in self.parameters for other in needs)
            ):
                internal.add(op)
        # A read that nothing uses does not make its variable part of the model.
        idle = {op for op in self.order if self.of[op] is Role.VARIABLE and not op.users()}
        for op in reversed(self.order):
            if op in self.parameters or self.of[op] is Role.PLACEHOLDER:
                users = [user for user in op.users() if user not in idle]
                is_source = op.type in _VARIABLES or not self._needs_variable(op)
                if is_source and users and all(user in internal for user in users):
                    internal.add(op)
                    internal.update(op.users())
        return internal

    def _needs_variable(self, op: Operation) -> bool:
        """True of a loss that is computed from variables alone, and false of their reads."""
        return self.of[op] is Role.COMPUTATION and any(
            self.of.get(tensor.op) is Role.VARIABLE for tensor in op.inputs
        )

    def _looks_internal(self, op: Operation) -> bool:
        if _INTERNAL_TYPE.fullmatch(op.type) or _INTERNAL_SCOPE.search(op.name):
            return True
        if op.type in ASSIGNMENTS and len(op.inputs) == 2 and op.graph.function is None:
            variable, value = (tensor.op for tensor in op.inputs)
            return op.name.startswith(f"{variable.name}/") or value.type == "Placeholder"
        return op.type in CALL_OPS and any(
            is_internal_function(f.name) for f in called_functions(op)
        )
