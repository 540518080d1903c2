"""Shape rules that many ops share, and a notation that makes a rule one row of a table."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

from tensorgraph.errors import ShapeError
from tensorgraph.registry.rules import Inferred, Node, ShapeRule, shape_rule
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.dims import Dim, Size, unnamed
from tensorgraph.values.shapes import Shape, Sizes

_Pattern = tuple[str, ...]


def like_first_input(node: Node) -> Shape:
    """The output has the first input's shape."""
    return node.inputs[0].shape


def first_input_itself(node: Node) -> Inferred:
    """The output is the first input: its value and handle too."""
    return node.inputs[0]


def each_input_itself(node: Node) -> Inferred:
    """Each output is the input in the same position."""
    return list(node.inputs)


def like_inputs_but_scalars(node: Node) -> Shape:
    """The output has the shape that the inputs share. Only scalars broadcast."""
    others = [fact.shape for fact in node.inputs if fact.shape != ()]
    return shapes.merge(*others) if others else ()


def scalars(node: Node) -> Inferred:
    """Every output is a scalar."""
    return [()] * len(node.dtypes)


def stated_shape(node: Node) -> Shape:
    """The output has the shape in the attr `shape`."""
    shape: Shape = node.attrs["shape"].dims
    return shape


def stated_shapes(attr: str) -> ShapeRule:
    """The rule by which the outputs have the shapes that this attr lists."""
    return lambda node: [shape.dims for shape in node.attrs[attr]]


def handle_shape(node: Node) -> Shape:
    """A resource is a scalar. Its older form, a ref to strings, holds a container and a name."""
    return () if node.dtypes[0] is dtypes.resource else (2,)


def signatures(table: Mapping[str, str]) -> None:
    """Register a shape rule for each row, whose key is a signature and whose value names the ops.

    A signature such as `[*b, m, k], [*b, k, n] -> [*b, m, n]` has a pattern for each of the leading
    inputs and for each output. Within a pattern:

    - a number is that size, and `?` is any size;
    - a name is a size that is the same wherever it appears, and unknown if no input has it;
    - `*name` is any number of such dimensions, and `*` alone any dimensions at all;
    - `@attr` is the size that an int attr gives.
    """
    for signature, op_types in table.items():
        shape_rule(op_types)(signature_rule(signature))


def signature_rule(signature: str) -> ShapeRule:
    """The shape rule for one signature, as `signatures` describes them."""

    def rule(node: Node) -> Inferred:
        inputs, outputs = _parse(signature)
        sizes: dict[str, Size] = {}
        variadics: dict[str, Sizes | None] = {}
        for index, (pattern, fact) in enumerate(zip(inputs, node.inputs)):
            if fact.shape is not None:
                _match(node, index, pattern, fact.shape, sizes, variadics)
        return [_instantiate(node, pattern, sizes, variadics) for pattern in outputs]

    return rule


@cache
def _parse(signature: str) -> list[list[_Pattern]]:
    return [
        [tuple(part.partition("]")[0].replace(",", " ").split()) for part in side.split("[")[1:]]
        for side in signature.split("->")
    ]


def _match(
    node: Node,
    index: int,
    pattern: _Pattern,
    shape: Sizes,
    sizes: dict[str, Size],
    variadics: dict[str, Sizes | None],
) -> None:
    star = next((place for place, token in enumerate(pattern) if token[0] == "*"), None)
    tokens = [token for token in pattern if token[0] != "*"]
    if len(shape) < len(tokens) or (star is None and len(shape) > len(tokens)):
        raise ShapeError(
            f"input {index} must have rank {len(tokens)}{'' if star is None else ' or more'}, "
            f"but has shape {shapes.format_shape(shape)}"
        )
    if star is not None:
        stop = star + len(shape) - len(tokens)
        if pattern[star] != "*":
            variadics[pattern[star]] = shapes.merge(variadics.get(pattern[star]), shape[star:stop])
        shape = shape[:star] + shape[stop:]
    for token, size in zip(tokens, shape):
        if token != "?":
            known = _size(node, token, sizes)
            what = f"a dimension of input {index} and the size that it has to match"
            sizes[token] = shapes.merge_dims(size, known, what)


def _size(node: Node, token: str, sizes: Mapping[str, Size]) -> Dim:
    if token[0] == "@" and node.attrs[token[1:]] >= 0:
        return int(node.attrs[token[1:]])
    return int(token) if token.isdigit() else sizes.get(token)


def _instantiate(
    node: Node, pattern: _Pattern, sizes: dict[str, Size], variadics: Mapping[str, Sizes | None]
) -> Shape:
    shape: list[Dim] = []
    for token in pattern:
        if token[0] == "*":
            variadic = variadics.get(token)
            if variadic is None:
                return None
            shape += variadic
        elif token == "?":
            shape.append(None)
        else:
            size = _size(node, token, sizes)
            shape.append(sizes.setdefault(token, unnamed()) if size is None else size)
    return tuple(shape)
