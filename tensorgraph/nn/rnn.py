"""Running an RNN cell over a sequence: in a loop, or unrolled."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.control_flow import TensorArray, while_loop
from tensorgraph.errors import DTypeError, GraphError, ShapeError
from tensorgraph.graph import Tensor, TensorInput, TensorLike
from tensorgraph.nn.base_layer import Scope
from tensorgraph.nn.rnn_cell.cells import RNNCell
from tensorgraph.ops import arrays, math
from tensorgraph.ops.arrays.sizes import dimension
from tensorgraph.ops.basics import cast, identity
from tensorgraph.ops.debugging import asserting
from tensorgraph.values.dtypes import DTypeLike, int32
from tensorgraph.values.nest import Nest, flatten, map_leaves, pack_as
from tensorgraph.values.tensor_shape import TensorShape
from tensorgraph.variables.variable_scope import variable_scope

_PARALLEL_ITERATIONS = 32


def _start(cell: RNNCell, state: Nest, batch_size: TensorInput, dtype: DTypeLike | None) -> Nest:
    if state is not None:
        return map_leaves(
            lambda s: s if isinstance(s, TensorArray) else convert_to_tensor(s), state
        )
    if dtype is None:
        raise DTypeError("An RNN needs an `initial_state`, or the `dtype` of one of zeros.")
    if hasattr(cell, "get_initial_state"):
        return cell.get_initial_state(inputs=None, batch_size=batch_size, dtype=dtype)
    return cell.zero_state(batch_size, dtype)


def _lengths(sequence_length: TensorInput | None, batch_size: TensorInput) -> Tensor | None:
    if sequence_length is None:
        return None
    lengths = cast(sequence_length, int32)
    if not lengths.shape.is_compatible_with([batch_size if isinstance(batch_size, int) else None]):
        raise ShapeError(
            f"`sequence_length` must have one number for each row, but is {lengths!r}."
        )
    # One length would otherwise be broadcast to all rows.
    fits = math.equal(arrays.size(lengths), batch_size)
    with asserting(fits, "Not one length for each row:", lengths):
        return identity(lengths, "sequence_length")


def _step(
    cell: RNNCell, inputs: Nest, state: Nest, time: TensorInput, lengths: Tensor | None
) -> tuple[Nest, Nest]:
    """Call the cell. A row whose sequence has ended gives zeros, and keeps its state."""
    outputs, new = cell(inputs, state)
    if len(flatten(new)) != len(flatten(state)):
        raise GraphError(f"The cell is given the state {state!r}, but returns {new!r}.")
    if lengths is None:
        return outputs, new
    is_over = lengths <= time

    def choose(ended: Nest, running: Nest) -> Nest:
        if not isinstance(running, TensorLike) or running.shape.rank == 0:
            return running
        return arrays.where(is_over, ended, running)

    outputs = map_leaves(lambda output: choose(arrays.zeros_like(output), output), outputs)
    return outputs, pack_as(new, map(choose, flatten(state), flatten(new)))


def _swap_batch_and_time(x: Tensor) -> Tensor:
    if x.shape.rank is None:
        return arrays.transpose(x, arrays.concat([[1, 0], arrays.range(2, arrays.rank(x))], 0))
    return arrays.transpose(x, [1, 0, *range(2, x.shape.rank)])


def dynamic_rnn(
    cell: RNNCell,
    inputs: Nest,
    sequence_length: TensorInput | None = None,
    initial_state: Nest = None,
    dtype: DTypeLike | None = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Scope = None,
) -> tuple[Nest, Nest]:
    """Run a cell in a loop over `[batch, time, ...]`. Returns all outputs, and the last state.

    Past its `sequence_length`, a row's outputs are zeros and its state stays. With `time_major`,
    inputs and outputs have the time first. `swap_memory` has no effect.
    """
    with variable_scope(scope or "rnn", values=flatten(inputs)):
        flat = list(map(convert_to_tensor, flatten(inputs)))
        for x in flat:
            if x.shape.rank is not None and x.shape.rank < 2:
                raise ShapeError(f"An RNN's input has axes for batch and time, unlike {x!r}.")
        flat = flat if time_major else list(map(_swap_batch_and_time, flat))
        steps, batch_size = dimension(flat[0], 0), dimension(flat[0], 1)
        state = _start(cell, initial_state, batch_size, dtype)
        limit: TensorInput = steps
        if (lengths := _lengths(sequence_length, batch_size)) is not None:
            # The rest is zeros, whose shape the first output tells.
            limit = math.minimum(steps, math.maximum(math.reduce_max(lengths), 1))
        sources = [TensorArray(x.dtype, name="input").unstack(x) for x in flat]
        sizes = cell.output_size
        shapes = [TensorShape([None, *TensorShape(size)]) for size in flatten(sizes)]
        dtype = dtype or flatten(state)[0].dtype
        sinks = [TensorArray(dtype, steps, element_shape=shape, name="output") for shape in shapes]

        def body(time: Tensor, sinks: list[TensorArray], state: Nest) -> Nest:
            rows = pack_as(inputs, [source.read(time) for source in sources])
            outputs, state = _step(cell, rows, state, time, lengths)
            if len(flatten(outputs)) != len(sinks):
                raise GraphError(f"The cell's `output_size` is {sizes}, but it gives {outputs!r}.")
            written = [sink.write(time, each) for sink, each in zip(sinks, flatten(outputs))]
            return time + 1, written, state

        _, sinks, state = while_loop(
            lambda time, *_: time < limit,
            body,
            (0, sinks, state),
            parallel_iterations=parallel_iterations or _PARALLEL_ITERATIONS,
        )
        outputs = [_stacked(sink, shape, batch_size) for sink, shape in zip(sinks, shapes)]
        for output in outputs:
            output.set_shape(flat[0].shape[:2] + output.shape[2:] if flat[0].shape.rank else None)
        return pack_as(sizes, outputs if time_major else map(_swap_batch_and_time, outputs)), state


def _stacked(sink: TensorArray, shape: TensorShape, batch_size: TensorInput) -> Tensor:
    """`sink.stack()`, given the batch size, as after zero steps no element can tell it."""
    sizes = [batch_size, *(-1 if size is None else size for size in shape.as_list()[1:])]
    return build("TensorListStack", sink.flow, sizes, element_dtype=sink.dtype, name="outputs")


def _reverse(x: TensorInput, lengths: TensorInput | None, time_axis: int) -> Tensor:
    if lengths is None:
        return arrays.reverse(x, [time_axis])
    return arrays.reverse_sequence(x, lengths, time_axis, 1 - time_axis)


def bidirectional_dynamic_rnn(
    cell_fw: RNNCell,
    cell_bw: RNNCell,
    inputs: Nest,
    sequence_length: TensorInput | None = None,
    initial_state_fw: Nest = None,
    initial_state_bw: Nest = None,
    dtype: DTypeLike | None = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Scope = None,
) -> tuple[tuple[Nest, Nest], tuple[Nest, Nest]]:
    """`dynamic_rnn` forwards and backwards. Returns the two outputs, and the two last states."""
    reverse = partial(_reverse, lengths=sequence_length, time_axis=0 if time_major else 1)
    options = dtype, parallel_iterations, swap_memory, time_major
    with variable_scope(scope or "bidirectional_rnn", values=flatten(inputs)):
        forward = dynamic_rnn(cell_fw, inputs, sequence_length, initial_state_fw, *options, "fw")
        inputs = map_leaves(reverse, inputs)
        backward = dynamic_rnn(cell_bw, inputs, sequence_length, initial_state_bw, *options, "bw")
        return (forward[0], map_leaves(reverse, backward[0])), (forward[1], backward[1])


def static_rnn(
    cell: RNNCell,
    inputs: Sequence[Nest],
    initial_state: Nest = None,
    dtype: DTypeLike | None = None,
    sequence_length: TensorInput | None = None,
    scope: Scope = None,
) -> tuple[list[Nest], Nest]:
    """`dynamic_rnn` unrolled, with a list of one input and of one output for each step."""
    if not isinstance(inputs, list | tuple) or not inputs:
        raise DTypeError(f"`inputs` must be a list, as `tg.unstack` gives, but is {inputs!r}.")
    with variable_scope(scope or "rnn", values=flatten(inputs)) as entered:
        batch_size = dimension(convert_to_tensor(flatten(inputs)[0]), 0)
        state, outputs = _start(cell, initial_state, batch_size, dtype), []
        lengths = _lengths(sequence_length, batch_size)
        for time, each in enumerate(inputs):
            output, state = _step(cell, each, state, time, lengths)
            outputs.append(output)
            entered.reuse_variables()
        return outputs, state


def static_bidirectional_rnn(
    cell_fw: RNNCell,
    cell_bw: RNNCell,
    inputs: Sequence[Nest],
    initial_state_fw: Nest = None,
    initial_state_bw: Nest = None,
    dtype: DTypeLike | None = None,
    sequence_length: TensorInput | None = None,
    scope: Scope = None,
) -> tuple[list[Nest], Nest, Nest]:
    """`static_rnn` forwards and backwards. Returns the outputs side by side, and both states."""

    def reverse(steps: Sequence[Nest]) -> list[Nest]:
        if sequence_length is None:
            return list(reversed(steps))
        stacked = map(arrays.stack, zip(*map(flatten, steps)))
        columns = [arrays.unstack(_reverse(each, sequence_length, 0)) for each in stacked]
        return [pack_as(steps[0], leaves) for leaves in zip(*columns)]

    options = dtype, sequence_length
    with variable_scope(scope or "bidirectional_rnn", values=flatten(inputs)):
        forward, state_fw = static_rnn(cell_fw, inputs, initial_state_fw, *options, "fw")
        backward, state_bw = static_rnn(cell_bw, reverse(inputs), initial_state_bw, *options, "bw")
        pairs = zip(flatten(forward), flatten(reverse(backward)))
        return pack_as(forward, [arrays.concat(pair, 1) for pair in pairs]), state_fw, state_bw
