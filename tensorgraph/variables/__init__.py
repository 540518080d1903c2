"""Resource variables, their scopes, assignments and initializers."""

from tensorgraph.variables.initializers import (
    constant_initializer,
    glorot_uniform_initializer,
    ones_initializer,
    random_normal_initializer,
    random_uniform_initializer,
    truncated_normal_initializer,
    zeros_initializer,
)
from tensorgraph.variables.state_ops import (
    assign,
    assign_add,
    assign_sub,
    scatter_add,
    scatter_sub,
    scatter_update,
)
from tensorgraph.variables.variable import (
    Variable,
    global_variables,
    global_variables_initializer,
    local_variables,
    local_variables_initializer,
    trainable_variables,
    variables_initializer,
)
from tensorgraph.variables.variable_scope import (
    AUTO_REUSE,
    get_variable,
    get_variable_scope,
    variable_scope,
)

__all__ = [
    "AUTO_REUSE",
    "Variable",
    "assign",
    "assign_add",
    "assign_sub",
    "constant_initializer",
    "get_variable",
    "get_variable_scope",
    "global_variables",
    "global_variables_initializer",
    "glorot_uniform_initializer",
    "local_variables",
    "local_variables_initializer",
    "ones_initializer",
    "random_normal_initializer",
    "random_uniform_initializer",
    "scatter_add",
    "scatter_sub",
    "scatter_update",
    "trainable_variables",
    "truncated_normal_initializer",
    "variable_scope",
    "variables_initializer",
    "zeros_initializer",
]
