"""Parsing `Example` and `SequenceExample` messages in a graph."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple, TypeAlias

from tensorgraph.builder import build_all, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import DTypeError, GraphError, ShapeError
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays
from tensorgraph.ops.basics import constant
from tensorgraph.ops.sparse_tensor import SparseTensor
from tensorgraph.values.dtypes import DTypeLike
from tensorgraph.values.tensor_shape import ShapeLike, TensorShape


class FixedLenFeature(NamedTuple):
    """A feature of one shape in each example. Without a default, each must have it."""

    shape: ShapeLike
    dtype: DTypeLike
    default_value: TensorInput | None = None


class FixedLenSequenceFeature(NamedTuple):
    """A feature with any number of items of one shape. A batch is padded with `default_value`."""

    shape: ShapeLike
    dtype: DTypeLike
    allow_missing: bool = False
    default_value: TensorInput | None = None


class VarLenFeature(NamedTuple):
    """A feature with any number of values, which is parsed as a `SparseTensor`."""

    dtype: DTypeLike


_Dense: TypeAlias = FixedLenFeature | FixedLenSequenceFeature
_Features: TypeAlias = Mapping[str, _Dense | VarLenFeature]
_Parsed: TypeAlias = dict[str, Tensor | SparseTensor]


class _Group:
    """Features by kind, in the order in which the parsing ops take and return them."""

    def __init__(self, features: _Features | None) -> None:
        self.sparse: dict[str, DTypeLike] = {}
        self.dense: dict[str, _Dense] = {}
        for key, feature in sorted((features or {}).items()):
            if isinstance(feature, VarLenFeature):
                self.sparse[key] = feature.dtype
            elif not isinstance(feature, _Dense):
                raise DTypeError(
                    f"The feature {key!r} must be a FixedLenFeature, a FixedLenSequenceFeature or "
                    f"a VarLenFeature, but is {feature!r}."
                )
            elif not TensorShape(feature.shape).is_fully_defined():
                raise ShapeError(
                    f"The shape of the feature {key!r} must be fully known, but is "
                    f"{feature.shape}. For any length, use a FixedLenSequenceFeature."
                )
            else:
                self.dense[key] = feature

    def defaults(self) -> list[Tensor]:
        """For each dense feature: its default, the padding of a sequence, or an empty tensor."""
        return [_default(key, feature) for key, feature in self.dense.items()]

    def shapes(self) -> list[TensorShape]:
        return [
            TensorShape([None] * isinstance(feature, FixedLenSequenceFeature)) + feature.shape
            for feature in self.dense.values()
        ]

    def take(self, outputs: Iterator[Tensor]) -> _Parsed:
        """The features from an op's next outputs: indices, values, dense shapes, dense ones."""
        columns = [list(islice(outputs, len(self.sparse))) for _ in range(3)]
        sparse = dict(zip(self.sparse, map(SparseTensor, *columns)))
        return {**sparse, **dict(zip(self.dense, outputs))}


def _default(key: str, feature: _Dense) -> Tensor:
    value, is_sequence = feature.default_value, isinstance(feature, FixedLenSequenceFeature)
    if isinstance(feature, FixedLenSequenceFeature) and not feature.allow_missing:
        raise GraphError(
            f"Outside a feature list, the sequence {key!r} needs `allow_missing=True`."
        )
    if value is None:
        return arrays.zeros([], feature.dtype) if is_sequence else constant([], feature.dtype)
    shape = [] if is_sequence else TensorShape(feature.shape).as_list()
    return arrays.reshape(convert_to_tensor(value, feature.dtype), shape)


def parse_example(
    serialized: TensorInput,
    features: _Features,
    name: str | None = None,
    example_names: TensorInput | None = None,
) -> _Parsed:
    """The features of a vector of `Example` messages, by key. Errors cite `example_names`."""
    if not features:
        raise GraphError("There are no `features` to parse.")
    group = _Group(features)
    with op_scope(name, "ParseExample", serialized):
        outputs = build_all(
            "ParseExampleV2",
            serialized,
            [] if example_names is None else example_names,
            *(list(group.sparse), list(group.dense), [], group.defaults()),
            num_sparse=len(group.sparse),
            sparse_types=list(group.sparse.values()),
            dense_shapes=group.shapes(),
            ragged_value_types=[],
            ragged_split_types=[],
        )
        return group.take(iter(outputs))


def parse_single_example(
    serialized: TensorInput,
    features: _Features,
    name: str | None = None,
    example_names: TensorInput | None = None,
) -> _Parsed:
    """The features of one `Example`, with no batch axis."""
    with op_scope(name, "ParseSingleExample", serialized):
        return parse_example(_single(serialized), features, example_names=example_names)


def _single(serialized: TensorInput) -> Tensor:
    tensor = convert_to_tensor(serialized, name="serialized")
    if tensor.shape.rank:
        raise ShapeError(f"Expected one message, but got {tensor!r}. Parse it as a batch.")
    return tensor if tensor.shape.rank == 0 else arrays.ensure_shape(tensor, [])


def parse_sequence_example(
    serialized: TensorInput,
    context_features: _Features | None = None,
    sequence_features: _Features | None = None,
    example_names: TensorInput | None = None,
    name: str | None = None,
) -> tuple[_Parsed, _Parsed, dict[str, Tensor]]:
    """The contexts, feature lists and their lengths, of a vector of `SequenceExample`s."""
    if not (context_features or sequence_features):
        raise GraphError("There are neither `context_features` nor `sequence_features` to parse.")
    context, lists = _Group(context_features), _Group(sequence_features)
    may_lack = []
    for key, feature in lists.dense.items():
        if not isinstance(feature, FixedLenSequenceFeature) or feature.default_value is not None:
            raise DTypeError(
                f"The feature list {key!r} must be a VarLenFeature, or a FixedLenSequenceFeature "
                "with no default."
            )
        may_lack.append(feature.allow_missing)
    with op_scope(name, "ParseSequenceExample", serialized):
        outputs = build_all(
            "ParseSequenceExampleV2",
            serialized,
            [] if example_names is None else example_names,
            *(list(context.sparse), list(context.dense), []),
            *(list(lists.sparse), list(lists.dense), []),
            *(may_lack, context.defaults()),
            Ncontext_sparse=len(context.sparse),
            context_sparse_types=list(context.sparse.values()),
            context_dense_shapes=context.shapes(),
            Nfeature_list_sparse=len(lists.sparse),
            Nfeature_list_dense=len(lists.dense),
            feature_list_sparse_types=list(lists.sparse.values()),
            feature_list_dense_types=[feature.dtype for feature in lists.dense.values()],
            feature_list_dense_shapes=[shape[1:] for shape in lists.shapes()],
        )
        rest = iter(outputs)
        return context.take(rest), lists.take(rest), dict(zip(lists.dense, rest))


def parse_single_sequence_example(
    serialized: TensorInput,
    context_features: _Features | None = None,
    sequence_features: _Features | None = None,
    example_name: TensorInput | None = None,
    name: str | None = None,
) -> tuple[_Parsed, _Parsed]:
    """The context and the feature lists of one `SequenceExample`."""
    with op_scope(name, "ParseSingleSequenceExample", serialized):
        features = context_features, sequence_features
        return parse_sequence_example(_single(serialized), *features, example_name)[:2]
