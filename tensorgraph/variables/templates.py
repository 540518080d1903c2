"""`make_template`: a function that makes its variables once."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from tensorgraph.errors import GraphError
from tensorgraph.values.nest import Nest
from tensorgraph.variables.variable import Variable, trainable_variables
from tensorgraph.variables.variable_scope import CustomGetter, VariableScope, variable_scope


class Template:
    """Calls a function in a variable scope of its own, which reuses after the first call."""

    def __init__(self, open_scope: Callable[[], VariableScope], func: Callable[..., Nest]) -> None:
        self._open_scope, self._func, self._was_called = open_scope, func, False
        self.variable_scope: VariableScope | None = None

    def __call__(self, *args: object, **kwargs: object) -> Nest:
        self.variable_scope = self.variable_scope or self._open_scope()
        before = len(trainable_variables())
        with variable_scope(self.variable_scope, reuse=self._was_called):
            result = self._func(*args, **kwargs)
        if self._was_called and (made := trainable_variables()[before:]):
            raise GraphError(f"A template made {made[0]!r} anew. Make it with `get_variable`.")
        self._was_called = True
        return result

    @property
    def trainable_variables(self) -> list[Variable]:
        return self.variable_scope.trainable_variables() if self.variable_scope else []

    @property
    def variables(self) -> list[Variable]:
        return self.variable_scope.global_variables() if self.variable_scope else []

    global_variables = variables


def make_template(
    name_: str,
    func_: Callable[..., Nest],
    create_scope_now_: bool = False,
    unique_name_: str | None = None,
    custom_getter_: CustomGetter | None = None,
    **kwargs: object,
) -> Template:
    """`func_` with `kwargs`, such that all calls share the variables that the first one gets."""

    def open_scope() -> VariableScope:
        with variable_scope(
            unique_name_, name_, custom_getter=custom_getter_, auxiliary_name_scope=False
        ) as scope:
            return scope

    template = Template(open_scope, partial(func_, **kwargs))
    template.variable_scope = open_scope() if create_scope_now_ else None
    return template
