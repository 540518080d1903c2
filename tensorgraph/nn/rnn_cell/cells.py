"""RNN cells: `cell(inputs, state)` gives the output and the state after one step."""

from __future__ import annotations

from typing import NamedTuple

from tensorgraph.builder.scopes import name_scope
from tensorgraph.errors import GraphError
from tensorgraph.graph import Tensor, TensorInput, TensorLike
from tensorgraph.nn.base_layer import Activation, Layer, Scope, activate, known_size
from tensorgraph.ops import arrays, math
from tensorgraph.ops.arrays.sizes import dimension
from tensorgraph.ops.math import sigmoid
from tensorgraph.ops.nn.activations import bias_add
from tensorgraph.values.dtypes import DType, DTypeLike
from tensorgraph.values.nest import Nest, map_leaves
from tensorgraph.values.tensor_shape import TensorShape
from tensorgraph.variables.variable import Variable
from tensorgraph.variables.variable_scope import InitializerLike


class LSTMStateTuple(NamedTuple):
    """An LSTM's state: its memory `c` and its output `h`."""

    c: Nest
    h: Nest

    @property
    def dtype(self) -> DType:
        dtype: DType = self.c.dtype
        return dtype


class RNNCell(Layer):
    """The base of cells. A subclass has `state_size`, `output_size`, and `call` or `__call__`."""

    @property
    def state_size(self) -> Nest:
        """For each part of the state, its width or its `TensorShape`, without the batch."""
        raise GraphError(f"{type(self).__name__} must define `state_size`.")

    @property
    def output_size(self) -> Nest:
        """The same for the output."""
        raise GraphError(f"{type(self).__name__} must define `output_size`.")

    def __call__(self, inputs: Nest, state: Nest, scope: Scope = None, **kwargs: Nest) -> Nest:  # type: ignore[override]
        return super().__call__(inputs, state, scope=scope, **kwargs)

    def zero_state(self, batch_size: TensorInput, dtype: DTypeLike) -> Nest:
        """A state of zeros."""
        with name_scope(f"{type(self).__name__}ZeroState", values=[batch_size]):
            return zeros_of_sizes(self.state_size, batch_size, dtype)

    def get_initial_state(
        self,
        inputs: Tensor | None = None,
        batch_size: TensorInput | None = None,
        dtype: DTypeLike | None = None,
    ) -> Nest:
        """`zero_state`, for a batch size and a dtype or for those of `inputs`."""
        if inputs is not None:
            batch_size, dtype = dimension(inputs, 0), inputs.dtype
        if batch_size is None or dtype is None:
            raise GraphError("Give either `inputs`, or `batch_size` and `dtype`.")
        return self.zero_state(batch_size, dtype)


def zeros_of_sizes(sizes: Nest, batch_size: TensorInput, dtype: DTypeLike) -> Nest:
    """A batch of zeros for each width or shape in a nest."""
    if isinstance(batch_size, TensorLike) and batch_size.shape.rank != 0:
        batch_size = arrays.reshape(batch_size, [])

    def zeros(size: Nest) -> Tensor:
        tail = [size] if isinstance(size, TensorLike) else TensorShape(size).as_list()
        return arrays.zeros([batch_size, *tail], dtype)

    return map_leaves(zeros, sizes)


class _UnitCell(RNNCell):
    """A cell whose gates are affine in the input and the previous output, side by side."""

    def __init__(
        self,
        num_units: int,
        activation: Activation = None,
        reuse: object = None,
        name: str | None = None,
        dtype: DTypeLike | None = None,
        *,
        trainable: bool = True,
    ) -> None:
        super().__init__(trainable, name, dtype, _reuse=reuse)
        self._num_units, self._activation = num_units, activation or math.tanh

    @property
    def state_size(self) -> Nest:
        return self._num_units

    @property
    def output_size(self) -> Nest:
        return self._num_units

    def _add_gates(
        self,
        prefix: str,
        input_shape: TensorShape,
        count: int,
        kernel: InitializerLike | None = None,
        bias: InitializerLike = "zeros",
    ) -> tuple[Variable, Variable]:
        rows = known_size(input_shape.with_rank(2), 1, self) + self.output_size
        columns = count * self._num_units
        return (
            self.add_weight(f"{prefix}kernel", [rows, columns], initializer=kernel),
            self.add_weight(f"{prefix}bias", [columns], initializer=bias),
        )


def _affine(inputs: Tensor, previous: Tensor, kernel: Variable, bias: Variable) -> Tensor:
    return bias_add(math.matmul(arrays.concat([inputs, previous], 1), kernel), bias)


class BasicRNNCell(_UnitCell):
    """A cell whose output and state are `activation(concat([inputs, state]) @ kernel + bias)`."""

    def build(self, input_shape: TensorShape) -> None:
        self._kernel, self._bias = self._add_gates("", input_shape, 1)

    def call(self, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        output = activate(self._activation, _affine(inputs, state, self._kernel, self._bias))
        return output, output


class GRUCell(_UnitCell):
    """The gated recurrent unit of Cho and others (2014), which resets before its product."""

    def __init__(
        self,
        num_units: int,
        activation: Activation = None,
        reuse: object = None,
        kernel_initializer: InitializerLike | None = None,
        bias_initializer: InitializerLike | None = None,
        name: str | None = None,
        dtype: DTypeLike | None = None,
        *,
        trainable: bool = True,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype, trainable=trainable)
        self._kernel_initializer, self._bias_initializer = kernel_initializer, bias_initializer

    def build(self, input_shape: TensorShape) -> None:
        kernel, bias = self._kernel_initializer, self._bias_initializer
        self._gates = self._add_gates("gates/", input_shape, 2, kernel, bias or "ones")
        self._candidate = self._add_gates("candidate/", input_shape, 1, kernel, bias or "zeros")

    def call(self, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        reset, update = arrays.split(sigmoid(_affine(inputs, state, *self._gates)), 2, 1)
        candidate = activate(self._activation, _affine(inputs, reset * state, *self._candidate))
        output = update * state + (1 - update) * candidate
        return output, output


class LSTMCell(_UnitCell):
    """Long short-term memory, with the options of Sak and others (2014).

    Args:
        use_peepholes: Whether the gates also see the memory.
        cell_clip, proj_clip: Bounds on the size of the memory, and of the projected output.
        num_proj: Project the output to this width.
        forget_bias: Added to the forget gate in each step.
        state_is_tuple: Whether the state is an `LSTMStateTuple`, or its two parts side by side.
    """

    def __init__(
        self,
        num_units: int,
        use_peepholes: bool = False,
        cell_clip: float | None = None,
        initializer: InitializerLike | None = None,
        num_proj: int | None = None,
        proj_clip: float | None = None,
        *,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Activation = None,
        reuse: object = None,
        name: str | None = None,
        dtype: DTypeLike | None = None,
        trainable: bool = True,
    ) -> None:
        super().__init__(num_units, activation, reuse, name, dtype, trainable=trainable)
        self._use_peepholes, self._initializer = use_peepholes, initializer
        self._cell_clip, self._num_proj, self._proj_clip = cell_clip, num_proj, proj_clip
        self._forget_bias, self._state_is_tuple = forget_bias, state_is_tuple

    @property
    def state_size(self) -> Nest:
        sizes = LSTMStateTuple(self._num_units, self.output_size)
        return sizes if self._state_is_tuple else sum(sizes)

    @property
    def output_size(self) -> Nest:
        return self._num_proj or self._num_units

    def build(self, input_shape: TensorShape) -> None:
        units, start = self._num_units, self._initializer
        self._kernel, self._bias = self._add_gates("", input_shape, 4, start)
        gates = "fio" if self._use_peepholes else ""
        self._peepholes = {g: self.add_weight(f"w_{g}_diag", [units], None, start) for g in gates}
        if self._num_proj:
            shape = [units, self._num_proj]
            self._proj_kernel = self.add_weight("projection/kernel", shape, None, start)

    def call(self, inputs: Tensor, state: Nest) -> tuple[Tensor, Nest]:
        def gate(name: str, logits: Tensor, memory: Tensor) -> Tensor:
            return sigmoid(logits + self._peepholes[name] * memory if self._peepholes else logits)

        sizes = [self._num_units, self.output_size]
        c, h = state if self._state_is_tuple else arrays.split(state, sizes, 1)
        i, new, f, o = arrays.split(_affine(inputs, h, self._kernel, self._bias), 4, 1)
        kept = gate("f", f + self._forget_bias, c) * c
        c = _clipped(kept + gate("i", i, c) * activate(self._activation, new), self._cell_clip)
        h = gate("o", o, c) * activate(self._activation, c)
        if self._num_proj:
            h = _clipped(math.matmul(h, self._proj_kernel), self._proj_clip)
        return h, LSTMStateTuple(c, h) if self._state_is_tuple else arrays.concat([c, h], 1)


def _clipped(x: Tensor, bound: float | None) -> Tensor:
    return x if bound is None else math.clip_by_value(x, -bound, bound)


class BasicLSTMCell(LSTMCell):
    """An `LSTMCell` with no peepholes, clipping or projection."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        state_is_tuple: bool = True,
        activation: Activation = None,
        reuse: object = None,
        name: str | None = None,
        dtype: DTypeLike | None = None,
        *,
        trainable: bool = True,
    ) -> None:
        super().__init__(
            num_units,
            activation=activation,
            reuse=reuse,
            name=name,
            dtype=dtype,
            trainable=trainable,
        )
        self._forget_bias, self._state_is_tuple = forget_bias, state_is_tuple
