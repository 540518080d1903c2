"""Optimizers, learning rates and checkpoints, offered as `tg.train`."""

from tensorgraph.exports import export_all
from tensorgraph.proto.example_pb2 import (
    BytesList as BytesList,
    Example as Example,
    Feature as Feature,
    FeatureList as FeatureList,
    FeatureLists as FeatureLists,
    Features as Features,
    FloatList as FloatList,
    Int64List as Int64List,
    SequenceExample as SequenceExample,
)
from tensorgraph.saved_model.checkpoint.state_file import latest_checkpoint as latest_checkpoint
from tensorgraph.summary.file_writer import summary_iterator as summary_iterator
from tensorgraph.train.optimizer import Optimizer as Optimizer
from tensorgraph.train.optimizers import (
    AdadeltaOptimizer as AdadeltaOptimizer,
    AdagradOptimizer as AdagradOptimizer,
    AdamOptimizer as AdamOptimizer,
    GradientDescentOptimizer as GradientDescentOptimizer,
    MomentumOptimizer as MomentumOptimizer,
    RMSPropOptimizer as RMSPropOptimizer,
)
from tensorgraph.train.saver import Saver as Saver
from tensorgraph.train.schedules import (
    exponential_decay as exponential_decay,
    get_global_step as get_global_step,
    get_or_create_global_step as get_or_create_global_step,
)

export_all(globals())
