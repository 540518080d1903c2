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
from tensorgraph.train.optimizers import (
    FtrlOptimizer as FtrlOptimizer,
    ProximalAdagradOptimizer as ProximalAdagradOptimizer,
    ProximalGradientDescentOptimizer as ProximalGradientDescentOptimizer,
)
from tensorgraph.train.schedules import (
    create_global_step as create_global_step,
    global_step as global_step,
    natural_exp_decay as natural_exp_decay,
    inverse_time_decay as inverse_time_decay,
    polynomial_decay as polynomial_decay,
    cosine_decay as cosine_decay,
    cosine_decay_restarts as cosine_decay_restarts,
    linear_cosine_decay as linear_cosine_decay,
    piecewise_constant as piecewise_constant,
    piecewise_constant_decay as piecewise_constant_decay,
)
from tensorgraph.train.moving_averages import (
    ExponentialMovingAverage as ExponentialMovingAverage,
)
from tensorgraph.train.graph_export import (
    export_meta_graph as export_meta_graph,
    write_graph as write_graph,
)
from tensorgraph.train.graph_import import (
    import_meta_graph as import_meta_graph,
)
from tensorgraph.train.checkpoints import (
    checkpoint_exists as checkpoint_exists,
    get_checkpoint_state as get_checkpoint_state,
    init_from_checkpoint as init_from_checkpoint,
    list_variables as list_variables,
    load_checkpoint as load_checkpoint,
    load_variable as load_variable,
)
from tensorgraph.train.saver import Saver as Saver
from tensorgraph.train.schedules import (
    exponential_decay as exponential_decay,
    get_global_step as get_global_step,
    get_or_create_global_step as get_or_create_global_step,
)

export_all(globals())
