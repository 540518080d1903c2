"""`Layer`, which gives `layers` and RNN cells their variables under TF1's names."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeAlias

from tensorgraph import initializers
from tensorgraph.builder import convert_to_tensor
from tensorgraph.builder.collections import GraphKeys, add_to_collection
from tensorgraph.builder.scopes import control_dependencies, get_default_graph, graph_of, name_scope
from tensorgraph.errors import GraphError, ShapeError, UnknownNameError, suggest
from tensorgraph.graph import Tensor, TensorLike
from tensorgraph.ops import arrays, math
from tensorgraph.ops.basics import cast, identity
from tensorgraph.ops.nn import activations
from tensorgraph.values.dtypes import DTypeLike
from tensorgraph.values.nest import Nest, flatten, map_leaves
from tensorgraph.values.tensor_shape import ShapeLike, TensorShape
from tensorgraph.variables.variable import Variable, at_top_level
from tensorgraph.variables.variable_scope import (
    InitializerLike,
    VariableScope,
    get_variable,
    variable_scope,
)

Unary: TypeAlias = Callable[[Tensor], Tensor]
Activation: TypeAlias = Unary | str | None
Regularizer: TypeAlias = Callable[[TensorLike], Tensor | None]
Scope: TypeAlias = str | VariableScope | None

_NAMED = "elu gelu relu selu softmax softplus softsign swish"
_ACTIVATIONS = {
    **{name: getattr(activations, name) for name in _NAMED.split()},
    "sigmoid": math.sigmoid,
    "tanh": math.tanh,
    "linear": None,
}
_WORD_START = re.compile(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])")


def activate(activation: Activation, x: Tensor) -> Tensor:
    """Apply a function, the one of that name, or none."""
    if isinstance(activation, str):
        if activation not in _ACTIVATIONS:
            hint = suggest(activation, _ACTIVATIONS)
            raise UnknownNameError(f"There is no activation {activation!r}.{hint}")
        return activate(_ACTIVATIONS[activation], x)
    return x if activation is None else activation(x)


def known_size(shape: TensorShape, axis: int, layer: Layer) -> int:
    """The size of an input's axis, on which the shapes of the layer's variables depend."""
    size = shape.as_list()[axis] if shape.rank and -shape.rank <= axis < shape.rank else None
    if size is None:
        raise ShapeError(
            f"{type(layer).__name__} needs the size of axis {axis} of its input, but the shape is "
            f"{shape}. State it with `set_shape` or `tg.reshape`."
        )
    return size


class Layer:
    """A function with variables, which it makes in its first call and shares in later ones.

    A subclass makes them in `build(input_shape)` with `add_weight`, and computes in `call`. They
    are in a variable scope named `name`, or else after the class, with a number if that is taken.
    """

    # On the class, as a subclass may not call `__init__`.
    trainable = True
    built = False
    name: str | None = None
    dtype: DTypeLike | None = None
    activity_regularizer: Regularizer | None = None
    _reuse: object = None
    _scope: Scope = None
    _variables: tuple[Variable, ...] = ()
    _body_updates: tuple[Tensor, ...] = ()
    _added: Mapping[str, Variable] = {}
    losses: tuple[Tensor, ...] = ()
    """What the layer has added to `GraphKeys.REGULARIZATION_LOSSES`."""
    updates: tuple[Tensor, ...] = ()
    """What the layer has added to `GraphKeys.UPDATE_OPS`."""

    def __init__(
        self,
        trainable: bool = True,
        name: str | None = None,
        dtype: DTypeLike | None = None,
        *,
        _scope: Scope = None,
        _reuse: object = None,
    ) -> None:
        self.trainable, self.name, self.dtype, self._reuse = trainable, name, dtype, _reuse
        if _scope:
            self._settle_scope(_scope)

    def build(self, input_shape: Nest) -> None:
        """Make the variables, before the first call."""

    def call(self, inputs: Nest, /, *args: Nest, **kwargs: Nest) -> Nest:
        """Build the layer's ops."""
        raise GraphError(f"{type(self).__name__} must define `call`.")

    def __call__(self, inputs: Nest, *args: Nest, scope: Scope = None, **kwargs: Nest) -> Nest:
        tensors = [leaf for leaf in flatten(inputs) if isinstance(leaf, TensorLike)]
        if not tensors:
            tensors = [inputs := convert_to_tensor(inputs)]
        graph = graph_of(tensors)
        made = graph.functions.graph._made_variables
        count = len(made)
        with graph.as_default(), self._in_scope(scope):
            if not self.built:
                self.dtype = self.dtype or tensors[0].dtype
                self.build(map_leaves(lambda leaf: getattr(leaf, "shape", None), inputs))
                self.built = True
            outputs = self.call(inputs, *args, **kwargs)
            if self._body_updates:
                with control_dependencies(self._body_updates):
                    outputs, self._body_updates = map_leaves(identity, outputs), ()
            if (
                self.activity_regularizer
                and (loss := self.activity_regularizer(outputs)) is not None
            ):
                self.add_loss(loss / cast(arrays.shape(outputs)[0], loss.dtype))
        self._variables += tuple(made[count:])
        return outputs

    def apply(self, inputs: Nest, *args: Nest, **kwargs: Nest) -> Nest:
        """The same as calling the layer."""
        return self(inputs, *args, **kwargs)

    def _settle_scope(self, scope: Scope) -> VariableScope:
        """The layer's variable scope, which is chosen when it is first needed."""
        if not isinstance(self._scope, VariableScope):
            base = self.name or _WORD_START.sub("_", type(self).__name__).lower()
            base = f"private{base}" if base.startswith("_") and not self.name else base
            # To be shared, a name must not get a number.
            exact = scope or self._scope or (base if self._reuse else None)
            with variable_scope(exact, base) as entered:
                self._scope, self.name = entered, self.name or base
        return self._scope

    @contextmanager
    def _in_scope(self, scope: Scope = None) -> Iterator[None]:
        own, reuse = self._settle_scope(scope), self.built or self._reuse
        with (
            variable_scope(own, reuse=reuse, auxiliary_name_scope=False),  # type: ignore[arg-type]
            name_scope(own.original_name_scope),
        ):
            yield

    @property
    def scope_name(self) -> str:
        """The prefix of the names of the variables."""
        return self._settle_scope(None).name

    def add_weight(
        self,
        name: str,
        shape: ShapeLike,
        dtype: DTypeLike | None = None,
        initializer: InitializerLike | None = None,
        regularizer: Regularizer | None = None,
        trainable: bool | None = None,
        constraint: Unary | None = None,
    ) -> Variable:
        """`get_variable` in the layer's scope. An initializer may be a name, such as "zeros"."""
        if name in self._added and not self.built:
            return self._added[name]  # The program has called `build` itself.
        if isinstance(initializer, str):
            if initializer not in (known := vars(initializers)["__all__"]):
                hint = suggest(initializer, known)
                raise UnknownNameError(f"There is no initializer {initializer!r}.{hint}")
            initializer = getattr(initializers, initializer)()
        graph = get_default_graph().functions.graph
        count, trains = len(graph._made_variables), self.trainable and trainable is not False
        with self._in_scope():
            variable = get_variable(
                name, shape, dtype or self.dtype, initializer, None, trains, constraint=constraint
            )
            if regularizer and len(graph._made_variables) > count:
                with at_top_level(graph), name_scope(f"{variable.op.name}/Regularizer/"):
                    self.add_loss(regularizer(variable))
        self._variables += (variable,)
        self._added = {**self._added, name: variable}
        return variable

    add_variable = add_weight

    def add_loss(self, losses: Nest) -> None:
        """List one or several losses in `GraphKeys.REGULARIZATION_LOSSES`."""
        for loss in flatten(losses):
            if loss is not None:
                self.losses += (loss,)
                add_to_collection(GraphKeys.REGULARIZATION_LOSSES, loss)

    def add_update(self, updates: Nest) -> None:
        """List updates in `GraphKeys.UPDATE_OPS`. In a branch or loop, outputs wait for them."""
        for update in flatten(updates):
            if update.graph.function is None:
                self.updates += (update,)
                add_to_collection(GraphKeys.UPDATE_OPS, update)
            else:
                self._body_updates += (update,)

    @property
    def variables(self) -> list[Variable]:
        """The variables of this layer and of those that it holds, the trainable ones first."""
        found = [variable for variable in self._variables if isinstance(variable, Variable)]
        for leaf in flatten(list(vars(self).values()), iter):
            found += leaf.variables if isinstance(leaf, Layer) else []
        present = [variable for variable in dict.fromkeys(found) if variable.op in variable.graph]
        return sorted(present, key=lambda variable: not variable.trainable)

    @property
    def trainable_variables(self) -> list[Variable]:
        return [variable for variable in self.variables if variable.trainable and self.trainable]

    @property
    def non_trainable_variables(self) -> list[Variable]:
        return [variable for variable in self.variables if variable not in self.trainable_variables]

    def count_params(self) -> int:
        """The number of elements in all of `variables`."""
        return sum(variable.shape.num_elements() or 0 for variable in self.variables)

    weights = variables
    trainable_weights = trainable_variables
    non_trainable_weights = non_trainable_variables
