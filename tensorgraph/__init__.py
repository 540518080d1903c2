"""Build, read, check, edit, draw, write and run TensorFlow graphs without TensorFlow.

The names imported here and in `lazy_names.pyi` are public. The modules that they come from are not.
"""

import importlib as _importlib
import os as _os
import typing as _typing

from tensorgraph import (
    errors as errors,
    exports as _exports,
    moved_modules,  # noqa: F401
)
from tensorgraph.autodiff import *
from tensorgraph.builder import convert_to_tensor as convert_to_tensor
from tensorgraph.builder.collections import (
    GraphKeys as GraphKeys,
    add_to_collection as add_to_collection,
    get_collection as get_collection,
    get_collection_ref as get_collection_ref,
)
from tensorgraph.builder.scopes import (
    colocate_with as colocate_with,
    control_dependencies as control_dependencies,
    device as device,
    disable_eager_execution as disable_eager_execution,
    disable_v2_behavior as disable_v2_behavior,
    get_default_graph as get_default_graph,
    name_scope as name_scope,
    reset_default_graph as reset_default_graph,
)
from tensorgraph.control_flow import *
from tensorgraph.errors import Error as Error
from tensorgraph.graph import (
    Function as Function,
    Graph as Graph,
    Operation as Operation,
    Tensor as Tensor,
)
from tensorgraph.graph.hooks import hooks as _hooks
from tensorgraph.ops import raw_ops as raw_ops
from tensorgraph.ops.arrays import *
from tensorgraph.ops.basics import (
    constant as constant,
    group as group,
    identity as identity,
    no_op as no_op,
    placeholder as placeholder,
    placeholder_with_default as placeholder_with_default,
    stop_gradient as stop_gradient,
)
from tensorgraph.ops.debugging import (
    assert_equal as assert_equal,
    check_numerics as check_numerics,
    print as print,
)
from tensorgraph.ops.math import *
from tensorgraph.ops.random import *
from tensorgraph.ops.raw_functions import UnknownOpError as _UnknownOpError
from tensorgraph.ops.rules.gradients import (
    IndexedSlices as IndexedSlices,
    gradient_rule as gradient_rule,
    no_gradient as no_gradient,
)
from tensorgraph.ops.sparse_tensor import (
    SparseTensor as SparseTensor,
    SparseTensorValue as SparseTensorValue,
)
from tensorgraph.proto.graph_pb2 import GraphDef as GraphDef, NodeDef as NodeDef
from tensorgraph.registry.rules import shape_rule as shape_rule
from tensorgraph.registry.traits import op_traits as op_traits
from tensorgraph.values import dtypes as _dtypes
from tensorgraph.values.attrs import FunctionRef as FunctionRef
from tensorgraph.values.dtypes import (
    DType as DType,
    as_dtype as as_dtype,
    bfloat16 as bfloat16,
    complex64 as complex64,
    complex128 as complex128,
    float4_e2m1fn as float4_e2m1fn,
    float8_e4m3b11fnuz as float8_e4m3b11fnuz,
    float8_e4m3fn as float8_e4m3fn,
    float8_e4m3fnuz as float8_e4m3fnuz,
    float8_e5m2 as float8_e5m2,
    float8_e5m2fnuz as float8_e5m2fnuz,
    float16 as float16,
    float32 as float32,
    float64 as float64,
    int2 as int2,
    int4 as int4,
    int8 as int8,
    int16 as int16,
    int32 as int32,
    int64 as int64,
    qint8 as qint8,
    qint16 as qint16,
    qint32 as qint32,
    quint8 as quint8,
    quint16 as quint16,
    resource as resource,
    string as string,
    uint2 as uint2,
    uint4 as uint4,
    uint8 as uint8,
    uint16 as uint16,
    uint32 as uint32,
    uint64 as uint64,
    variant as variant,
)
from tensorgraph.values.tensor_shape import TensorShape as TensorShape
from tensorgraph.values.tensors import (
    make_ndarray as make_ndarray,
    make_tensor_proto as make_tensor_proto,
)
from tensorgraph.variables import *
from tensorgraph.version import __version__ as __version__

bool, half, double, newaxis = _dtypes.bool_, float16, float64, None

_hooks.load = lambda package: _importlib.import_module(f"tensorgraph.{package}")

_LAZY = _exports.stub_imports(_os.path.join(_os.path.dirname(__file__), "lazy_names.pyi"))
_exports.export_all(globals(), also=["__version__", "errors", *_LAZY])
_PUBLIC: list[str] = globals()["__all__"]
# `import *` must not replace the `math`, `random` or `io` that a program has imported.
globals()["__all__"] = [name for name in _PUBLIC if name not in ("io", "math", "random", "signal")]

if _typing.TYPE_CHECKING:
    from tensorgraph.lazy_names import *
else:

    def __getattr__(name: str) -> object:
        if _LAZY.get(name) == __name__:
            return _importlib.import_module(f"{__name__}.{name}")
        if name in _LAZY:
            globals()[name] = getattr(_importlib.import_module(_LAZY[name]), name)
            return globals()[name]
        hint = errors.suggest(name, __dir__()) if not name.startswith("_") else ""
        if not name.startswith("_"):
            hint += " TF1's other names are in `tensorgraph.compat.v1`."
        raise _UnknownOpError(f"tensorgraph has no {name!r}.{hint}")

    def __dir__() -> list[str]:
        return _PUBLIC
