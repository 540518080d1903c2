"""Samplers of classes, for losses that look at only some of many."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from tensorgraph.builder import build_all
from tensorgraph.builder.scopes import op_scope
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops.math.elementwise import named
from tensorgraph.ops.random.seeds import seed_attrs


class Candidates(NamedTuple):
    """Sampled classes, and how often each true and each sampled one is expected in a sample."""

    sampled_candidates: Tensor
    true_expected_count: Tensor
    sampled_expected_count: Tensor


class _Sampler(Protocol):
    def __call__(
        self,
        true_classes: TensorInput,
        num_true: int,
        num_sampled: int,
        unique: bool,
        range_max: int,
        seed: int | None = None,
        name: str | None = None,
    ) -> Candidates: ...


def _sample(
    op_type: str, true_classes: TensorInput, seed: int | None, name: str | None, **attrs: object
) -> Candidates:
    with op_scope(name, op_type, true_classes) as scope:
        return Candidates(
            *build_all(op_type, true_classes, name=scope, **attrs, **seed_attrs(seed))
        )


def _sampler(public_name: str, op_type: str, how: str) -> _Sampler:
    def function(
        true_classes: TensorInput,
        num_true: int,
        num_sampled: int,
        unique: bool,
        range_max: int,
        seed: int | None = None,
        name: str | None = None,
    ) -> Candidates:
        attrs = {"num_true": num_true, "num_sampled": num_sampled, "unique": unique}
        return _sample(op_type, true_classes, seed, name, range_max=range_max, **attrs)

    return named(function, public_name, f"Draw classes below `range_max`, {how}.", __name__)


uniform_candidate_sampler = _sampler(
    "uniform_candidate_sampler", "UniformCandidateSampler", "all equally often"
)
log_uniform_candidate_sampler = _sampler(
    "log_uniform_candidate_sampler", "LogUniformCandidateSampler", "by Zipf's law"
)
learned_unigram_candidate_sampler = _sampler(
    "learned_unigram_candidate_sampler",
    "LearnedUnigramCandidateSampler",
    "as often as they were true",
)


def fixed_unigram_candidate_sampler(
    true_classes: TensorInput,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    vocab_file: str = "",
    distortion: float = 1.0,
    num_reserved_ids: int = 0,
    num_shards: int = 1,
    shard: int = 0,
    unigrams: Sequence[float] = (),
    seed: int | None = None,
    name: str | None = None,
) -> Candidates:
    """Draw classes by the counts in `unigrams` or `vocab_file`, to the power of `distortion`."""
    attrs = {"num_true": num_true, "num_sampled": num_sampled, "unique": unique, "shard": shard}
    table = {"vocab_file": vocab_file, "unigrams": list(unigrams), "distortion": distortion}
    sizes = {"range_max": range_max, "num_reserved_ids": num_reserved_ids, "num_shards": num_shards}
    return _sample(
        "FixedUnigramCandidateSampler", true_classes, seed, name, **attrs, **table, **sizes
    )


def all_candidate_sampler(
    true_classes: TensorInput,
    num_true: int,
    num_sampled: int,
    unique: bool,
    seed: int | None = None,
    name: str | None = None,
) -> Candidates:
    """Take all of the `num_sampled` classes, to test a sampled loss against the full one."""
    attrs = {"num_true": num_true, "num_sampled": num_sampled, "unique": unique}
    return _sample("AllCandidateSampler", true_classes, seed, name, **attrs)
