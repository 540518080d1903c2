"""Connectionist temporal classification. The last class is the blank."""

from __future__ import annotations

from tensorgraph.builder import build, build_all, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays
from tensorgraph.ops.basics import cast
from tensorgraph.ops.nn.normalization import upcast
from tensorgraph.ops.nn.windows import either
from tensorgraph.ops.sparse_tensor import SparseInput, SparseTensor


def ctc_loss(
    labels: SparseInput,
    inputs: TensorInput | None = None,
    sequence_length: TensorInput | None = None,
    preprocess_collapse_repeated: bool = False,
    ctc_merge_repeated: bool = True,
    ignore_longer_outputs_than_inputs: bool = False,
    time_major: bool = True,
    logits: TensorInput | None = None,
) -> Tensor:
    """The negative log-likelihood of each row of labels, given `[time, batch, classes]` logits."""
    labels = SparseTensor.from_value(labels)
    with op_scope(None, "CTCLoss", labels.values) as scope:
        x = convert_to_tensor(either(inputs=inputs, logits=logits))
        steps = upcast(x if time_major else arrays.transpose(x, [1, 0, 2]))
        loss = build(
            "CTCLoss",
            steps,
            labels.indices,
            labels.values,
            sequence_length,
            preprocess_collapse_repeated=preprocess_collapse_repeated,
            ctc_merge_repeated=ctc_merge_repeated,
            ignore_longer_outputs_than_inputs=ignore_longer_outputs_than_inputs,
            name=scope,
        )
        return cast(loss, x.dtype)


def ctc_greedy_decoder(
    inputs: TensorInput,
    sequence_length: TensorInput,
    merge_repeated: bool = True,
    blank_index: int | None = None,
) -> tuple[list[SparseTensor], Tensor]:
    """A list of one sparse matrix with the likeliest class of each step, and the negated scores."""
    *parts, scores = build_all(
        "CTCGreedyDecoder",
        inputs,
        sequence_length,
        merge_repeated=merge_repeated,
        blank_index=blank_index,
    )
    return [SparseTensor(*parts)], scores


def ctc_beam_search_decoder(
    inputs: TensorInput,
    sequence_length: TensorInput,
    beam_width: int = 100,
    top_paths: int = 1,
    merge_repeated: bool = True,
) -> tuple[list[SparseTensor], Tensor]:
    """A sparse matrix of labels for each of the `top_paths` best paths, and their scores."""
    *parts, scores = build_all(
        "CTCBeamSearchDecoder",
        inputs,
        sequence_length,
        beam_width=beam_width,
        top_paths=top_paths,
        merge_repeated=merge_repeated,
    )
    return [SparseTensor(*parts[path::top_paths]) for path in range(top_paths)], scores
