"""Resource variables, their scopes, assignments and initializers."""

from tensorgraph.exports import export_all
from tensorgraph.variables.initializers import (
    constant_initializer as constant_initializer,
    glorot_uniform_initializer as glorot_uniform_initializer,
    ones_initializer as ones_initializer,
    random_normal_initializer as random_normal_initializer,
    random_uniform_initializer as random_uniform_initializer,
    truncated_normal_initializer as truncated_normal_initializer,
    zeros_initializer as zeros_initializer,
)
from tensorgraph.variables.state_ops import (
    assign as assign,
    assign_add as assign_add,
    assign_sub as assign_sub,
    scatter_add as scatter_add,
    scatter_div as scatter_div,
    scatter_max as scatter_max,
    scatter_min as scatter_min,
    scatter_mul as scatter_mul,
    scatter_nd_add as scatter_nd_add,
    scatter_nd_sub as scatter_nd_sub,
    scatter_nd_update as scatter_nd_update,
    scatter_sub as scatter_sub,
    scatter_update as scatter_update,
)
from tensorgraph.variables.variable import (
    Variable as Variable,
    global_variables as global_variables,
    global_variables_initializer as global_variables_initializer,
    init_scope as init_scope,
    local_variables as local_variables,
    local_variables_initializer as local_variables_initializer,
    is_variable_initialized as is_variable_initialized,
    model_variables as model_variables,
    moving_average_variables as moving_average_variables,
    report_uninitialized_variables as report_uninitialized_variables,
    trainable_variables as trainable_variables,
    variables_initializer as variables_initializer,
)
from tensorgraph.variables.variable_scope import (
    AUTO_REUSE as AUTO_REUSE,
    get_local_variable as get_local_variable,
    no_regularizer as no_regularizer,
    get_variable as get_variable,
    get_variable_scope as get_variable_scope,
    variable_scope as variable_scope,
)
from tensorgraph.variables.templates import make_template as make_template

export_all(globals())
