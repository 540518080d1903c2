"""Running one op at once, with no graph or session."""

from __future__ import annotations

import ctypes
import os
import threading
import weakref
from contextlib import ExitStack
from typing import Any, NoReturn

from tensorgraph.builder import build
from tensorgraph.errors import DTypeError, GraphError
from tensorgraph.graph import Function, Graph, Operation, Tensor, TensorLike
from tensorgraph.graph.call_graph import clone_functions
from tensorgraph.graph.context import current
from tensorgraph.graph.op_types import LOOP_PARTS, REQUIRED_INPUTS, SWITCHES
from tensorgraph.graph.traversal import all_operations, needed_functions
from tensorgraph.graph.variables import ANONYMOUS
from tensorgraph.ops.basics import placeholder
from tensorgraph.ops.raw_functions import raw_function
from tensorgraph.proto.config_pb2 import ConfigProto
from tensorgraph.registry import catalog
from tensorgraph.runtime.abort_guards import refuse_aborts
from tensorgraph.runtime.library import Api, load_to_run, process
from tensorgraph.runtime.options import note_thread_pool
from tensorgraph.runtime.tensors import new_tensor, take_value
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import FunctionRef
from tensorgraph.values.dtypes import DType
from tensorgraph.values.nest import Nest, pack_as
from tensorgraph.values.tensor_shape import TensorShape

_ONLY_IN_GRAPHS = LOOP_PARTS | SWITCHES | REQUIRED_INPUTS


class Handle:
    """A resource or a variant that `execute` gave. It has no value, but can be passed back in."""

    __slots__ = ("__weakref__", "_pointer", "_stores", "dtype")

    def __init__(self, api: Api, pointer: int, dtype: DType) -> None:
        self._pointer, self.dtype = pointer, dtype
        self._stores: DType | None = None
        """Of a variable's handle: the dtype of its value."""
        weakref.finalize(self, _release, api, pointer).atexit = False

    def __repr__(self) -> str:
        return f"<tg handle of a {self.dtype}>"

    def __reduce__(self) -> NoReturn:
        raise DTypeError(f"A {self.dtype} cannot be copied or pickled.")


def _release(api: Api, pointer: int) -> None:
    if not process.is_forked:
        api.TFE_DeleteTensorHandle(pointer)


class _Context:
    """The library's eager context. One is made on first use, and lasts as long as the process."""

    def __init__(self, api: Api) -> None:
        options = api.TFE_NewContextOptions()
        try:
            self._pointer = api.checked(api.TFE_NewContext, options)
        finally:
            api.TFE_DeleteContextOptions(options)
        self._api = api
        self._functions: set[str] = set()
        note_thread_pool(ConfigProto())

    def add_functions(self, graph: Graph) -> None:
        api = self._api
        for name in graph.functions.keys() - self._functions:
            encoded = b"".join(graph.functions[name].encode())
            api.checked(api.TFE_ContextAddFunctionDef, self._pointer, encoded, len(encoded))
            self._functions.add(name)

    def run(self, op: Operation, handles: dict[Tensor, Handle], device: str) -> list[Nest]:
        api = self._api
        with ExitStack() as cleanup:
            call = api.checked(api.TFE_NewOp, self._pointer, op.type.encode())
            cleanup.callback(api.TFE_DeleteOp, call)
            api.checked(api.TFE_OpSetDevice, call, device.encode())
            for name, attr in op.attrs.entries.items():
                encoded = b"".join(attr.chunks())
                api.checked(api.TFE_OpSetAttrValueProto, call, name.encode(), encoded, len(encoded))
            for arg, span in op.resolved.input_spans():
                tensors = [op.inputs[index] for index in span]
                pointers = [
                    handles[t]._pointer if t in handles else self._input(t, cleanup)
                    for t in tensors
                ]
                if arg.is_list:
                    array = (ctypes.c_void_p * len(pointers))(*pointers)
                    api.checked(api.TFE_OpAddInputList, call, array, len(pointers))
                else:
                    api.checked(api.TFE_OpAddInput, call, *pointers)
            count = ctypes.c_int(len(op.outputs))
            outputs: Any = (ctypes.c_void_p * count.value)()
            api.checked(api.TFE_Execute, call, outputs, ctypes.byref(count))
        return [self._result(pointer) for pointer in outputs[: count.value]]

    def _input(self, constant: Tensor, cleanup: ExitStack) -> int:
        api = self._api
        tensor = new_tensor(api, constant.op.attrs["value"], constant.dtype)
        try:
            pointer: int = api.checked(api.TFE_NewTensorHandle, tensor)
        finally:
            api.TF_DeleteTensor(tensor)
        cleanup.callback(api.TFE_DeleteTensorHandle, pointer)
        return pointer

    def _result(self, pointer: int) -> Nest:
        api = self._api
        dtype = dtypes.from_enum(api.TFE_TensorHandleDataType(pointer))
        if not dtype.is_numpy_compatible:
            return Handle(api, pointer, dtype)
        try:
            tensor = api.checked(api.TFE_TensorHandleResolve, pointer)
        finally:
            api.TFE_DeleteTensorHandle(pointer)
        return take_value(api, tensor)


_contexts: list[_Context] = []
_lock = threading.Lock()


def _context(graph: Graph) -> _Context:
    """The context, knowing the functions of `graph`."""
    api = load_to_run()
    with _lock:
        if not _contexts:
            _contexts.append(_Context(api))
        _contexts[0].add_functions(graph)
    return _contexts[0]


def _cloned_into(function: Function, graph: Graph) -> FunctionRef:
    """A clone in `graph`. It is named by its content, since the context outlives many graphs."""
    from hashlib import sha256  # Slow to import.

    functions = list(dict.fromkeys([function, *needed_functions(function.graph)]))
    digest = sha256(b"".join(chunk for each in functions for chunk in each.encode()))
    suffix = f"_{digest.hexdigest()[:16]}"
    if function.name + suffix not in graph.functions:
        clone_functions(functions, graph.functions, suffix)
    return FunctionRef(function.name + suffix)


def _staged(
    value: object, graph: Graph, handles: dict[Tensor, Handle], is_item: bool = False
) -> object:
    """An argument as the builder takes it."""
    if isinstance(value, TensorLike):
        raise DTypeError(
            f"{value!r} is part of a graph, and has no value yet. Run it in a `Session`, or give "
            "`execute` arrays."
        )
    if isinstance(value, Handle):
        if value._stores is None:
            tensor = placeholder(value.dtype)
        else:
            tensor = build("VarHandleOp", dtype=value._stores, shape=TensorShape(None))
        handles[tensor] = value
        return tensor
    if isinstance(value, Function):
        return _cloned_into(value, graph)
    if (type(value) is list or type(value) is tuple) and not is_item:
        return [_staged(item, graph, handles, is_item=True) for item in value]
    return value


def _name_resource(op: Operation) -> None:
    """The library would give all calls with the same attrs one variable, table or queue."""
    makes_one = any(tensor.dtype is dtypes.resource for tensor in op.outputs)
    if makes_one and op.resolved.values.get("shared_name") == b"":
        # Only a variable can be anonymous, and so be freed with its last handle.
        name = ANONYMOUS if op.type == "VarHandleOp" else f"eager_{os.urandom(8).hex()}"
        op.graph.set_attr(op, "shared_name", name)


def execute(op_type: str, /, *inputs: object, **attrs: object) -> Nest:
    """Run one op now, on arrays or Python values: `execute("MatMul", a, b, transpose_b=True)`.

    It takes what `raw_ops` takes, and gives values where that gives tensors: one, a list, a named
    tuple, or None. A resource or variant comes as a handle, which can be an input of a later call.
    A function attr takes a `Function` of any graph.
    """
    if not isinstance(op_type, str):
        raise DTypeError(f"Name the op by a string such as 'MatMul', not by {op_type!r}.")
    schema = catalog.get_schema(op_type)
    has_refs = any(arg.is_ref for arg in (*schema.inputs, *schema.outputs))
    if has_refs or op_type in _ONLY_IN_GRAPHS or op_type.startswith("_"):
        raise GraphError(f"{op_type} has a meaning only in a graph. Run it in a `Session`.")
    device = current.get().device
    # Building the op converts the inputs, infers the attrs and checks both, just as in a graph.
    with Graph().as_default() as graph:
        handles: dict[Tensor, Handle] = {}
        built = raw_function(op_type)(
            *[_staged(value, graph, handles) for value in inputs],
            **{key: _staged(value, graph, handles) for key, value in attrs.items()},
        )
    op = graph.get_operations()[-1]
    _name_resource(op)
    if not all(t in handles or t.op.type == "Const" for t in op.inputs):
        raise DTypeError(f"{op_type} got a list of handles where it takes one tensor.")
    refuse_aborts(all_operations(graph))
    values = _context(graph).run(op, handles, device)
    if op_type == "VarHandleOp":
        values[0]._stores = op.attrs["dtype"]
    return None if built is op else pack_as(built, values)
