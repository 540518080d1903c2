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
from tensorgraph.registry.rules import Inferred, Node, shape_rule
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


@shape_rule("CTCBeamSearchDecoder")
def _beam_search(node: Node) -> Inferred:
    scores, lengths = node.inputs
    batch = shapes.merge_dims(scores.with_rank(3)[1], lengths.with_rank(1)[0], "the batch sizes")
    paths = node.attrs["top_paths"]
    counts = shapes.tracked([None] * (len(node.dtypes) // 3))
    return [
        *[(n, 2) for n in counts],
        *[(n,) for n in counts],
        *[(2,)] * len(counts),
        (batch, paths),
    ]


@gradient_rule("CTCLoss CTCLossV2")
def _ctc_loss_gradient(op: Operation, gradient: Tensor, _: Tensor) -> Gradients:
    slope = build("PreventGradient", op.output(1), message="CTC has no second derivative")
    return arrays.expand_dims(gradient, -1) * slope


def _batch_and_cells(node: Node, state: str) -> tuple[Size, Size]:
    batch, cells = node.input(state).with_rank(2)
    return shapes.merge_dims(node.input("x").dim(-2), batch, "the batch sizes"), cells


@shape_rule("LSTMBlockCellGrad")
def _lstm_cell_grad(node: Node) -> Inferred:
    batch, cells = _batch_and_cells(node, "cs_prev")
    return [(batch, cells), (batch, 4 * cells), *[(cells,)] * 3]


@gradient_rule("LSTMBlockCell")
def _lstm_cell_gradient(op: Operation, *gradients: Tensor) -> Gradients:
    """Spelled out, since `LSTMBlockCellGrad` may zero the peephole weights before it reads them."""
    x, previous, hidden, weights, *peepholes, _ = op.inputs
    i, cs, f, o, ci, co, _ = op.outputs
    of_i, of_cs, of_f, of_o, of_ci, of_co, of_h = gradients
    has_peepholes, clip = int(op.get_attr("use_peephole")), op.get_attr("cell_clip")
    to_i, to_f, to_o = (vector * has_peepholes for vector in peepholes)
    # From here on, these are the gradients from before each activation.
    of_o = build("SigmoidGrad", o, of_o + of_h * co)
    of_cs += build("TanhGrad", co, of_co + of_h * o) + of_o * to_o
    of_cs = masked(abs(cs) < clip, of_cs) if clip > 0 else of_cs
    of_i = build("SigmoidGrad", i, of_i + of_cs * ci)
    of_f = build("SigmoidGrad", f, of_f + of_cs * previous)
    of_gates = arrays.concat([of_i, build("TanhGrad", ci, of_ci + of_cs * i), of_f, of_o], 1)

    of_both, width = math.matmul(of_gates, weights, transpose_b=True), dimension(x, 1)
    of_previous = of_cs * f + of_i * to_i + of_f * to_f
    of_weights, of_bias = _layer_gradients(x, hidden, of_gates)
    seen = (of_i * previous, of_f * previous, of_o * cs)
    of_peepholes = [math.reduce_sum(terms, 0) * has_peepholes for terms in seen]
    return of_both[:, :width], of_previous, of_both[:, width:], of_weights, *of_peepholes, of_bias


@gradient_rule("GRUBlockCell")
def _gru_cell_gradient(op: Operation, *gradients: Tensor) -> Gradients:
    """Only the output passes a gradient on; the gates are for this kernel."""
    (x, hidden), reset = op.inputs[:2], op.output()
    operands = (*op.inputs, *op.outputs[:3], gradients[3])
    of_x, of_hidden, of_candidate, of_gates = build_all("GRUBlockCellGrad", *operands)
    gates = _layer_gradients(x, hidden, of_gates)
    candidate = _layer_gradients(x, hidden * reset, of_candidate)
    return of_x, of_hidden, gates[0], candidate[0], gates[1], candidate[1]


def _layer_gradients(x: Tensor, state: Tensor, gradient: Tensor) -> tuple[Tensor, Tensor]:
    """Those of the weights and the bias in `concat([x, state], 1) @ weights + bias`."""
    of_weights = math.matmul(arrays.concat([x, state], 1), gradient, transpose_a=True)
    return of_weights, math.reduce_sum(gradient, 0)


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
    """Only the cell states and the outputs pass a gradient on; the gates are for this kernel."""
    operands = (*op.inputs, *op.outputs, gradients[1], gradients[6])
    op_type = op.type.replace("LSTM", "LSTMGrad")
    return None, *build_like(op, op_type, *operands, use_peephole=op.get_attr("use_peephole"))


@shape_rule("CudnnRNN CudnnRNNV2 CudnnRNNV3")
def _cudnn_rnn(node: Node) -> Inferred:
    sequence, hidden = (fact.with_rank(3) for fact in node.inputs[:2])
    directions = 2 if node.attrs["direction"] == b"bidirectional" else 1
    cell: Shape = ()
    if _is_lstm(node):
        # Only a projection makes the cell state wider than the hidden one.
        alike = (*hidden[:2], None) if node.attrs.get("num_proj") else hidden
        cell = shapes.merge(alike, node.inputs[2].shape)
    return [(*sequence[:2], directions * hidden[2]), hidden, cell]


@shape_rule("CudnnRNNBackprop CudnnRNNBackpropV2 CudnnRNNBackpropV3")
def _cudnn_rnn_backprop(node: Node) -> Inferred:
    sequence, hidden, cell, weights = (fact.shape for fact in node.inputs[:4])
    return [sequence, hidden, cell if _is_lstm(node) else (), weights]


@gradient_rule("CudnnRNN CudnnRNNV2 CudnnRNNV3")
def _cudnn_rnn_gradient(op: Operation, *gradients: Tensor) -> Gradients:
    if not op.get_attr("is_training"):
        raise GraphError(f"{op.type} keeps what its gradient needs only with `is_training` set.")
    operands = (*op.inputs, *op.outputs[:3], *gradients[:3], *op.outputs[3:])
    return build_like(op, op.type.replace("RNN", "RNNBackprop"), *operands)


def _is_lstm(node: Node) -> bool:
    return bool(node.attrs["rnn_mode"] == b"lstm")


@shape_rule("CudnnRNNParamsToCanonical CudnnRNNParamsToCanonicalV2")
def _cudnn_weights(node: Node) -> Inferred:
    matrices = node.attrs["num_params_weights" if node.type.endswith("V2") else "num_params"]
    return [(None, None) if index < matrices else (None,) for index in range(len(node.dtypes))]
