"""The optimizers. Each keeps TensorFlow's names for its state, so checkpoints carry over."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tensorgraph.builder.scopes import control_dependencies, get_default_graph
from tensorgraph.errors import GraphError
from tensorgraph.graph import Operation, Tensor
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
            update: Operation = variable._update(
                "ResourceScatterSub", [gradient.indices, steps], None, False
            )
            return update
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
        self._learning_rate = learning_rate  # Programs log it, under TF1's names.
        self._inputs = {"lr": learning_rate, "momentum": momentum}
        self._use_nesterov = use_nesterov

    def _slot_starts(self) -> Mapping[str, float]:
        return {"momentum": 0.0}

    def _update(self, variable: Variable, gradient: Tensor | IndexedSlices) -> Operation:
        inputs = {"accum": self._slot_handles(variable)[0], **self._inputs}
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
        self._lr = learning_rate
        self._betas = {"beta1": beta1, "beta2": beta2}
        self._inputs = {"lr": learning_rate, "epsilon": epsilon, **self._betas}

    def _slot_starts(self) -> Mapping[str, float]:
        return {"m": 0.0, "v": 0.0}

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        for key, beta in self._betas.items():
            self._create_non_slot_variable(beta, f"{key}_power", var_list[0])
        super()._create_slots(var_list)

    def _get_beta_accumulators(self) -> list[Variable]:
        graph = get_default_graph().functions.graph
        return [self._non_slots[f"{key}_power", graph] for key in self._betas]

    def _update(self, variable: Variable, gradient: Tensor | IndexedSlices) -> Operation:
        state = [*self._slot_handles(variable), *self._get_beta_accumulators()]
        inputs = {**dict(zip(("m", "v", "beta1_power", "beta2_power"), state)), **self._inputs}
        # Every row's moments decay in each step, so a sparse gradient would save nothing.
        return self._apply("Adam", variable, gradient.as_tensor(), inputs)

    def _finish(self, update_ops: list[Operation], name_scope: str) -> Operation:
        with control_dependencies(update_ops):
            decays = [
                power.assign(power * hyperparameter(beta, power), read_value=False)
                for power, beta in zip(self._get_beta_accumulators(), self._betas.values())
            ]
        return super()._finish(update_ops + decays, name_scope)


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

    def _slot_starts(self) -> Mapping[str, float]:
        return {"accumulator": self._start}

    def _update(self, variable: Variable, gradient: Tensor | IndexedSlices) -> Operation:
        inputs = {"accum": self._slot_handles(variable)[0], "lr": self._learning_rate}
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

    def _slot_starts(self) -> Mapping[str, float]:
        return {"accum": 0.0, "accum_update": 0.0}

    def _update(self, variable: Variable, gradient: Tensor | IndexedSlices) -> Operation:
        slots = dict(zip(self._slot_starts(), self._slot_handles(variable)))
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
        self._learning_rate, self._centered = learning_rate, centered

    def _slot_starts(self) -> Mapping[str, float]:
        return {"rms": 1.0, **({"mg": 0.0} if self._centered else {}), "momentum": 0.0}

    def _update(self, variable: Variable, gradient: Tensor | IndexedSlices) -> Operation:
        keys = ("ms", "mg", "mom") if self._centered else ("ms", "mom")
        inputs = {**dict(zip(keys, self._slot_handles(variable))), **self._inputs}
        kernel = "CenteredRMSProp" if self._centered else "RMSProp"
        return self._apply(kernel, variable, gradient, inputs)


class FtrlOptimizer(Optimizer):
    """Follow the regularized leader, after McMahan and others. Its L1 term makes weights zero."""

    def __init__(
        self,
        learning_rate: Hyperparameter,
        learning_rate_power: float = -0.5,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: float = 0.0,
        l2_regularization_strength: float = 0.0,
        use_locking: bool = False,
        name: str = "Ftrl",
        accum_name: str | None = None,
        linear_name: str | None = None,
        l2_shrinkage_regularization_strength: float = 0.0,
        beta: float | None = None,
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._beta = learning_rate, beta or 0.0
        self._inputs = {
            "lr_power": learning_rate_power,
            "l1": l1_regularization_strength,
            "l2": l2_regularization_strength,
            "l2_shrinkage": l2_shrinkage_regularization_strength,
        }
        self._start = initial_accumulator_value
        self._slot_names = accum_name or name, linear_name or name

    def _slot_starts(self) -> Mapping[str, float]:
        return {"accum": self._start, "linear": 0.0}

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        for variable in var_list:
            for (kind, start), name in zip(self._slot_starts().items(), self._slot_names):
                self._filled_slot(variable, kind, name, start)

    def _update(self, variable: Variable, gradient: Tensor | IndexedSlices) -> Operation:
        rate = hyperparameter(self._learning_rate, variable)
        l2 = self._inputs["l2"] + self._beta / (2 * rate) if self._beta else self._inputs["l2"]
        slots = dict(zip(self._slot_starts(), self._slot_handles(variable)))
        inputs: dict[str, Hyperparameter] = {**slots, **self._inputs, "lr": rate, "l2": l2}
        return self._apply("FtrlV2", variable, gradient, inputs)


class ProximalGradientDescentOptimizer(Optimizer):
    """Gradient descent, with each step followed by L1 and L2 shrinkage."""

    def __init__(
        self,
        learning_rate: Hyperparameter,
        l1_regularization_strength: Hyperparameter = 0.0,
        l2_regularization_strength: Hyperparameter = 0.0,
        use_locking: bool = False,
        name: str = "ProximalGradientDescent",
    ) -> None:
        super().__init__(use_locking, name)
        l1, l2 = l1_regularization_strength, l2_regularization_strength
        self._inputs = {"alpha": learning_rate, "l1": l1, "l2": l2}

    def _update(self, variable: Variable, gradient: Tensor | IndexedSlices) -> Operation:
        return self._apply("ProximalGradientDescent", variable, gradient, self._inputs)


class ProximalAdagradOptimizer(AdagradOptimizer):
    """Adagrad, with each step followed by L1 and L2 shrinkage."""

    def __init__(
        self,
        learning_rate: Hyperparameter,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: Hyperparameter = 0.0,
        l2_regularization_strength: Hyperparameter = 0.0,
        use_locking: bool = False,
        name: str = "ProximalAdagrad",
    ) -> None:
        super().__init__(learning_rate, initial_accumulator_value, use_locking, name)
        l1, l2 = l1_regularization_strength, l2_regularization_strength
        self._inputs = {"lr": learning_rate, "l1": l1, "l2": l2}

    def _update(self, variable: Variable, gradient: Tensor | IndexedSlices) -> Operation:
        inputs = {"accum": self._slot_handles(variable)[0], **self._inputs}
        return self._apply("ProximalAdagrad", variable, gradient, inputs)
