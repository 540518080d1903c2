"""Activations, convolutions, pooling, normalization, losses and embeddings."""

from tensorgraph.exports import export_all
from tensorgraph.math import zero_fraction as zero_fraction
from tensorgraph.nn import rnn_cell as rnn_cell
from tensorgraph.nn.ctc import (
    ctc_beam_search_decoder as ctc_beam_search_decoder,
    ctc_greedy_decoder as ctc_greedy_decoder,
    ctc_loss as ctc_loss,
)
from tensorgraph.nn.embeddings import (
    embedding_lookup_sparse as embedding_lookup_sparse,
    safe_embedding_lookup_sparse as safe_embedding_lookup_sparse,
)
from tensorgraph.nn.functions import (
    batch_norm_with_global_normalization as batch_norm_with_global_normalization,
    crelu as crelu,
    log_poisson_loss as log_poisson_loss,
    normalize_moments as normalize_moments,
    relu_layer as relu_layer,
    sufficient_statistics as sufficient_statistics,
    weighted_moments as weighted_moments,
)
from tensorgraph.nn.rnn import (
    bidirectional_dynamic_rnn as bidirectional_dynamic_rnn,
    dynamic_rnn as dynamic_rnn,
    static_bidirectional_rnn as static_bidirectional_rnn,
    static_rnn as static_rnn,
)
from tensorgraph.nn.sampled_losses import (
    nce_loss as nce_loss,
    sampled_softmax_loss as sampled_softmax_loss,
)
from tensorgraph.nn.windows import (
    atrous_conv2d_transpose as atrous_conv2d_transpose,
    avg_pool1d as avg_pool1d,
    avg_pool2d as avg_pool2d,
    avg_pool_v2 as avg_pool_v2,
    conv1d_transpose as conv1d_transpose,
    conv2d_backprop_filter as conv2d_backprop_filter,
    conv2d_backprop_input as conv2d_backprop_input,
    conv_transpose as conv_transpose,
    convolution as convolution,
    depthwise_conv2d_native as depthwise_conv2d_native,
    dilation2d as dilation2d,
    erosion2d as erosion2d,
    fractional_avg_pool as fractional_avg_pool,
    fractional_max_pool as fractional_max_pool,
    max_pool1d as max_pool1d,
    max_pool2d as max_pool2d,
    max_pool_v2 as max_pool_v2,
    max_pool_with_argmax as max_pool_with_argmax,
    pool as pool,
)
from tensorgraph.ops.arrays import (
    depth_to_space as depth_to_space,
    space_to_depth as space_to_depth,
)
from tensorgraph.random import (
    all_candidate_sampler as all_candidate_sampler,
    fixed_unigram_candidate_sampler as fixed_unigram_candidate_sampler,
    learned_unigram_candidate_sampler as learned_unigram_candidate_sampler,
    log_uniform_candidate_sampler as log_uniform_candidate_sampler,
    uniform_candidate_sampler as uniform_candidate_sampler,
)
from tensorgraph.ops.math import sigmoid as sigmoid, tanh as tanh
from tensorgraph.ops.nn.activations import (
    bias_add as bias_add,
    dropout as dropout,
    elu as elu,
    gelu as gelu,
    leaky_relu as leaky_relu,
    log_softmax as log_softmax,
    relu as relu,
    relu6 as relu6,
    selu as selu,
    softmax as softmax,
    softplus as softplus,
    softsign as softsign,
    swish as swish,
    xw_plus_b as xw_plus_b,
)
from tensorgraph.ops.nn.convolution import (
    atrous_conv2d as atrous_conv2d,
    conv1d as conv1d,
    conv2d as conv2d,
    conv2d_transpose as conv2d_transpose,
    conv3d as conv3d,
    conv3d_transpose as conv3d_transpose,
    depthwise_conv2d as depthwise_conv2d,
    separable_conv2d as separable_conv2d,
)
from tensorgraph.ops.nn.losses import (
    l2_loss as l2_loss,
    sigmoid_cross_entropy_with_logits as sigmoid_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits as softmax_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits_v2 as softmax_cross_entropy_with_logits_v2,
    sparse_softmax_cross_entropy_with_logits as sparse_softmax_cross_entropy_with_logits,
    weighted_cross_entropy_with_logits as weighted_cross_entropy_with_logits,
)
from tensorgraph.ops.nn.normalization import (
    batch_normalization as batch_normalization,
    fused_batch_norm as fused_batch_norm,
    l2_normalize as l2_normalize,
    local_response_normalization as local_response_normalization,
    moments as moments,
)
from tensorgraph.ops.nn.pooling import (
    avg_pool as avg_pool,
    avg_pool3d as avg_pool3d,
    max_pool as max_pool,
    max_pool3d as max_pool3d,
)
from tensorgraph.ops.nn.selection import (
    embedding_lookup as embedding_lookup,
    in_top_k as in_top_k,
    top_k as top_k,
)

lrn = local_response_normalization
silu = swish

export_all(globals(), also=["rnn_cell"])
