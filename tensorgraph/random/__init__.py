"""Random numbers, with a state or from a seed alone."""

from tensorgraph.exports import export_all
from tensorgraph.ops import random as _random
from tensorgraph.ops.random import truncated_normal as truncated_normal
from tensorgraph.random.candidates import (
    all_candidate_sampler as all_candidate_sampler,
    fixed_unigram_candidate_sampler as fixed_unigram_candidate_sampler,
    learned_unigram_candidate_sampler as learned_unigram_candidate_sampler,
    log_uniform_candidate_sampler as log_uniform_candidate_sampler,
    uniform_candidate_sampler as uniform_candidate_sampler,
)
from tensorgraph.random.distributions import (
    categorical as categorical,
    gamma as gamma,
    poisson as poisson,
)
from tensorgraph.random.stateless import (
    fold_in as fold_in,
    split as split,
    stateless_categorical as stateless_categorical,
    stateless_normal as stateless_normal,
    stateless_truncated_normal as stateless_truncated_normal,
    stateless_uniform as stateless_uniform,
)

normal = _random.random_normal
uniform = _random.random_uniform
shuffle = _random.random_shuffle
set_seed = _random.set_random_seed

export_all(globals())
