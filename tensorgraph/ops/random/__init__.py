"""Random ops and their seeds."""

from tensorgraph.exports import export_all
from tensorgraph.ops.random.sampling import (
    multinomial as multinomial,
    random_normal as random_normal,
    random_shuffle as random_shuffle,
    random_uniform as random_uniform,
    truncated_normal as truncated_normal,
)
from tensorgraph.ops.random.seeds import set_random_seed as set_random_seed

export_all(globals())
