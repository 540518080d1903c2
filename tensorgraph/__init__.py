"""Build, read, check, edit, draw, write and run TensorFlow graphs without TensorFlow.

The names in `__all__` are public. The modules that they come from are not.
"""

import importlib as _importlib
import typing as _typing

from tensorgraph import errors, moved_modules  # noqa: F401
from tensorgraph.autodiff import *
from tensorgraph.builder import convert_to_tensor
from tensorgraph.builder.collections import (
    GraphKeys,
    add_to_collection,
    get_collection,
    get_collection_ref,
)
from tensorgraph.builder.scopes import (
    colocate_with,
    control_dependencies,
    device,
    disable_eager_execution,
    disable_v2_behavior,
    get_default_graph,
    name_scope,
    reset_default_graph,
)
from tensorgraph.control_flow import *
from tensorgraph.errors import Error
from tensorgraph.graph import Function, Graph, Operation, Tensor
from tensorgraph.graph.hooks import hooks as _hooks
from tensorgraph.ops import image, nn, raw_ops
from tensorgraph.ops.arrays import *
from tensorgraph.ops.basics import (
    constant,
    group,
    identity,
    no_op,
    placeholder,
    placeholder_with_default,
    stop_gradient,
)
from tensorgraph.ops.debugging import assert_equal, check_numerics, print
from tensorgraph.ops.math import *
from tensorgraph.ops.random import *
from tensorgraph.ops.raw_functions import UnknownOpError as _UnknownOpError
from tensorgraph.ops.rules.gradients import IndexedSlices, gradient_rule, no_gradient
from tensorgraph.proto.graph_pb2 import GraphDef, NodeDef
from tensorgraph.registry.rules import shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values.attrs import FunctionRef
from tensorgraph.values.dtypes import (
    DType,
    as_dtype,
    bfloat16,
    complex64,
    complex128,
    float4_e2m1fn,
    float8_e4m3b11fnuz,
    float8_e4m3fn,
    float8_e4m3fnuz,
    float8_e5m2,
    float8_e5m2fnuz,
    float16,
    float32,
    float64,
    int2,
    int4,
    int8,
    int16,
    int32,
    int64,
    qint8,
    qint16,
    qint32,
    quint8,
    quint16,
    resource,
    string,
    uint2,
    uint4,
    uint8,
    uint16,
    uint32,
    uint64,
    variant,
)
from tensorgraph.values.dtypes import bool_ as bool
from tensorgraph.values.tensor_shape import TensorShape
from tensorgraph.values.tensors import make_ndarray, make_tensor_proto
from tensorgraph.variables import *
from tensorgraph.version import __version__

half, double, newaxis = float16, float64, None

# These load on first use, so that a program pays only for the parts that it needs.
_ON_FIRST_USE = {
    "analysis.check.checker": ("check",),
    "analysis.diff.graphs": ("diff",),
    "analysis.summary": ("summarize",),
    "formats": ("dumps", "load", "loads", "save"),
    "views.draw": ("draw",),
    "model.model": ("Model",),
    "saved_model.checkpoint": ("read_checkpoint", "write_checkpoint"),
    "saved_model.loader": ("load_model",),
    "saved_model.npz": ("export_weights",),
    "saved_model.writer": ("save_model",),
    "runtime": (
        "EventWriter",
        "RunMetadata",
        "RunOptions",
        "Session",
        "can_run",
        "execute",
        "first_gpu",
        "get_default_session",
        "library_info",
        "list_devices",
        "load_op_library",
        "register_ops",
        "tensorboard",
    ),
    "transforms": ("import_graph_def",),
    "transforms.freeze": ("freeze",),
    "proto.config_pb2": ("ConfigProto",),
}

if _typing.TYPE_CHECKING:
    from tensorgraph import datasets, train, transforms
    from tensorgraph.analysis.check.checker import check
    from tensorgraph.analysis.diff.graphs import diff
    from tensorgraph.analysis.summary import summarize
    from tensorgraph.formats import *
    from tensorgraph.model.model import Model
    from tensorgraph.proto.config_pb2 import ConfigProto
    from tensorgraph.runtime import *
    from tensorgraph.saved_model.checkpoint import read_checkpoint, write_checkpoint
    from tensorgraph.saved_model.loader import load_model
    from tensorgraph.saved_model.npz import export_weights
    from tensorgraph.saved_model.writer import save_model
    from tensorgraph.transforms import import_graph_def
    from tensorgraph.transforms.freeze import freeze
    from tensorgraph.views.draw import draw
else:

    def __getattr__(name: str) -> object:
        if name in ("datasets", "train", "transforms"):
            return _importlib.import_module(f"tensorgraph.{name}")
        for module, names in _ON_FIRST_USE.items():
            if name in names:
                globals()[name] = getattr(_importlib.import_module(f"tensorgraph.{module}"), name)
                return globals()[name]
        hint = errors.suggest(name, __all__) if not name.startswith("_") else ""
        if name in ("math", "linalg", "random", "debugging", "initializers", "compat"):
            hint = " Use the flat names, such as `tg.log`, `tg.norm` and `tg.random_normal`."
        elif name in ("layers", "data", "summary", "estimator", "keras", "tables_initializer"):
            hint = " It is not offered: see what differs from TF1 in docs/authoring.md."
        raise _UnknownOpError(f"tensorgraph has no {name!r}.{hint}")

    def __dir__() -> list[str]:
        return __all__


_hooks.load = lambda package: _importlib.import_module(f"tensorgraph.{package}")

# fmt: off
__all__ = [
    # Graphs
    "Function", "FunctionRef", "Graph", "GraphKeys", "Operation", "Tensor", "TensorShape",
    "ConfigProto", "GraphDef", "NodeDef", "Error", "errors", "__version__",
    # Dtypes and values
    "DType", "as_dtype", "make_ndarray", "make_tensor_proto", "newaxis", "float32", "float64",
    "int32", "uint8", "int16", "int8", "string", "complex64", "int64", "bool", "qint8", "quint8",
    "qint32", "bfloat16", "qint16", "quint16", "uint16", "complex128", "float16", "resource",
    "variant", "uint32", "uint64", "float8_e5m2", "float8_e4m3fn", "float8_e4m3fnuz",
    "float8_e4m3b11fnuz", "float8_e5m2fnuz", "int4", "uint4", "int2", "uint2", "float4_e2m1fn",
    "half", "double",
    # Building
    "add_to_collection", "colocate_with", "constant", "control_dependencies", "convert_to_tensor",
    "device", "disable_eager_execution", "disable_v2_behavior", "get_collection",
    "get_default_graph", "group", "identity", "name_scope", "no_op", "placeholder",
    "placeholder_with_default", "raw_ops", "reset_default_graph", "get_collection_ref",
    # Math
    "abs", "acos", "acosh", "add", "add_n", "argmax", "argmin", "asin", "asinh", "atan", "atan2",
    "atanh", "cast", "ceil", "cholesky", "clip_by_global_norm", "clip_by_norm", "clip_by_value",
    "complex", "conj", "cos", "cosh", "cumprod", "cumsum", "digamma", "div_no_nan", "divide",
    "einsum", "equal", "erf", "erfc", "exp", "expm1", "floor", "floordiv", "floormod",
    "global_norm", "greater", "greater_equal", "imag", "is_finite", "is_inf", "is_nan", "less",
    "less_equal", "lgamma", "log", "log1p", "logical_and", "logical_not", "logical_or",
    "logical_xor", "matmul", "matrix_determinant", "matrix_inverse", "matrix_solve",
    "matrix_triangular_solve", "maximum", "minimum", "mod", "multiply", "negative", "norm",
    "not_equal", "pow", "real", "reciprocal", "reduce_all", "reduce_any", "reduce_logsumexp",
    "reduce_max", "reduce_mean", "reduce_min", "reduce_prod", "reduce_sum", "round", "rsqrt",
    "segment_max", "segment_mean", "segment_min", "segment_prod", "segment_sum", "sigmoid", "sign",
    "sin", "sinh", "sqrt", "square", "squared_difference", "subtract", "tan", "tanh", "tensordot",
    "truediv", "unsorted_segment_max", "unsorted_segment_mean", "unsorted_segment_min",
    "unsorted_segment_prod", "unsorted_segment_sum",
    # Arrays
    "batch_to_space_nd", "bitcast", "boolean_mask", "broadcast_dynamic_shape", "broadcast_to",
    "concat", "depth_to_space", "diag", "diag_part", "dynamic_partition", "dynamic_stitch",
    "ensure_shape", "expand_dims", "eye", "fill", "gather", "gather_nd", "invert_permutation",
    "matrix_band_part", "matrix_diag", "matrix_diag_part", "matrix_set_diag", "matrix_transpose",
    "one_hot", "ones", "ones_like", "pad", "range", "rank", "reshape", "reverse",
    "reverse_sequence", "roll", "scatter_nd", "sequence_mask", "setdiff1d", "shape", "shape_n",
    "size", "slice", "space_to_batch_nd", "space_to_depth", "split", "squeeze", "stack",
    "strided_slice", "tensor_scatter_nd_add", "tensor_scatter_nd_sub", "tensor_scatter_nd_update",
    "tile", "transpose", "unique", "unique_with_counts", "unstack", "where", "where_v2", "zeros",
    "zeros_like",
    # Other families
    "image", "nn", "multinomial", "random_normal", "random_shuffle", "random_uniform",
    "set_random_seed", "truncated_normal", "assert_equal", "check_numerics", "print",
    # Control flow and functions
    "TensorArray", "case", "cond", "function", "map_fn", "scan", "while_loop",
    # Variables and training
    "AUTO_REUSE", "Variable", "assign", "assign_add", "assign_sub", "constant_initializer",
    "get_variable", "get_variable_scope", "global_variables", "global_variables_initializer",
    "glorot_uniform_initializer", "local_variables_initializer", "ones_initializer",
    "random_normal_initializer", "random_uniform_initializer", "train", "trainable_variables",
    "truncated_normal_initializer", "variable_scope", "variables_initializer", "zeros_initializer",
    "datasets", "local_variables", "scatter_add", "scatter_sub", "scatter_update",
    # Gradients, and rules for your own ops
    "gradients", "IndexedSlices", "stop_gradient", "gradient_rule", "no_gradient", "shape_rule",
    "op_traits",
    # Files and models
    "dumps", "load", "loads", "save", "draw", "load_model", "save_model", "read_checkpoint",
    "write_checkpoint", "Model", "freeze", "export_weights",
    # Running
    "EventWriter", "RunMetadata", "RunOptions", "Session", "can_run", "execute", "first_gpu",
    "get_default_session", "library_info", "list_devices", "load_op_library", "register_ops",
    "tensorboard",
    # Checking and editing
    "check", "diff", "summarize", "import_graph_def", "transforms",
]
# fmt: on
