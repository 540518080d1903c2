"""Random numbers: stateful, stateless, and from a generator's resource."""

from __future__ import annotations

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import GraphError
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops.math.binary import broadcasting
from tensorgraph.ops.random.seeds import seed_attrs
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule, no_gradient
from tensorgraph.ops.rules.partial_values import size_in
from tensorgraph.ops.rules.shape_tables import like_first_input, signatures
from tensorgraph.registry.rules import Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.dtypes import DTypeLike, as_dtype
from tensorgraph.values.shapes import Shape

_SAMPLERS = """RandomUniform RandomUniformInt RandomStandardNormal TruncatedNormal
    ParameterizedTruncatedNormal NonDeterministicInts StatefulRandomBinomial StatefulStandardNormal
    StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform StatefulUniformFullInt
    StatefulUniformInt StatelessRandomBinomial StatelessRandomNormal StatelessRandomNormalV2
    StatelessRandomPoisson StatelessRandomUniform StatelessRandomUniformV2
    StatelessRandomUniformFullInt StatelessRandomUniformFullIntV2 StatelessRandomUniformInt
    StatelessRandomUniformIntV2 StatelessTruncatedNormal StatelessTruncatedNormalV2"""
_STATELESS_GAMMAS = "StatelessRandomGammaV2 StatelessRandomGammaV3"


def random_normal(
    shape: TensorInput,
    mean: TensorInput = 0.0,
    stddev: TensorInput = 1.0,
    dtype: DTypeLike = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Samples of a normal distribution."""
    return _normal(
        "RandomStandardNormal", shape, mean, stddev, dtype, seed, name or "random_normal"
    )


def truncated_normal(
    shape: TensorInput,
    mean: TensorInput = 0.0,
    stddev: TensorInput = 1.0,
    dtype: DTypeLike = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Normal samples, of which those beyond two standard deviations are drawn again."""
    return _normal("TruncatedNormal", shape, mean, stddev, dtype, seed, name or "truncated_normal")


def _normal(
    op_type: str,
    shape: TensorInput,
    mean: TensorInput,
    stddev: TensorInput,
    dtype: DTypeLike,
    seed: int | None,
    name: str,
) -> Tensor:
    with op_scope(name, name, shape, mean, stddev) as scope:
        shape = shape_tensor(shape)
        mean = convert_to_tensor(mean, dtype, "mean")
        stddev = convert_to_tensor(stddev, dtype, "stddev")
        standard = build(op_type, shape, dtype=dtype, **seed_attrs(seed))
        return build("AddV2", standard * stddev, mean, name=scope)


def random_uniform(
    shape: TensorInput,
    minval: TensorInput = 0,
    maxval: TensorInput | None = None,
    dtype: DTypeLike = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Uniform samples in `[minval, maxval)`. For floats, `maxval` is 1 by default."""
    dtype = as_dtype(dtype)
    if maxval is None and dtype.is_integer:
        raise GraphError(f"`random_uniform` needs `maxval` for the integer dtype {dtype}.")
    bounds = (minval, 1 if maxval is None else maxval)
    with op_scope(name, "random_uniform", shape, bounds) as scope:
        shape = shape_tensor(shape)
        is_unit = all(type(bound) is int for bound in bounds) and bounds == (0, 1)
        if is_unit and not dtype.is_integer:
            return build("RandomUniform", shape, dtype=dtype, **seed_attrs(seed))
        low, high = map(convert_to_tensor, bounds, (dtype, dtype), ("min", "max"))
        if dtype.is_integer:
            return build("RandomUniformInt", shape, low, high, name=scope, **seed_attrs(seed))
        unit = build("RandomUniform", shape, dtype=dtype, **seed_attrs(seed))
        return build("AddV2", unit * (high - low), low, name=scope)


def shape_tensor(shape: TensorInput) -> Tensor:
    """A sampler's `shape` input, which is int32 also for an empty list."""
    return convert_to_tensor(shape, name="shape", preferred_dtype=dtypes.int32)


@shape_rule(_SAMPLERS, _STATELESS_GAMMAS, "StatelessParameterizedTruncatedNormal")
def _sampler(node: Node) -> Shape:
    return node.input("shape").as_shape()


@shape_rule("RandomGamma RandomPoisson RandomPoissonV2")
def _samples_for_each_parameter(node: Node) -> Shape:
    samples, parameters = node.inputs[0].as_shape(), node.inputs[1].shape
    return None if samples is None or parameters is None else samples + parameters


shape_rule("RandomGammaGrad")(broadcasting)


@gradient_rule("RandomGamma", _STATELESS_GAMMAS, broadcasts=True)
def _gamma_gradient(op: Operation, gradient: Tensor) -> Gradients:
    *others, alpha = op.inputs
    return *[None] * len(others), gradient * build("RandomGammaGrad", alpha, op.output())


def random_shuffle(value: TensorInput, seed: int | None = None, name: str | None = None) -> Tensor:
    """The rows of `value` in a random order. As in TensorFlow, no gradient flows through it."""
    with op_scope(name, "RandomShuffle", value) as scope:
        return build("RandomShuffle", value, name=scope, **seed_attrs(seed))


shape_rule("RandomShuffle StatelessShuffle StochasticCastToInt")(like_first_input)


@shape_rule("RandomIndexShuffle")
def _index_shuffle(node: Node) -> Shape:
    index, seed, limit = (fact.shape for fact in node.inputs)
    if index is None or seed is None or limit is None:
        return None
    return shapes.broadcast(shapes.broadcast(index, limit), seed[:-1])


def multinomial(
    logits: TensorInput,
    num_samples: TensorInput,
    seed: int | None = None,
    name: str | None = None,
    output_dtype: DTypeLike | None = None,
) -> Tensor:
    """For each row of `logits`, class indices drawn with the probabilities of its softmax."""
    with op_scope(name, "multinomial", logits, num_samples):
        logits = convert_to_tensor(logits, name="logits")
        attrs = seed_attrs(seed)
        return build("Multinomial", logits, num_samples, output_dtype=output_dtype, **attrs)


@shape_rule("Multinomial StatelessMultinomial")
def _multinomial(node: Node) -> Shape:
    return node.inputs[0].with_rank(2)[0], size_in(node.inputs[1], "the number of samples")


signatures(
    {
        "-> [3]": "RngReadAndSkip",
        "->": "RngSkip",
        "-> []": "StatelessRandomGetAlg",
        "[2] -> [1], [2], []": "StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg",
    }
)
no_gradient(
    _SAMPLERS,
    """RandomPoisson RandomPoissonV2 Multinomial StatelessMultinomial RandomIndexShuffle RngSkip
    RngReadAndSkip StatelessRandomGetAlg StatelessRandomGetKeyCounter
    StatelessRandomGetKeyCounterAlg StochasticCastToInt RandomShuffle""",
)
op_traits(
    *(name for name in _SAMPLERS.split() if name != "StatefulRandomBinomial"),
    _STATELESS_GAMMAS,
    """StatelessParameterizedTruncatedNormal Multinomial StatelessMultinomial RngSkip RngReadAndSkip
    StochasticCastToInt""",
    input_ranks={"alg algorithm delta minval maxval num_samples": 0, "seed key counter": 1},
)
op_traits("ParameterizedTruncatedNormal", input_ranks={"means stdevs minvals maxvals": range(2)})
op_traits("RandomIndexShuffle", input_ranks={"index max_index": range(2)})
