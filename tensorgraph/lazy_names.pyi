# The public names that `tensorgraph` imports on first use. It reads this file, as type checkers do.

from tensorgraph import (
    compat as compat,
    data as data,
    datasets as datasets,
    debugging as debugging,
    graph_util as graph_util,
    image as image,
    initializers as initializers,
    io as io,
    layers as layers,
    linalg as linalg,
    lookup as lookup,
    losses as losses,
    math as math,
    metrics as metrics,
    nest as nest,
    nn as nn,
    random as random,
    rewrite as rewrite,
    signal as signal,
    sparse as sparse,
    strings as strings,
    summary as summary,
    train as train,
    transforms as transforms,
)
from tensorgraph.analysis.check.checker import check as check
from tensorgraph.analysis.diff.graphs import diff as diff
from tensorgraph.analysis.summary import summarize as summarize
from tensorgraph.formats.api import dumps as dumps, load as load, loads as loads, save as save
from tensorgraph.lookup.tables import tables_initializer as tables_initializer
from tensorgraph.model.model import Model as Model
from tensorgraph.proto.config_pb2 import (
    ConfigProto as ConfigProto,
    RunMetadata as RunMetadata,
    RunOptions as RunOptions,
)
from tensorgraph.proto.event_pb2 import (
    Event as Event,
    HistogramProto as HistogramProto,
    SessionLog as SessionLog,
    Summary as Summary,
    SummaryMetadata as SummaryMetadata,
)
from tensorgraph.runtime.eager import execute as execute
from tensorgraph.runtime.events import EventWriter as EventWriter
from tensorgraph.runtime.library import can_run as can_run, library_info as library_info
from tensorgraph.runtime.op_lists import (
    load_op_library as load_op_library,
    register_ops as register_ops,
)
from tensorgraph.runtime.session import (
    Session as Session,
    first_gpu as first_gpu,
    get_default_session as get_default_session,
    list_devices as list_devices,
)
from tensorgraph.runtime.tensorboard import tensorboard as tensorboard
from tensorgraph.saved_model.checkpoint import (
    read_checkpoint as read_checkpoint,
    write_checkpoint as write_checkpoint,
)
from tensorgraph.saved_model.loader import load_model as load_model
from tensorgraph.saved_model.npz import export_weights as export_weights
from tensorgraph.saved_model.writer import save_model as save_model
from tensorgraph.transforms import import_graph_def as import_graph_def
from tensorgraph.transforms.comparison import compare as compare
from tensorgraph.transforms.freeze import freeze as freeze
from tensorgraph.views.draw import draw as draw
from tensorgraph.views.layers.finder import find_layers as find_layers
from tensorgraph.views.layers.recognizers import layer_pattern as layer_pattern
from tensorgraph.autodiff.custom_gradients import custom_gradient as custom_gradient
from tensorgraph.autodiff.hessians import hessians as hessians
from tensorgraph.builder.collections import add_to_collections as add_to_collections
from tensorgraph.control_flow.conditionals import switch_case as switch_case
from tensorgraph.control_flow.folds import foldl as foldl, foldr as foldr
from tensorgraph.ops.arrays.grids import (
    linspace as linspace,
    meshgrid as meshgrid,
    repeat as repeat,
)
from tensorgraph.ops.arrays.sorting import (
    argsort as argsort,
    searchsorted as searchsorted,
    sort as sort,
)
from tensorgraph.ops.introspection import (
    get_static_value as get_static_value,
    is_tensor as is_tensor,
)
