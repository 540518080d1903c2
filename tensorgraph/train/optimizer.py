"""What all optimizers share: from a loss to gradients, and from gradients to one train op."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias

from tensorgraph.autodiff import gradients
from tensorgraph.builder import build, build_all, build_op, convert_to_tensor
from tensorgraph.builder.collections import GraphKeys
from tensorgraph.builder.scopes import (
    control_dependencies,
    device,
    get_default_graph,
    name_scope,
    op_scope,
)
from tensorgraph.errors import DTypeError, GraphError, listed
from tensorgraph.graph import Operation, Tensor, TensorInput, TensorLike
from tensorgraph.graph.context import current
from tensorgraph.ops.arrays import fill, shape, size
from tensorgraph.ops.basics import group
from tensorgraph.ops.math import cast
from tensorgraph.ops.rules.gradients import Gradient, IndexedSlices
from tensorgraph.registry.catalog import get_schema
from tensorgraph.values import dtypes
from tensorgraph.values.nest import Nest, flatten
from tensorgraph.variables.variable import Variable, at_top_level
from tensorgraph.variables.variable_scope import get_variable_scope

Hyperparameter: TypeAlias = "TensorInput | Callable[[], TensorInput]"


class Optimizer:
    """The base of the optimizers. Each hyperparameter is a number, a tensor or a function."""

    # Accepted for ported programs. No update starts before every gradient is computed.
    GATE_NONE, GATE_OP, GATE_GRAPH = range(3)

    def __init__(self, use_locking: bool, name: str) -> None:
        self._use_locking = use_locking
        self._name = name
        self._slots: dict[str, dict[Variable, Variable]] = {}
        self._variables: list[Variable] = []

    def get_name(self) -> str:
        """The name that the train op and the slots get by default."""
        return self._name

    def get_slot_names(self) -> list[str]:
        """The kinds of state that the optimizer keeps for each variable."""
        return sorted(self._slots)

    def get_slot(self, var: Variable, name: str) -> Variable | None:
        """The state of one kind for one variable, if there is any."""
        return self._slots.get(name, {}).get(var)

    def variables(self) -> list[Variable]:
        """All variables that the optimizer has made, sorted by name."""
        return sorted(
            (v for v in self._variables if v.op in v.graph), key=lambda variable: variable.name
        )

    def minimize(
        self,
        loss: Tensor,
        global_step: Variable | None = None,
        var_list: Iterable[Nest] | None = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: object = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Tensor | None = None,
    ) -> Operation:
        """The train op: `compute_gradients`, then `apply_gradients`."""
        with _as_loss(loss).graph.transaction():
            pairs = self.compute_gradients(loss, var_list, grad_loss=grad_loss)
            return self.apply_gradients(pairs, global_step, name)

    def compute_gradients(
        self,
        loss: Tensor,
        var_list: Iterable[Nest] | None = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: object = None,
        colocate_gradients_with_ops: bool = False,
        grad_loss: Tensor | None = None,
    ) -> list[tuple[Gradient, Variable]]:
        """Each variable, by default the trainable ones, after its gradient or None."""
        loss = _as_loss(loss)
        if var_list is None:
            var_list = loss.graph.functions.graph.get_collection(GraphKeys.TRAINABLE_VARIABLES)
        is_one = isinstance(var_list, TensorLike | dict) or not isinstance(var_list, Iterable)
        given = var_list if is_one else list(var_list)
        variables = list(map(_as_variable, flatten(given)))
        if not variables:
            raise GraphError(
                "There are no variables to train. Make some with `tg.Variable`, or for a loaded "
                "graph, give its VarHandleOp nodes as `var_list`."
            )
        return list(zip(gradients(loss, variables, grad_loss), variables))

    def apply_gradients(
        self,
        grads_and_vars: Iterable[tuple[TensorInput | None, Variable | Tensor | Operation]],
        global_step: Variable | None = None,
        name: str | None = None,
    ) -> Operation:
        """An operation that updates the variables once, and then adds one to `global_step`.

        It is named `name`, or else as the optimizer is, such as `Adam`.
        """
        every = list(map(_as_pair, grads_and_vars))
        pairs = [(gradient, variable) for gradient, variable in every if gradient is not None]
        if not pairs:
            raise GraphError(
                f"No variable has a gradient: {listed(variable.name for _, variable in every)}. "
                "The loss must depend on them through differentiable ops, and not only through "
                "ones such as `argmax`, `round` or a cast to integers."
            )
        variables = [variable for _, variable in pairs]
        outer = current.get().prefix
        with op_scope(name, self._name, variables) as scope:
            steps = [(_as_gradient(gradient, variable), variable) for gradient, variable in pairs]
            with name_scope(outer):
                self._prepare(variables)
            # No update may run before a read that the loss or another gradient makes.
            ready = group([g for g, _ in steps], _free_reads(variables), name="gradients_ready")
            updates = []
            for step, variable in steps:
                label = f"update_{variable.op.name}"
                with name_scope(label), device(variable.device), control_dependencies([ready]):
                    updates.append(_constrained(variable, self._update(variable, step)))
            with control_dependencies(updates):
                updates += self._finish(variables)
                if global_step is not None:
                    updates.append(_as_variable(global_step).assign_add(1, read_value=False))
            train_op = group(updates, name=scope)
        train_op.graph.add_to_collection(GraphKeys.TRAIN_OP, train_op)
        return train_op

    def _prepare(self, variables: Sequence[Variable]) -> None:
        """Make the state that is not kept for each variable."""

    def _update(self, variable: Variable, gradient: Tensor | IndexedSlices) -> Operation:
        raise GraphError(
            f"{type(self).__name__} has no rule for a step. Use one of the optimizers in "
            "`tg.train`, or override `apply_gradients`."
        )

    def _finish(self, variables: Sequence[Variable]) -> list[Operation]:
        """What follows all updates."""
        return []

    def _state(self, name: str, initial_value: Hyperparameter, like: Variable) -> Variable:
        with at_top_level(like.graph), device(None), device(like.device):
            validate_shape = like.shape.is_fully_defined()
            made = Variable(initial_value, False, None, validate_shape, name=name)
        self._variables.append(made)
        return made

    def _slot(self, variable: Variable, kind: str, start: float = 0.0) -> Tensor:
        """The handle of a variable's state of one kind, which is made on first use."""

        def initial_value() -> Tensor:
            is_static = variable.shape.is_fully_defined()
            dims = variable.shape.as_list() if is_static else shape(variable.initialized_value())
            return fill(dims, convert_to_tensor(start, variable.dtype))

        slots = self._slots.setdefault(kind, {})
        if variable not in slots or slots[variable].op not in variable.graph:
            name = f"{get_variable_scope().name}/{variable.op.name}/{self._name}".lstrip("/")
            with name_scope(None):
                slots[variable] = self._state(name, initial_value, variable)
        return slots[variable].handle

    def _apply(
        self,
        kernel: str,
        variable: Variable,
        gradient: Tensor | IndexedSlices,
        inputs: Mapping[str, Hyperparameter],
        use_nesterov: bool | None = None,
    ) -> Operation:
        """Build `ResourceApply{kernel}` or its sparse variant, from inputs by name."""
        given = {key: hyperparameter(value, variable) for key, value in inputs.items()}
        op_type = f"ResourceApply{kernel}"
        if isinstance(gradient, IndexedSlices):
            # The kernels would update a repeated row once for each time that it occurs.
            rows, positions = build_all("Unique", gradient.indices)
            gradient = build("UnsortedSegmentSum", gradient.values, positions, size(rows))
            op_type, given["indices"] = f"ResourceSparseApply{kernel}", rows
        given.update(var=variable.handle, grad=gradient, delta=gradient)
        ordered = [given[arg.name] for arg in get_schema(op_type).inputs]
        return build_op(op_type, *ordered, use_locking=self._use_locking, use_nesterov=use_nesterov)


def hyperparameter(value: Hyperparameter, variable: Variable) -> Tensor:
    """A number, tensor or function's result in the variable's dtype. A handle stays as it is."""
    tensor = convert_to_tensor(value() if callable(value) else value, None, None, variable.dtype)
    return tensor if tensor.dtype is dtypes.resource else cast(tensor, variable.dtype)


def _as_loss(loss: object) -> Tensor:
    if not isinstance(loss, Tensor | Variable) or not (
        loss.dtype.is_floating or loss.dtype.is_complex
    ):
        raise DTypeError(f"The loss must be a tensor of floats, but is {loss!r}.")
    return loss.as_tensor()


def _as_variable(variable: object) -> Variable:
    if isinstance(variable, Tensor | Operation):
        return Variable.from_handle(variable)
    if not isinstance(variable, Variable):
        raise DTypeError(f"Expected a variable, but got {variable!r}.")
    return variable


def _as_pair(pair: object) -> tuple[TensorInput | None, Variable]:
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        raise DTypeError(f"Expected pairs, as from `zip(gradients, variables)`, but got {pair!r}.")
    return pair[0], _as_variable(pair[1])


def _as_gradient(gradient: object, variable: Variable) -> Tensor | IndexedSlices:
    if isinstance(gradient, IndexedSlices):
        return gradient
    return convert_to_tensor(gradient, variable.dtype)


def _free_reads(variables: Sequence[Variable]) -> list[Operation]:
    """The reads that can run in any step, since they have no control inputs."""
    return [
        op
        for variable in variables
        for op in variable.handle.consumers()
        if op.type == "ReadVariableOp" and not op.control_inputs and op.graph is get_default_graph()
    ]


def _constrained(variable: Variable, update: Operation) -> Operation:
    if variable.constraint is None:
        return update
    with control_dependencies([update]):
        value = variable.constraint(variable.read_value())
    constrained: Operation = variable.assign(value, read_value=False)
    return constrained
