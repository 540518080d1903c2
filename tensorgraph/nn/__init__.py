"""Activations, convolutions, pooling, normalization, losses and embeddings."""

from tensorgraph.exports import export_all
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

export_all(globals())
