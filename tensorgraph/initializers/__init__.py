"""What gives variables their first values."""

from tensorgraph import variables as _variables
from tensorgraph.exports import export_all
from tensorgraph.initializers.scaled import (
    glorot_normal as glorot_normal,
    he_normal as he_normal,
    he_uniform as he_uniform,
    identity as identity,
    lecun_normal as lecun_normal,
    lecun_uniform as lecun_uniform,
    orthogonal as orthogonal,
    uniform_unit_scaling as uniform_unit_scaling,
    variance_scaling as variance_scaling,
)

constant = _variables.constant_initializer
glorot_uniform = _variables.glorot_uniform_initializer
ones = _variables.ones_initializer
random_normal = _variables.random_normal_initializer
random_uniform = _variables.random_uniform_initializer
truncated_normal = _variables.truncated_normal_initializer
zeros = _variables.zeros_initializer
global_variables = _variables.global_variables_initializer
local_variables = _variables.local_variables_initializer
variables = _variables.variables_initializer

export_all(globals())
