"""The role of each operation: a part of the model, or an internal op that trains or saves it."""

from __future__ import annotations

import re
from enum import Enum, auto

from tensorgraph.graph import Graph, Operation, op_types
from tensorgraph.graph.traversal import called_functions, topological_order
from tensorgraph.values import dtypes


class Role(Enum):
    """The role of an operation, or of a name scope."""

    PLACEHOLDER = auto()
    VARIABLE = auto()  # Or a read of one.
    CONSTANT = auto()
    COMPUTATION = auto()
    CONTROL_FLOW = auto()
    INTERNAL = auto()  # Gradients, optimizers, savers, initializers and summaries.
    OUTPUT = auto()  # Only internal ops use it.
    MISSING = auto()
    MIXED = auto()  # Of a scope whose operations share no role.

    __hash__ = object.__hash__  # Enum's own is Python code, and roles are counted for each op.


_VARIABLES = op_types.VARIABLE_OPS | {"TemporaryVariable"}
READS = frozenset({"Identity", "ReadVariableOp"})
_CONTROL_FLOW = op_types.BRANCHES | op_types.LOOPS | op_types.LOOP_PARTS
_CONTROL_FLOW |= {"Switch", "RefSwitch", "ControlTrigger", "For", "NoOp", "Assert"}
_BY_TYPE = {
    **dict.fromkeys(op_types.PLACEHOLDERS | {"_Arg"}, Role.PLACEHOLDER),
    **dict.fromkeys(_VARIABLES, Role.VARIABLE),
    **dict.fromkeys(["Const", "HostConst", "ImmutableConst"], Role.CONSTANT),
    **dict.fromkeys(_CONTROL_FLOW, Role.CONTROL_FLOW),
    "_Retval": Role.OUTPUT,
}
_OPTIMIZER_STEP = re.compile(r"(Resource)?(Sparse)?Apply[A-Z]\w+")
_GRADIENT_SCOPE = re.compile(r"(^|/)(gradients|gradient_tape)(_\d+)?/")
_INTERNAL_TYPE = re.compile(
    rf"{_OPTIMIZER_STEP.pattern}|(Save|Restore)(V2|Slices?)?|MergeV2Checkpoints"
    r"|ShardedFilename|\w*Summary(V2)?|VarIsInitializedOp|IsVariableInitialized"
)
_INTERNAL_SCOPE = re.compile(
    r"(^|/)(gradients|gradient_tape|save|Initializer|report_uninitialized_\w+|GradientDescent"
    r"|Momentum|Adam|Adagrad|Adadelta|RMSProp|RMSprop|Ftrl|SGD)(_\d+)?/"
)
_INTERNAL_FUNCTION = re.compile(r"traced_(save|restore)|__inference_+backward_")
SHAPE_READERS = frozenset({"Shape", "ShapeN", "Size", "Rank"})


def is_internal_function(name: str) -> bool:
    """Whether TensorFlow made a function for saving, restoring or a gradient."""
    return _INTERNAL_FUNCTION.search(name) is not None


def is_training_op(op: Operation) -> bool:
    """Whether this is part of a gradient, or an optimizer's step."""
    return bool(_GRADIENT_SCOPE.search(op.name) or _OPTIMIZER_STEP.fullmatch(op.type))


def is_variable_argument(op: Operation) -> bool:
    """Whether this is an argument through which a function gets a variable or another resource."""
    return op.type == "_Arg" and op.resolved.dtypes == (dtypes.resource,)


class Roles:
    """The roles in one graph or function body.

    `order` is topological. `parameters` are the operations that depend on no graph input.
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
                and op.type not in SHAPE_READERS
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
        """The internal ops, and the inputs and parameters that only they use."""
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
        if op.type in op_types.ASSIGNMENTS and len(op.inputs) == 2 and op.graph.function is None:
            variable, value = (tensor.op for tensor in op.inputs)
            return op.name.startswith(f"{variable.name}/") or value.type == "Placeholder"
        called = called_functions(op) if op.type in op_types.CALL_OPS else []
        return any(is_internal_function(function.name) for function in called)
