"""Fused recurrent cells, and connectionist temporal classification."""

from __future__ import annotations

from tensorgraph.builder import build, build_all
from tensorgraph.errors import GraphError
from tensorgraph.graph import Operation, Tensor
from tensorgraph.ops import arrays, math
from tensorgraph.ops.arrays.sizes import dimension
from tensorgraph.ops.math.gradient_helpers import masked
from tensorgraph.ops.rules.backprop_kernels import build_like
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule, no_gradient
from tensorgraph.ops.rules.shape_tables import signatures
from tensorgraph.ops.sparse import sparse_of_rank
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import shapes
from tensorgraph.values.dims import Size
from tensorgraph.values.shapes import Shape

_BLOCK_LSTM_INPUTS = "[t, b, i], [b, c], [b, c], [r, g], [c], [c], [c], [g]"

signatures(
    {
        "[t, b, c], [n, 2], [n], [b] -> [b], [t, b, c]": "CTCLoss CTCLossV2",
        "[?, b, ?], [b] -> [n, 2], [n], [2], [b, 1]": "CTCGreedyDecoder",
        "[b, ?], [b, c], [b, c] ->" + " [b, c]" * 7: "LSTMBlockCell",
        "[b, ?], [b, c], [?, ?], [?, c] ->" + " [b, c]" * 4: "GRUBlockCell",
        f"[], {_BLOCK_LSTM_INPUTS} -> {_BLOCK_LSTM_INPUTS}": "BlockLSTMGrad BlockLSTMGradV2",
        "-> [1]": "CudnnRNNParamsSize",
        "-> [?]": "CudnnRNNCanonicalToParams CudnnRNNCanonicalToParamsV2",
    }
)
no_gradient("CTCGreedyDecoder CTCBeamSearchDecoder CudnnRNNParamsSize")
op_traits("LSTMBlockCellGrad GRUBlockCellGrad", input_ranks={"x w_ru": 2})
op_traits("CudnnRNN CudnnRNNV2 CudnnRNNV3", input_ranks={"params sequence_lengths": 1})
op_traits("CudnnRNNParamsToCanonical CudnnRNNParamsToCanonicalV2", input_ranks={"params": 1})
op_traits("CudnnRNNParamsSize", input_ranks={"num_layers num_units input_size": 0})


@shape_rule("CTCBeamSearchDecoder")
def _beam_search(node: Node) -> Inferred:
    scores, lengths = node.inputs
    batch = shapes.merge_dims(scores.with_rank(3)[1], lengths.with_rank(1)[0], "the batch sizes")
    return [*sparse_of_rank(2, len(node.dtypes) // 3), (batch, node.attrs["top_paths"])]


@gradient_rule("CTCLoss CTCLossV2")
def _ctc_loss_gradient(op: Operation, gradient: Tensor, _: Tensor) -> Gradients:
    derivative = build("PreventGradient", op.output(1), message="CTC has no second derivative")
    return arrays.expand_dims(gradient, -1) * derivative


def _batch_and_cells(node: Node, state: str) -> tuple[Size, Size]:
    batch, cells = node.input(state).with_rank(2)
    return shapes.merge_dims(node.input("x").dim(-2), batch, "the batch sizes"), cells


@shape_rule("LSTMBlockCellGrad")
def _lstm_cell_grad(node: Node) -> Inferred:
    batch, cells = _batch_and_cells(node, "cs_prev")
    return [(batch, cells), (batch, 4 * cells), *[(cells,)] * 3]


@gradient_rule("LSTMBlockCell")
def _lstm_cell_gradient(op: Operation, *gradients: Tensor) -> Gradients:
    """Not `LSTMBlockCellGrad`, which may zero the peephole weights before it reads them."""
    x, previous, hidden, weights, *peepholes, _ = op.inputs
    i, cs, f, o, ci, co, _ = op.outputs
    d_i, d_cs, d_f, d_o, d_ci, d_co, d_h = gradients
    has_peepholes, clip = int(op.get_attr("use_peephole")), op.get_attr("cell_clip")
    to_i, to_f, to_o = (vector * has_peepholes for vector in peepholes)
    # From here on, these are the gradients from before each activation.
    d_o = build("SigmoidGrad", o, d_o + d_h * co)
    d_cs += build("TanhGrad", co, d_co + d_h * o) + d_o * to_o
    d_cs = masked(abs(cs) < clip, d_cs) if clip > 0 else d_cs
    d_i = build("SigmoidGrad", i, d_i + d_cs * ci)
    d_f = build("SigmoidGrad", f, d_f + d_cs * previous)
    d_gates = arrays.concat([d_i, build("TanhGrad", ci, d_ci + d_cs * i), d_f, d_o], 1)

    d_both, width = math.matmul(d_gates, weights, transpose_b=True), dimension(x, 1)
    d_previous = d_cs * f + d_i * to_i + d_f * to_f
    d_weights, d_bias = _layer_gradients(x, hidden, d_gates)
    seen = (d_i * previous, d_f * previous, d_o * cs)
    d_peepholes = [math.reduce_sum(terms, 0) * has_peepholes for terms in seen]
    return d_both[:, :width], d_previous, d_both[:, width:], d_weights, *d_peepholes, d_bias


@gradient_rule("GRUBlockCell")
def _gru_cell_gradient(op: Operation, *gradients: Tensor) -> Gradients:
    """Only the output is differentiable; the gates are saved for the backward kernel."""
    (x, hidden), reset = op.inputs[:2], op.output()
    operands = (*op.inputs, *op.outputs[:3], gradients[3])
    d_x, d_hidden, d_candidate, d_gates = build_all("GRUBlockCellGrad", *operands)
    gates = _layer_gradients(x, hidden, d_gates)
    candidate = _layer_gradients(x, hidden * reset, d_candidate)
    return d_x, d_hidden, gates[0], candidate[0], gates[1], candidate[1]


def _layer_gradients(x: Tensor, state: Tensor, gradient: Tensor) -> tuple[Tensor, Tensor]:
    """The gradients of the weights and the bias in `concat([x, state], 1) @ weights + bias`."""
    d_weights = math.matmul(arrays.concat([x, state], 1), gradient, transpose_a=True)
    return d_weights, math.reduce_sum(gradient, 0)


@shape_rule("GRUBlockCellGrad")
def _gru_cell_grad(node: Node) -> Inferred:
    batch, cells = _batch_and_cells(node, "h_prev")
    gates = shapes.merge_dims(2 * cells, node.input("w_ru").dim(1), "the numbers of gates")
    return [(batch, node.input("x").dim(1)), (batch, cells), (batch, cells), (batch, gates)]


@shape_rule("BlockLSTM BlockLSTMV2")
def _block_lstm(node: Node) -> Inferred:
    batch, cells = _batch_and_cells(node, "cs_prev")
    cells = shapes.merge_dims(cells, node.input("b").with_rank(1)[0] // 4, "the numbers of cells")
    return [(node.input("x").with_rank(3)[0], batch, cells)] * 7


@gradient_rule("BlockLSTM BlockLSTMV2")
def _block_lstm_gradient(op: Operation, *gradients: Tensor) -> Gradients:
    """Only cell states and outputs are differentiable; the gates are for the backward kernel."""
    operands = (*op.inputs, *op.outputs, gradients[1], gradients[6])
    op_type = op.type.replace("LSTM", "LSTMGrad")
    return None, *build_like(op, op_type, *operands, use_peephole=op.get_attr("use_peephole"))


@shape_rule("CudnnRNN CudnnRNNV2 CudnnRNNV3")
def _cudnn_rnn(node: Node) -> Inferred:
    sequence, hidden = (fact.with_rank(3) for fact in node.inputs[:2])
    directions = 2 if node.attrs["direction"] == b"bidirectional" else 1
    cell: Shape = ()
    if node.attrs["rnn_mode"] == b"lstm":
        # Only a projection makes the cell state wider than the hidden one.
        alike = (*hidden[:2], None) if node.attrs.get("num_proj") else hidden
        cell = shapes.merge(alike, node.inputs[2].shape)
    return [(*sequence[:2], directions * hidden[2]), hidden, cell]


@shape_rule("CudnnRNNBackprop CudnnRNNBackpropV2 CudnnRNNBackpropV3")
def _cudnn_rnn_backprop(node: Node) -> Inferred:
    sequence, hidden, cell, weights = (fact.shape for fact in node.inputs[:4])
    return [sequence, hidden, cell if node.attrs["rnn_mode"] == b"lstm" else (), weights]


@gradient_rule("CudnnRNN CudnnRNNV2 CudnnRNNV3")
def _cudnn_rnn_gradient(op: Operation, *gradients: Tensor) -> Gradients:
    if not op.get_attr("is_training"):
        raise GraphError(f"{op.type} keeps what its gradient needs only with `is_training` set.")
    operands = (*op.inputs, *op.outputs[:3], *gradients[:3], *op.outputs[3:])
    return build_like(op, op.type.replace("RNN", "RNNBackprop"), *operands)


@shape_rule("CudnnRNNParamsToCanonical CudnnRNNParamsToCanonicalV2")
def _cudnn_weights(node: Node) -> Inferred:
    matrices = node.attrs["num_params_weights" if node.type.endswith("V2") else "num_params"]
    return [(None, None) if index < matrices else (None,) for index in range(len(node.dtypes))]
