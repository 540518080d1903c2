"""RNN cells that are made of other cells."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence

from tensorgraph.builder.scopes import device as on_device
from tensorgraph.control_flow.tensor_array import TensorArray
from tensorgraph.errors import GraphError
from tensorgraph.graph import Tensor, TensorInput, TensorLike
from tensorgraph.nn.base_layer import Scope
from tensorgraph.nn.rnn_cell.cells import LSTMStateTuple, RNNCell
from tensorgraph.ops import arrays, math
from tensorgraph.ops.nn.activations import dropout
from tensorgraph.ops.random import random_uniform
from tensorgraph.values.dtypes import DTypeLike
from tensorgraph.values.nest import Nest, flatten, pack_as
from tensorgraph.values.tensor_shape import TensorShape
from tensorgraph.variables.variable_scope import variable_scope


class MultiRNNCell(RNNCell):
    """A stack of cells, each taking the output of the one before. The state has one of each."""

    def __init__(self, cells: Sequence[RNNCell], state_is_tuple: bool = True) -> None:
        super().__init__()
        if not isinstance(cells, list | tuple) or not cells:
            raise GraphError(f"`cells` must be a list of one or more cells, but is {cells!r}.")
        if not state_is_tuple and any(isinstance(cell.state_size, tuple) for cell in cells):
            raise GraphError("The state of a cell is a tuple, so `state_is_tuple` must be True.")
        self._cells, self._state_is_tuple = cells, state_is_tuple

    @property
    def state_size(self) -> Nest:
        sizes = tuple(cell.state_size for cell in self._cells)
        return sizes if self._state_is_tuple else sum(sizes)

    @property
    def output_size(self) -> Nest:
        return self._cells[-1].output_size

    def zero_state(self, batch_size: TensorInput, dtype: DTypeLike) -> Nest:
        if not self._state_is_tuple:
            return super().zero_state(batch_size, dtype)
        return tuple(cell.zero_state(batch_size, dtype) for cell in self._cells)

    def call(self, inputs: Nest, state: Nest) -> tuple[Nest, Nest]:
        if not self._state_is_tuple:
            state = arrays.split(state, [cell.state_size for cell in self._cells], 1)
        if not isinstance(state, list | tuple) or len(state) != len(self._cells):
            raise GraphError(f"Expected the states of {len(self._cells)} cells, not {state!r}.")
        states = []
        for index, (cell, own) in enumerate(zip(self._cells, state)):
            with variable_scope(f"cell_{index}"):
                inputs, new = cell(inputs, own)
            states.append(new)
        return inputs, tuple(states) if self._state_is_tuple else arrays.concat(states, 1)


class _Wrapper(RNNCell):
    """A cell around another, which adds nothing to the names of that one's variables."""

    def __init__(self, cell: RNNCell) -> None:
        super().__init__()
        self.cell = self._cell = cell

    @property
    def state_size(self) -> Nest:
        return self.cell.state_size

    @property
    def output_size(self) -> Nest:
        return self.cell.output_size

    def zero_state(self, batch_size: TensorInput, dtype: DTypeLike) -> Nest:
        return self.cell.zero_state(batch_size, dtype)


class ResidualWrapper(_Wrapper):
    """Adds a cell's input to its output, or gives `residual_fn(inputs, outputs)`."""

    def __init__(
        self, cell: RNNCell, residual_fn: Callable[[Nest, Nest], Nest] | None = None
    ) -> None:
        super().__init__(cell)
        self._residual_fn = residual_fn or _sum

    def __call__(self, inputs: Nest, state: Nest, scope: Scope = None) -> Nest:  # type: ignore[override]
        outputs, state = self.cell(inputs, state, scope=scope)
        return self._residual_fn(inputs, outputs), state


def _sum(inputs: Nest, outputs: Nest) -> Nest:
    pairs = list(zip(flatten(inputs), flatten(outputs), strict=True))
    for before, after in pairs:
        before.shape.assert_is_compatible_with(after.shape)
    return pack_as(outputs, [before + after for before, after in pairs])


class DeviceWrapper(_Wrapper):
    """Places a cell's ops on a device."""

    def __init__(self, cell: RNNCell, device: str) -> None:
        super().__init__(cell)
        self._device = device

    def __call__(self, inputs: Nest, state: Nest, scope: Scope = None) -> Nest:  # type: ignore[override]
        with on_device(self._device):
            return self.cell(inputs, state, scope=scope)


class DropoutWrapper(_Wrapper):
    """Applies dropout to a cell's input, output and state, but never to an LSTM's memory.

    With `variational_recurrent`, all steps and rows of a run share their masks. That needs `dtype`,
    and for the input also `input_size`.
    """

    def __init__(
        self,
        cell: RNNCell,
        input_keep_prob: float | TensorLike = 1.0,
        output_keep_prob: float | TensorLike = 1.0,
        state_keep_prob: float | TensorLike = 1.0,
        variational_recurrent: bool = False,
        input_size: Nest = None,
        dtype: DTypeLike | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(cell)
        given = {"input": input_keep_prob, "output": output_keep_prob, "state": state_keep_prob}
        self._seed, self._noise = seed, dict[str, list[Tensor]]()
        self._keep = {part: keep for part, keep in given.items() if keep != 1}
        for part, keep in self._keep.items():
            if not isinstance(keep, TensorLike) and not 0 < keep < 1:
                raise GraphError(f"`{part}_keep_prob` must be above 0 and at most 1, not {keep}.")
            if not variational_recurrent:
                continue
            sizes = input_size if part == "input" else getattr(cell, f"{part}_size")
            if dtype is None or sizes is None:
                raise GraphError("Variational dropout needs `dtype`, and for inputs `input_size`.")
            shapes = enumerate([1, *TensorShape(size).as_list()] for size in flatten(sizes))
            self._noise[part] = [
                random_uniform(shape, dtype=dtype, seed=self._seed_of(part, index))
                for index, shape in shapes
            ]

    @property
    def wrapped_cell(self) -> RNNCell:
        return self.cell

    def __call__(self, inputs: Nest, state: Nest, scope: Scope = None) -> Nest:  # type: ignore[override]
        outputs, state = self.cell(self._drop("input", inputs), state, scope=scope)
        return self._drop("output", outputs), self._drop("state", state)

    def _seed_of(self, part: str, index: int) -> int | None:
        """A seed for each tensor, and the one that TensorFlow derives for it."""
        digest = hashlib.md5(f"{self._seed}{part}_{index}".encode(), usedforsecurity=False).digest()
        return None if self._seed is None else int.from_bytes(digest[:4]) % 2**31

    def _drop(self, part: str, values: Nest) -> Nest:
        if part not in self._keep:
            return values
        keep, leaves = self._keep[part], flatten(values)
        for index, is_exempt in enumerate(flatten(_exempt(values))):
            if is_exempt and part == "state":
                continue
            if part in self._noise:
                leaves[index] *= math.floor(self._noise[part][index] + keep) / keep
            else:
                leaves[index] = dropout(leaves[index], keep, seed=self._seed_of(part, index))
        return pack_as(values, leaves)


def _exempt(state: Nest) -> Nest:
    """For each leaf of a state, whether dropout leaves it alone."""
    if isinstance(state, LSTMStateTuple):
        return True, False
    if isinstance(state, dict):
        return {key: _exempt(part) for key, part in state.items()}
    is_sequence = isinstance(state, list | tuple)
    return list(map(_exempt, state)) if is_sequence else isinstance(state, TensorArray)
