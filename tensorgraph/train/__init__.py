"""Optimizers, learning rates and checkpoints, offered as `tg.train`."""

from tensorgraph.saved_model.checkpoint.state_file import latest_checkpoint
from tensorgraph.train.optimizer import Optimizer
from tensorgraph.train.optimizers import (
    AdadeltaOptimizer,
    AdagradOptimizer,
    AdamOptimizer,
    GradientDescentOptimizer,
    MomentumOptimizer,
    RMSPropOptimizer,
)
from tensorgraph.train.saver import Saver
from tensorgraph.train.schedules import (
    exponential_decay,
    get_global_step,
    get_or_create_global_step,
)

__all__ = [
    "AdadeltaOptimizer",
    "AdagradOptimizer",
    "AdamOptimizer",
    "GradientDescentOptimizer",
    "MomentumOptimizer",
    "Optimizer",
    "RMSPropOptimizer",
    "Saver",
    "exponential_decay",
    "get_global_step",
    "get_or_create_global_step",
    "latest_checkpoint",
]
