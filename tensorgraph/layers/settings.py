"""Layers whose settings are dataclass fields, and the functions that make and call one."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import ParamSpec, Protocol, TypeAlias, TypeVar, dataclass_transform

from tensorgraph.builder import convert_to_tensor
from tensorgraph.control_flow import cond
from tensorgraph.errors import GraphError, as_integer
from tensorgraph.graph import Tensor, TensorInput, TensorLike
from tensorgraph.nn.base_layer import Layer, Scope
from tensorgraph.ops.basics import cast
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DTypeLike
from tensorgraph.values.nest import Nest
from tensorgraph.variables.variable import Variable

Sizes: TypeAlias = int | Iterable[int]
_Settings = ParamSpec("_Settings")
_Class = TypeVar("_Class")


@dataclass_transform(eq_default=False)
def with_settings(cls: type[_Class]) -> type[_Class]:
    """A dataclass that is hashed by identity."""
    return dataclass(eq=False, repr=False)(cls)


@dataclass(eq=False, repr=False, kw_only=True)
class Configured(Layer):
    """The settings that every layer takes by keyword."""

    dtype: DTypeLike | None = None
    _scope: Scope = None
    _reuse: object = None

    def __post_init__(self) -> None:
        self._reuse = self._reuse or getattr(self, "reuse", None)
        if self._scope:
            scope, self._scope = self._scope, None
            self._settle_scope(scope)

    def _add(self, role: str, shape: Iterable[int], name: str = "", **options: Nest) -> Variable:
        """A variable with the settings that begin with `role`, such as `kernel_initializer`."""
        for kind in ("initializer", "regularizer", "constraint"):
            options[kind] = getattr(self, f"{role}_{kind}", None)
        return self.add_weight(name or role, shape, **options)


class _LayerFunction(Protocol[_Settings]):
    def __call__(
        self, inputs: TensorInput, *args: _Settings.args, **kwargs: _Settings.kwargs
    ) -> Tensor: ...


def as_function(
    cls: Callable[_Settings, Layer],
) -> _LayerFunction[_Settings]:
    """The function that calls a new layer. As in TF1, a name that is given gets no number."""

    def function(inputs: TensorInput, *args: _Settings.args, **kwargs: _Settings.kwargs) -> Tensor:
        layer = cls(*args, **kwargs)
        outputs: Tensor = layer(convert_to_tensor(inputs), scope=layer.name)
        return outputs

    own, settings = inspect.signature(function), inspect.signature(cls).parameters.values()
    listed = [own.parameters["inputs"], *(p for p in settings if p.kind is not p.KEYWORD_ONLY)]
    vars(function)["__signature__"] = own.replace(parameters=listed)
    function.__doc__ = cls.__doc__
    return function


def per_axis(value: Sizes, rank: int, role: str) -> list[int]:
    """A positive number for each spatial axis, from one or from all."""
    given = list(value) if isinstance(value, Iterable) else [value] * rank
    sizes = [as_integer(size, f"Each of `{role}`") for size in given]
    if len(sizes) != rank or min(sizes) < 1:
        raise GraphError(f"`{role}` must be one positive number or {rank}, but is {value!r}.")
    return sizes


def layout(data_format: str, rank: int) -> str:
    """An op's name for a layer's data format, such as "NHWC"."""
    spatial = "DHW"[-rank:]
    layouts = {"channels_last": f"N{spatial}C", "channels_first": f"NC{spatial}"}
    if str(data_format).lower() not in layouts:
        raise GraphError(f"`data_format` is {' or '.join(layouts)}, not {data_format!r}.")
    return layouts[data_format.lower()]


def by_phase(
    training: TensorInput | None, train: Callable[[], Nest], infer: Callable[[], Nest]
) -> Nest:
    """Call one of the functions, or if `training` is a tensor, make them its two branches."""
    if isinstance(training, TensorLike):
        return cond(cast(training, dtypes.bool_), train, infer)
    return train() if training else infer()
