"""Sharing variables by name, through `variable_scope` and `get_variable`."""

from __future__ import annotations

import copy
import enum
import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from itertools import accumulate
from typing import Any, TypeAlias

from tensorgraph.builder.collections import GraphKeys, get_collection
from tensorgraph.builder.scopes import get_default_graph, graph_of, name_scope
from tensorgraph.errors import DTypeError, GraphError, ShapeError, UnknownNameError, suggest
from tensorgraph.graph import Graph, Tensor, TensorInput
from tensorgraph.graph.clone import CloneMap
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DTypeLike, as_dtype
from tensorgraph.values.nest import Nest
from tensorgraph.values.tensor_shape import ShapeLike, TensorShape
from tensorgraph.variables import initializers
from tensorgraph.variables.initializers import glorot_uniform_initializer, zeros_initializer
from tensorgraph.variables.variable import Variable, at_top_level

# Called with a shape and a dtype; or a class of such, a function of nothing, or the value itself.
InitializerLike: TypeAlias = "Callable[..., TensorInput | initializers.Initializer] | TensorInput"
Regularizer: TypeAlias = Callable[[Variable], Tensor | None]
# Called with the getter that it wraps, and then by keyword with what that one takes.
CustomGetter: TypeAlias = Callable[..., Any]


class _Reuse(enum.Enum):
    AUTO_REUSE = 1


AUTO_REUSE = _Reuse.AUTO_REUSE
"""As `reuse`: share a variable if it exists, and else make it."""


class VariableScope:
    """A prefix for variable names, and the defaults of `get_variable` within it."""

    custom_getter: CustomGetter | None = None
    use_resource: bool | None = None
    caching_device = partitioner = None  # Programs pass these on to other scopes.

    def __init__(self, reuse: bool | _Reuse = False, name: str = "") -> None:
        self.name, self.reuse = name, reuse
        self.initializer: InitializerLike | None = None
        self.regularizer: Regularizer | None = None
        self.constraint: Callable[[Tensor], Tensor] | None = None
        self.dtype: DTypeLike = dtypes.float32
        self.original_name_scope = ""

    def reuse_variables(self) -> None:
        """From here to the end of the scope, `get_variable` gives existing variables."""
        self.reuse = True

    def set_initializer(self, initializer: InitializerLike | None) -> None:
        """Change the default initializer, for the rest of the scope."""
        self.initializer = initializer

    def set_regularizer(self, regularizer: Regularizer | None) -> None:
        """Change the default regularizer, for the rest of the scope."""
        self.regularizer = regularizer

    def set_custom_getter(self, custom_getter: CustomGetter | None) -> None:
        """Change the custom getter, for the rest of the scope."""
        self.custom_getter = custom_getter

    def set_dtype(self, dtype: DTypeLike) -> None:
        """Change the default dtype, for the rest of the scope."""
        self.dtype = dtype

    def set_caching_device(self, caching_device: object) -> None:
        """Has no effect; it is here for ported programs."""

    def get_collection(self, name: str) -> list[Nest]:
        """What a collection has within this scope."""
        return get_collection(name, f"{self.name}/")

    def local_variables(self) -> list[Variable]:
        """The local variables within this scope."""
        return self.get_collection(GraphKeys.LOCAL_VARIABLES)

    def global_variables(self) -> list[Variable]:
        """The global variables within this scope."""
        return self.get_collection(GraphKeys.GLOBAL_VARIABLES)

    def trainable_variables(self) -> list[Variable]:
        """The trainable variables within this scope."""
        return self.get_collection(GraphKeys.TRAINABLE_VARIABLES)

    def _full_name(self, name: str) -> str:
        if not isinstance(name, str):
            raise DTypeError(f"The name of a variable or of its scope is a string, not {name!r}.")
        return f"{self.name}/{name}" if self.name else name


class VariableStore:
    """One graph's shared variables, and the scope names that are taken."""

    def __init__(self) -> None:
        self.variables: dict[str, Variable] = {}
        # The taken scope names, under each of their prefixes, and under "" all of them.
        self.opened: defaultdict[str, set[str]] = defaultdict(set)
        # For each default name, by the scope around it: below this number, all are taken.
        self.counts: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self.root = VariableScope()

    def take(self, name: str) -> None:
        for names in self._sets_for(name):
            names.add(name)

    def release(self, name: str) -> None:
        for names in self._sets_for(name):
            names.discard(name)
        self.counts.pop(name.rpartition("/")[0], None)

    def free_suffix(self, name: str) -> str:
        """What makes the name of a scope one that is not taken: nothing, `_1`, `_2` and so on."""
        counts = self.counts[name.rpartition("/")[0]]
        count = counts.get(name, 0)
        while name + (suffix := f"_{count}" if count else "") in self.opened[""]:
            count += 1
        counts[name] = count
        return suffix

    def _sets_for(self, name: str) -> list[set[str]]:
        """The sets in `opened` that list the scope `name` while it is taken."""
        outer = accumulate(name.split("/")[:-1], lambda head, part: f"{head}/{part}")
        return [self.opened[prefix] for prefix in ("", *outer)]

    def __getstate__(self) -> dict[str, object]:
        intact = {name: v for name, v in self.variables.items() if v._is_intact()}
        return vars(self) | {"variables": intact}

    def _rebound(self, mapping: CloneMap) -> VariableStore:
        store = VariableStore()
        present = {name: v for name, v in self.variables.items() if v.op in v.graph}
        store.variables = {name: variable._rebound(mapping) for name, variable in present.items()}
        store.opened.update((prefix, set(names)) for prefix, names in self.opened.items())
        return store


_Store = VariableStore  # Its name in the pickles of the first release.
_entered: ContextVar[tuple[VariableStore, VariableScope] | None] = ContextVar("scope", default=None)


def _store(graph: Graph) -> VariableStore:
    graph = graph.functions.graph
    if not isinstance(graph._variable_store, VariableStore):
        graph._variable_store = VariableStore()
    return graph._variable_store


def get_variable_scope() -> VariableScope:
    """The innermost variable scope of the default graph."""
    store, entered = _store(get_default_graph()), _entered.get()
    return entered[1] if entered and entered[0] is store else store.root


@contextmanager
def variable_scope(
    name_or_scope: str | VariableScope | None,
    default_name: str | None = None,
    values: Iterable[object] | None = None,
    initializer: InitializerLike | None = None,
    regularizer: Regularizer | None = None,
    *,
    reuse: bool | _Reuse | None = None,
    dtype: DTypeLike | None = None,
    use_resource: bool | None = None,
    constraint: Callable[[Tensor], Tensor] | None = None,
    auxiliary_name_scope: bool = True,
    custom_getter: CustomGetter | None = None,
) -> Iterator[VariableScope]:
    """Prefix the names that `get_variable` uses in the block, and set its defaults.

    With `reuse=True` it gives existing variables, and with `AUTO_REUSE` it makes only the missing
    ones. Inner scopes inherit this. Without a name, `default_name` is made unique. The block is
    also a name scope. `custom_getter(getter, name=..., ...)` wraps each `get_variable` in it.
    """
    graph = graph_of(values or ())
    with graph.as_default():
        store, outer = _store(graph), get_variable_scope()
        reentered = isinstance(name_or_scope, VariableScope)
        if isinstance(name_or_scope, VariableScope):
            scope = copy.copy(name_or_scope)
        else:
            scope = copy.copy(outer)
            name = _unused(store, outer, default_name) if name_or_scope is None else name_or_scope
            scope.name = outer._full_name(name)
        settings = {"initializer": initializer, "regularizer": regularizer, "dtype": dtype}
        others = {"constraint": constraint, "reuse": reuse or None, "use_resource": use_resource}
        vars(scope).update({k: v for k, v in (settings | others).items() if v is not None})
        scope.custom_getter = _nested(custom_getter, scope.custom_getter)
        label = scope.name.rpartition("/")[2] if reentered else name_or_scope or default_name
        store.take(scope.name)
        inside = store.opened[scope.name] if reentered or scope.name else set()
        kept = set(inside if reentered else ())
        token = _entered.set((store, scope))
        naming = name_scope(str(label)) if label and auxiliary_name_scope else nullcontext()
        try:
            with naming as prefix:
                if not reentered:
                    scope.original_name_scope = prefix or ""
                yield scope
        finally:
            _entered.reset(token)
            # Entering the scope again must give its unnamed inner scopes the same names again.
            for inner in inside - kept:
                store.release(inner)


def _nested(inner: CustomGetter | None, outer: CustomGetter | None) -> CustomGetter | None:
    if inner is None or outer is None:
        return inner or outer
    return lambda getter, *args, **kwargs: inner(partial(outer, getter), *args, **kwargs)


def _unused(store: VariableStore, outer: VariableScope, name: str | None) -> str:
    if not name:
        raise GraphError("`variable_scope` needs a name, a scope or a `default_name`.")
    return name + store.free_suffix(outer._full_name(name))


def get_variable(
    name: str,
    shape: ShapeLike = None,
    dtype: DTypeLike | None = None,
    initializer: InitializerLike | None = None,
    regularizer: Regularizer | None = None,
    trainable: bool | None = None,
    collections: Iterable[str] | None = None,
    *,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    constraint: Callable[[Tensor], Tensor] | None = None,
    custom_getter: CustomGetter | None = None,
) -> Variable:
    """Make the variable `name` in the enclosing variable scope, or if that reuses, share it.

    `initializer` is an initializer, or the value itself. By default, floats start as
    `glorot_uniform_initializer` has it, and other types as zeros. What `regularizer` returns for a
    new variable is added to `GraphKeys.REGULARIZATION_LOSSES`.
    """
    scope = get_variable_scope()
    if initializer is None:
        initializer = scope.initializer
    getter: CustomGetter = _get_variable
    if custom_getter := custom_getter or scope.custom_getter:
        getter = partial(custom_getter, _get_variable)
        if dtype is None and (initializer is None or callable(initializer)):
            dtype = scope.dtype
    if use_resource is None:
        use_resource = scope.use_resource
    variable: Variable = getter(
        name=scope._full_name(name),
        shape=shape,
        dtype=dtype,
        initializer=initializer,
        regularizer=regularizer or scope.regularizer,
        reuse=scope.reuse,
        trainable=trainable is None or trainable,
        collections=collections,
        validate_shape=validate_shape,
        constraint=constraint or scope.constraint,
        **({} if use_resource is None else {"use_resource": use_resource}),
    )
    return variable


def get_local_variable(
    name: str,
    shape: ShapeLike = None,
    dtype: DTypeLike | None = None,
    initializer: InitializerLike | None = None,
    regularizer: Regularizer | None = None,
    trainable: bool = False,
    collections: Iterable[str] | None = None,
) -> Variable:
    """`get_variable` for one that is neither trained nor saved."""
    keys = [*(collections or ()), GraphKeys.LOCAL_VARIABLES]
    return get_variable(name, shape, dtype, initializer, regularizer, False, keys)


def no_regularizer(variable: Variable) -> None:
    """As a `regularizer`: exempts a variable from that of its scope."""


def _get_variable(
    name: str,
    shape: ShapeLike = None,
    dtype: DTypeLike | None = None,
    initializer: InitializerLike | None = None,
    regularizer: Regularizer | None = None,
    reuse: bool | _Reuse | None = None,
    trainable: bool | None = None,
    collections: Iterable[str] | None = None,
    caching_device: object = None,
    partitioner: object = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    constraint: Callable[[Tensor], Tensor] | None = None,
) -> Variable:
    """The getter that custom ones wrap, with TF1's parameters. `name` is the full one."""
    graph, scope = get_default_graph().functions.graph, get_variable_scope()
    known = _store(graph).variables
    if name in known and known[name].op in graph:
        return _shared(known[name], reuse, shape, dtype)
    if reuse is True:
        raise UnknownNameError(
            f"There is no variable {name!r} to reuse.{suggest(name, known)} "
            "Use `reuse=tg.AUTO_REUSE` to make it where it is missing."
        )
    if initializer is None or callable(initializer):
        initializer, dtype = _deferred(name, initializer, shape, dtype, scope.dtype)
    elif shape is not None:
        raise ShapeError(f"{name!r} starts from a value, which has a shape: leave `shape` out.")
    with at_top_level(graph), name_scope(None), graph.transaction():
        variable = known[name] = Variable(
            initializer,
            trainable,
            collections,
            validate_shape,
            name=name,
            dtype=dtype,
            constraint=constraint,
            use_resource=use_resource,
        )
        if not variable.shape.is_compatible_with(shape):
            raise ShapeError(
                f"{name!r} is to have the shape {TensorShape(shape)}, but its initializer "
                f"gives {variable.shape}."
            )
        with name_scope(f"{variable.op.name}/Regularizer/"):
            loss = regularizer(variable) if regularizer else None
    if loss is not None:
        graph.add_to_collection(GraphKeys.REGULARIZATION_LOSSES, loss)
    return variable


def _deferred(
    name: str, initializer: Any, shape: ShapeLike, given: DTypeLike | None, default: DTypeLike
) -> tuple[Callable[[], TensorInput], DTypeLike | None]:
    """What makes the initial value, and the dtype that this must have."""
    dtype = as_dtype(default if given is None else given)
    if initializer is None:
        initializer = glorot_uniform_initializer() if dtype.is_floating else zeros_initializer()
    elif isinstance(initializer, type) or _makes_initializers(initializer):
        # As in `initializer=tg.zeros_initializer`, without the call.
        initializer = initializer()
    known = TensorShape(shape)
    if known.is_fully_defined():
        # An initializer written for TensorFlow 1 may require this argument.
        is_ours = type(initializer).__call__ is initializers.Initializer.__call__
        taken = () if is_ours else inspect.signature(initializer).parameters
        extra = {"partition_info"}.intersection(taken)
        return lambda: initializer(known.as_list(), dtype=dtype, **dict.fromkeys(extra)), dtype
    if shape is None and not isinstance(initializer, initializers.Initializer):
        return initializer, given
    raise ShapeError(f"The new variable {name!r} needs a shape of numbers alone, but got {known}.")


def _makes_initializers(value: object) -> bool:
    return getattr(value, "__annotations__", {}).get("return") == "Initializer"


def _shared(
    variable: Variable, reuse: object, shape: ShapeLike, dtype: DTypeLike | None
) -> Variable:
    if not reuse:
        raise GraphError(
            f"The variable {variable.op.name!r} exists. To share it, enter its variable scope with "
            "`reuse=True` or `reuse=tg.AUTO_REUSE`; otherwise choose another name."
        )
    if not variable.shape.is_compatible_with(shape):
        raise ShapeError(f"Cannot share {variable!r} as one of shape {TensorShape(shape)}.")
    if dtype is not None and as_dtype(dtype) is not variable.dtype:
        raise DTypeError(f"Cannot share {variable!r} as one of dtype {as_dtype(dtype)}.")
    return variable
