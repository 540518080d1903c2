"""Neural network ops. `tensorgraph.nn` offers their functions."""

from tensorgraph.ops.nn import (  # noqa: F401
    activations,
    convolution,
    losses,
    normalization,
    pooling,
    quantization,
    recurrent,
    selection,
)
