"""The methods that only TF1 programs call, which `disable_v2_behavior` adds to their classes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from tensorgraph.autodiff.overrides import gradient_override_map
from tensorgraph.errors import ShapeError
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.runtime.session import Session
from tensorgraph.values import shapes
from tensorgraph.values.nest import Nest
from tensorgraph.values.tensor_shape import ShapeLike, TensorShape


def add_to_collections(graph: Graph, names: str | Iterable[str], value: object) -> None:
    """`add_to_collection` for each of the names."""
    for name in [names] if isinstance(names, str) else dict.fromkeys(names):
        graph.add_to_collection(name, value)


def make_callable(
    session: Session, fetches: Nest, feed_list: Sequence[Tensor | str] | None = None
) -> Callable[..., Nest]:
    """A function that runs `fetches`, and feeds its arguments to `feed_list`."""
    return lambda *values: session.run(fetches, dict(zip(feed_list or (), values, strict=True)))


def with_rank_at_most(shape: TensorShape, rank: int) -> TensorShape:
    """This shape, which must not be known to have more than `rank` dimensions."""
    if (shape.rank or 0) > rank:
        raise ShapeError(f"Expected a rank of at most {rank}, but got the shape {shape}.")
    return shape


def assert_same_rank(shape: TensorShape, other: ShapeLike) -> None:
    """Raise if the ranks are known to differ."""
    if (rank := TensorShape(other).rank) is not None:
        shape.assert_has_rank(rank)


def most_specific_compatible_shape(shape: TensorShape, other: ShapeLike) -> TensorShape:
    """What is true of both shapes."""
    return TensorShape(shapes.join(shape.dims, TensorShape(other).dims))


_METHODS: dict[type, list[Callable[..., object]]] = {
    Graph: [add_to_collections, gradient_override_map],
    Session: [make_callable],
    TensorShape: [assert_same_rank, most_specific_compatible_shape, with_rank_at_most],
}
OLD_MEMBERS: dict[tuple[type, str], object] = {
    **{(owner, each.__name__): each for owner, methods in _METHODS.items() for each in methods},
    (Graph, "collections"): property(Graph.get_all_collection_keys),
    (Graph, "graph_def_versions"): Graph.versions,
    (Operation, "op_def"): property(lambda op: op.schema and op.schema.op_def),
}
