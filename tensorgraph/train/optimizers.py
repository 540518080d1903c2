"""The six optimizers. Each keeps TensorFlow's names for its state, so checkpoints carry over."""

from __future__ import annotations

from collections.abc import Sequence

from tensorgraph.builder import build_op
from tensorgraph.errors import GraphError
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.ops.rules.gradients import IndexedSlices
from tensorgraph.train.optimizer import Hyperparameter, Optimizer, hyperparameter
from tensorgraph.variables.variable import Variable


class GradientDescentOptimizer(Optimizer):
    """Steps of `learning_rate` times the gradient."""

    def __init__(
        self,
        learning_rate: Hyperparameter,
        use_locking: bool = False,
        name: str = "GradientDescent",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate

    def _update(self, variable: Variable, gradient: Tensor | IndexedSlices) -> Operation:
        if isinstance(gradient, IndexedSlices):
            steps = gradient.values * hyperparameter(self._learning_rate, variable)
            return build_op("ResourceScatterSub", variable.handle, gradient.indices, steps)
        return self._apply("GradientDescent", variable, gradient, {"alpha": self._learning_rate})


class MomentumOptimizer(Optimizer):
    """Steps along a decaying sum of the gradients; with `use_nesterov`, looking one step ahead."""

    def __init__(
        self,
        learning_rate: Hyperparameter,
        momentum: Hyperparameter,
        use_locking: bool = False,
        name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(use_locking, name)
        self._inputs = {"lr": learning_rate, "momentum": momentum}
        self._use_nesterov = use_nesterov

    def _update(self, variable: Variable, gradient: Tensor | IndexedSlices) -> Operation:
        inputs = {"accum": self._slot(variable, "momentum"), **self._inputs}
        return self._apply("Momentum", variable, gradient, inputs, use_nesterov=self._use_nesterov)


class AdamOptimizer(Optimizer):
    """Steps along the gradient's running mean, divided by its running root mean square."""

    def __init__(
        self,
        learning_rate: Hyperparameter = 0.001,
        beta1: Hyperparameter = 0.9,
        beta2: Hyperparameter = 0.999,
        epsilon: Hyperparameter = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        super().__init__(use_locking, name)
        self._betas = {"beta1": beta1, "beta2": beta2}
        self._inputs = {"lr": learning_rate, "epsilon": epsilon, **self._betas}
        self._powers: dict[Graph, dict[str, Variable]] = {}

    def _prepare(self, variables: Sequence[Variable]) -> None:
        graph = variables[0].graph
        if not all(power.op in graph for power in self._powers.get(graph, {}).values()):
            del self._powers[graph]
        if graph not in self._powers:
            self._powers[graph] = {
                f"{key}_power": self._state(f"{key}_power", beta, variables[0])
                for key, beta in self._betas.items()
            }

    def _update(self, variable: Variable, gradient: Tensor | IndexedSlices) -> Operation:
        slots = {kind: self._slot(variable, kind) for kind in ("m", "v")}
        inputs = {**slots, **self._powers[variable.graph], **self._inputs}
        # Every row's moments decay in each step, so a sparse gradient would save nothing.
        return self._apply("Adam", variable, gradient.as_tensor(), inputs)

    def _finish(self, variables: Sequence[Variable]) -> list[Operation]:
        return [
            power.assign(power * hyperparameter(beta, power), read_value=False)
            for power, beta in zip(self._powers[variables[0].graph].values(), self._betas.values())
        ]


class AdagradOptimizer(Optimizer):
    """Steps divided by the root of the sum of all squared gradients so far."""

    def __init__(
        self,
        learning_rate: Hyperparameter,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "Adagrad",
    ) -> None:
        if initial_accumulator_value <= 0:
            raise GraphError("`initial_accumulator_value` must be above 0: steps divide by it.")
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self._start = initial_accumulator_value

    def _update(self, variable: Variable, gradient: Tensor | IndexedSlices) -> Operation:
        accumulator = self._slot(variable, "accumulator", self._start)
        inputs = {"accum": accumulator, "lr": self._learning_rate}
        return self._apply("Adagrad", variable, gradient, inputs)


class AdadeltaOptimizer(Optimizer):
    """Steps scaled by the ratio of the recent steps' size to the recent gradients'."""

    def __init__(
        self,
        learning_rate: Hyperparameter = 0.001,
        rho: Hyperparameter = 0.95,
        epsilon: Hyperparameter = 1e-8,
        use_locking: bool = False,
        name: str = "Adadelta",
    ) -> None:
        super().__init__(use_locking, name)
        self._inputs = {"lr": learning_rate, "rho": rho, "epsilon": epsilon}

    def _update(self, variable: Variable, gradient: Tensor | IndexedSlices) -> Operation:
        slots = {kind: self._slot(variable, kind) for kind in ("accum", "accum_update")}
        return self._apply("Adadelta", variable, gradient, {**slots, **self._inputs})


class RMSPropOptimizer(Optimizer):
    """Steps divided by the gradient's running root mean square; if `centered`, its deviation."""

    def __init__(
        self,
        learning_rate: Hyperparameter,
        decay: Hyperparameter = 0.9,
        momentum: Hyperparameter = 0.0,
        epsilon: Hyperparameter = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        name: str = "RMSProp",
    ) -> None:
        super().__init__(use_locking, name)
        self._inputs = {"lr": learning_rate, "rho": decay, "momentum": momentum, "epsilon": epsilon}
        self._centered = centered

    def _update(self, variable: Variable, gradient: Tensor | IndexedSlices) -> Operation:
        inputs = {"ms": self._slot(variable, "rms", 1.0), **self._inputs}
        if self._centered:
            inputs["mg"] = self._slot(variable, "mg")
        inputs["mom"] = self._slot(variable, "momentum")
        kernel = "CenteredRMSProp" if self._centered else "RMSProp"
        return self._apply(kernel, variable, gradient, inputs)
