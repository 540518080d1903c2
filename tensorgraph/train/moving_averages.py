"""`ExponentialMovingAverage`."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from tensorgraph.builder.collections import GraphKeys
from tensorgraph.builder.scopes import as_operation, op_scope
from tensorgraph.errors import DTypeError
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops.basics import group
from tensorgraph.ops.math import cast, minimum
from tensorgraph.train.slots import filled_like, slot_variable
from tensorgraph.values import dtypes
from tensorgraph.variables.variable import (
    Variable,
    global_variables,
    moving_average_variables,
    trainable_variables,
)


class ExponentialMovingAverage:
    """Keeps averages that move by `1 - decay` of the way to their variables or tensors.

    Args:
        num_updates: With this count `n`, the decay is at most `(1 + n) / (10 + n)`.
        zero_debias: Correct the averages of tensors for having started at zero, as Adam does.
    """

    def __init__(
        self,
        decay: TensorInput,
        num_updates: TensorInput | None = None,
        zero_debias: bool = False,
        name: str = "ExponentialMovingAverage",
    ) -> None:
        self.name = name
        self._decay, self._num_updates, self._zero_debias = decay, num_updates, zero_debias
        self._averages: dict[Variable | Tensor, Variable] = {}
        self._biased: dict[Variable, tuple[Variable, Variable]] = {}

    def apply(self, var_list: Iterable[Variable | Tensor] | None = None) -> Operation:
        """An operation that updates the averages, by default those of the trainable variables.

        A variable's average starts from its initial value, and a tensor's from zero.
        """
        values = list(trainable_variables() if var_list is None else var_list)
        for value in values:
            if not isinstance(value, Variable | Tensor) or not value.dtype.is_floating:
                raise DTypeError(f"Only variables and tensors of floats have averages: {value!r}.")
        for value in values:
            if value not in self._averages:
                self._add_average(value)
        with op_scope(None, self.name, values) as scope:
            decay = cast(self._decay, dtypes.float32)
            if self._num_updates is not None:
                count = cast(self._num_updates, dtypes.float32)
                decay = minimum(decay, (1 + count) / (10 + count))
            updates = [self._update(value, cast(1 - decay, value.dtype)) for value in values]
            return group(updates, name=scope)

    def _add_average(self, value: Variable | Tensor) -> None:
        if isinstance(value, Variable):
            self._averages[value] = slot_variable(value, self.name, value.initialized_value)
            value.graph.add_to_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, value)
            return
        # The tensor may be in a branch, which its average must outlast.
        zeros = partial(filled_like, value, 0.0)
        average = self._averages[value] = slot_variable(value, self.name, zeros)
        if self._zero_debias:
            count = slot_variable(average, "local_step", partial(cast, 0.0, value.dtype))
            self._biased[average] = slot_variable(average, "biased", zeros), count

    def _update(self, value: Variable | Tensor, weight: Tensor) -> Operation:
        average = self._averages[value]
        if average in self._biased:
            biased, count = self._biased[average]
            moved = biased.assign_sub((biased - value) * weight)
            return as_operation(average.assign(moved / (1 - (1 - weight) ** count.assign_add(1))))
        return as_operation(average.assign_sub((average - value) * weight, read_value=False))

    def average(self, var: Variable | Tensor) -> Variable | None:
        """The variable that holds the average, once `apply` has made it."""
        return self._averages.get(var)

    def average_name(self, var: Variable | Tensor) -> str:
        """The name of the average in a checkpoint, whether or not this graph has it."""
        average = self._averages.get(var)
        return f"{var.op.name}/{self.name}" if average is None else average.op.name

    def variables_to_restore(
        self, moving_avg_variables: Iterable[Variable] | None = None
    ) -> dict[str, Variable]:
        """A `var_list` for a `Saver` that restores variables from their averages."""
        if moving_avg_variables is None:
            moving_avg_variables = trainable_variables() + moving_average_variables()
        averaged = {self.average_name(variable): variable for variable in moving_avg_variables}
        taken = set(averaged.values())
        return {v.op.name: v for v in global_variables() if v not in taken} | averaged
