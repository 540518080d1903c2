"""What all optimizers share: from a loss to gradients, and from gradients to one train op."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TypeAlias

from tensorgraph.autodiff import gradients
from tensorgraph.builder import build, build_all, build_op, convert_to_tensor
from tensorgraph.builder.collections import GraphKeys
from tensorgraph.builder.scopes import (
    as_operation,
    control_dependencies,
    device,
    get_default_graph,
    name_scope,
    op_scope,
)
from tensorgraph.errors import DTypeError, GraphError, listed
from tensorgraph.graph import Graph, Operation, Tensor, TensorInput, TensorLike
from tensorgraph.graph.context import current
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.variables import ANONYMOUS
from tensorgraph.ops.arrays import shape, size
from tensorgraph.ops.basics import group
from tensorgraph.ops.math import cast
from tensorgraph.ops.rules.gradients import Gradient, IndexedSlices
from tensorgraph.registry.catalog import get_schema
from tensorgraph.train.slots import filled_like, slot_variable, state_variable
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DTypeLike
from tensorgraph.values.nest import Nest, flatten
from tensorgraph.values.tensor_shape import ShapeLike
from tensorgraph.variables.variable import Variable

Hyperparameter: TypeAlias = "TensorInput | Callable[[], TensorInput]"
Loss: TypeAlias = Tensor | Callable[[], Tensor]


class Optimizer:
    """The base of the optimizers. Each hyperparameter is a number, a tensor or a function.

    As in TF1, a subclass defines `_apply_dense(grad, var)`, and if it needs them `_apply_sparse`,
    `_create_slots`, `_prepare` and `_finish`.
    """

    # Accepted for ported programs. No update starts before every gradient is computed.
    GATE_NONE, GATE_OP, GATE_GRAPH = range(3)

    def __init__(self, use_locking: bool, name: str) -> None:
        self._use_locking = use_locking
        self._name = name
        self._slots: dict[str, dict[Variable, Variable]] = {}
        self._variables: list[Variable] = []
        self._non_slots: dict[tuple[str, Graph], Variable] = {}

    def __setstate__(self, state: dict[str, Nest]) -> None:
        # A pickle of the first release has only Adam's, by graph.
        powers = state.pop("_powers", {}).items()
        self._non_slots = {(name, graph): v for graph, each in powers for name, v in each.items()}
        vars(self).update(state)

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
        loss: Loss,
        global_step: Variable | None = None,
        var_list: Iterable[Nest] | None = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: object = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Tensor | None = None,
    ) -> Operation:
        """The train op: `compute_gradients`, then `apply_gradients`."""
        loss = loss() if callable(loss) else loss
        with _as_loss(loss).graph.transaction():
            pairs = self.compute_gradients(loss, var_list, grad_loss=grad_loss)
            return self.apply_gradients(pairs, global_step, name)

    def compute_gradients(
        self,
        loss: Loss,
        var_list: Iterable[Nest] | None = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: object = None,
        colocate_gradients_with_ops: bool = False,
        grad_loss: Tensor | None = None,
    ) -> list[tuple[Gradient, Variable]]:
        """Each variable, by default the trainable ones, after its gradient or None."""
        loss = _as_loss(loss() if callable(loss) else loss).as_tensor()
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
        with collector_paused(), op_scope(name, self._name, variables) as scope:
            steps = [(_as_gradient(gradient, variable), variable) for gradient, variable in pairs]
            with name_scope(outer):
                self._create_slots(variables)
            self._prepare()
            # No update may run before a read that the loss or another gradient makes.
            ready = group([g for g, _ in steps], _free_reads(variables), name="gradients_ready")
            updates = []
            for step, variable in steps:
                label = f"update_{variable.op.name}"
                with name_scope(label), device(variable.device), control_dependencies([ready]):
                    updates.append(_constrained(variable, self._step(variable, step)))
            if global_step is None:
                train_op = as_operation(self._finish(updates, scope))
            else:
                done = self._finish(updates, "update")
                with control_dependencies([done]):
                    counted = _as_variable(global_step).assign_add(1, read_value=False)
                train_op = group(done, counted, name=scope)
        train_op.graph.add_to_collection(GraphKeys.TRAIN_OP, train_op)
        return train_op

    def _slot_starts(self) -> Mapping[str, float]:
        """The kinds of slot that each variable gets, and what they start from."""
        return {}

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        for variable in var_list:
            for kind, start in self._slot_starts().items():
                self._filled_slot(variable, kind, self._name, start)

    def _prepare(self) -> None:
        """Build what all updates share."""

    def _finish(self, update_ops: list[Operation], name_scope: str) -> Operation:
        """One op for the updates and all that follows them."""
        return group(update_ops, name=name_scope)

    def _step(self, variable: Variable, gradient: Tensor | IndexedSlices) -> Operation:
        """The update by the first of TF1's methods that the class defines, or else by `_update`."""
        if not isinstance(gradient, IndexedSlices):
            return self._apply_dense(gradient, variable)
        if self._overrides("_apply_sparse") or self._overrides("_resource_apply_sparse"):
            return self._apply_sparse(_without_repeats(gradient), variable)
        return self._update(variable, gradient)

    def _overrides(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Optimizer, method)

    def _apply_dense(self, grad: Tensor, var: Variable) -> Operation:
        return self._resource_apply_dense(grad, var)

    def _resource_apply_dense(self, grad: Tensor, var: Variable) -> Operation:
        return self._update(var, grad)

    def _apply_sparse(self, grad: IndexedSlices, var: Variable) -> Operation:
        return self._resource_apply_sparse(grad.values, var, grad.indices)

    def _resource_apply_sparse(self, grad: Tensor, var: Variable, indices: Tensor) -> Operation:
        return self._update(var, IndexedSlices(grad, indices, shape(var)))

    def _update(self, variable: Variable, gradient: Tensor | IndexedSlices) -> Operation:
        if isinstance(gradient, IndexedSlices):
            return self._apply_dense(gradient.as_tensor(), variable)
        raise GraphError(
            f"{type(self).__name__} has no rule for a step. Use one of the optimizers in "
            "`tg.train`, or define `_apply_dense(grad, var)`."
        )

    def _call_if_callable(self, param: Hyperparameter) -> TensorInput:
        return param() if callable(param) else param

    def _create_non_slot_variable(
        self, initial_value: Hyperparameter, name: str, colocate_with: Variable
    ) -> Variable:
        """State that is kept once for each graph, and made on first use."""
        key = name, colocate_with.graph
        if key not in self._non_slots or self._non_slots[key].op not in key[1]:
            self._non_slots[key] = state_variable(name, initial_value, colocate_with)
            self._variables.append(self._non_slots[key])
        return self._non_slots[key]

    def _get_non_slot_variable(self, name: str, graph: Graph | None = None) -> Variable | None:
        return self._non_slots.get((name, (graph or get_default_graph()).functions.graph))

    def _get_or_make_slot(
        self, var: Variable, val: Hyperparameter, slot_name: str, op_name: str
    ) -> Variable:
        """A variable's state of one kind, which is made on first use."""
        slots = self._slots.setdefault(slot_name, {})
        if var not in slots or slots[var].op not in var.graph:
            slots[var] = slot_variable(var, op_name, val)
            self._variables.append(slots[var])
        return slots[var]

    def _get_or_make_slot_with_initializer(
        self,
        var: Variable,
        initializer: Callable[..., Tensor],
        shape: ShapeLike,
        dtype: DTypeLike,
        slot_name: str,
        op_name: str,
    ) -> Variable:
        make = partial(initializer, shape, dtype=dtype)
        return self._get_or_make_slot(var, make, slot_name, op_name)

    def _zeros_slot(self, var: Variable, slot_name: str, op_name: str) -> Variable:
        return self._filled_slot(var, slot_name, op_name, 0.0)

    def _filled_slot(self, var: Variable, slot_name: str, op_name: str, start: float) -> Variable:
        return self._get_or_make_slot(var, partial(filled_like, var, start), slot_name, op_name)

    def _slot_handles(self, variable: Variable) -> list[Tensor]:
        """In the order of `_slot_starts`."""
        return [self._slots[kind][variable].handle for kind in self._slot_starts()]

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
            rows = _without_repeats(gradient)
            op_type, given["indices"], gradient = (
                f"ResourceSparseApply{kernel}",
                rows.indices,
                rows.values,
            )

        def update(handle: Tensor) -> Operation:
            named = given | {"var": handle, "grad": gradient, "delta": gradient}
            ordered = [named[arg.name] for arg in get_schema(op_type).inputs]
            locking = self._use_locking
            return build_op(op_type, *ordered, use_locking=locking, use_nesterov=use_nesterov)

        return (
            _through_resource(variable, update)
            if variable.handle.is_ref
            else update(variable.handle)
        )


def _through_resource(variable: Variable, update: Callable[[Tensor], Operation]) -> Operation:
    """Update a copy of a ref variable and write that back, as its slots are resource variables."""
    handle = build("VarHandleOp", dtype=variable.dtype, shape=variable.shape, shared_name=ANONYMOUS)
    with control_dependencies([build_op("AssignVariableOp", handle, variable)]):
        updated = update(handle)
    with control_dependencies([updated]):
        value = build("ReadVariableOp", handle, dtype=variable.dtype)
    written: Operation = variable.assign(value, read_value=False)
    return written


def _without_repeats(gradient: IndexedSlices) -> IndexedSlices:
    """The kernels would update a repeated row once for each time that it occurs."""
    rows, positions = build_all("Unique", gradient.indices)
    values = build("UnsortedSegmentSum", gradient.values, positions, size(rows))
    return IndexedSlices(values, rows, gradient.dense_shape)


def hyperparameter(value: Hyperparameter, variable: Variable) -> Tensor:
    """A number, tensor or function's result in the variable's dtype. A handle stays as it is."""
    value, dtype = value() if callable(value) else value, variable.dtype
    tensor = value if isinstance(value, Tensor) else convert_to_tensor(value, None, None, dtype)
    return tensor if tensor.dtype in (dtype, dtypes.resource) else cast(tensor, dtype)


def _as_loss(loss: object) -> Tensor | Variable:
    if not isinstance(loss, Tensor | Variable) or not (
        loss.dtype.is_floating or loss.dtype.is_complex
    ):
        raise DTypeError(f"The loss must be a tensor of floats, but is {loss!r}.")
    return loss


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
    if isinstance(gradient, IndexedSlices) and gradient._dense_shape is None:
        return IndexedSlices(gradient.values, gradient.indices, shape(variable))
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
