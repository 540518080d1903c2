"""Einstein summation."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from tensorgraph.builder import build, build_all, convert_alike
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import GraphError, ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput, TensorLike
from tensorgraph.graph.tensor import NotAnArrayError
from tensorgraph.ops.basics import cast
from tensorgraph.ops.math.gradient_helpers import conjugate, summed_to
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule
from tensorgraph.registry import traits
from tensorgraph.registry.rules import Node, shape_rule
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.dims import Dim, Size
from tensorgraph.values.shapes import Shape, Sizes

# Stands for `...` in a parsed term, so that each label is one character.
_ELLIPSIS = "…"
_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
# For choosing the order of products, where a size is unknown.
_ASSUMED_SIZE = 32

_Labelled = tuple[str, Tensor]


def einsum(
    equation: str, *inputs: TensorInput, optimize: str = "greedy", name: str | None = None
) -> Tensor:
    """Products and sums over lettered axes: `einsum("ij,jk->ik", a, b)` is `a @ b`.

    A letter that the output lacks is summed over, and `...` stands for axes that broadcast. Without
    `->`, the output has the letters that occur once, in alphabetical order. Of three or more
    inputs, the pair with the smallest product goes first, whatever `optimize` says.
    """
    terms, output = _parse(equation, len(inputs))
    with op_scope(name, "einsum", *inputs):
        operands = list(zip(terms, convert_alike(*inputs)))
        while len(operands) > 2:
            choices = []
            for first, second in combinations(range(len(operands)), 2):
                pair = [operands[first], operands[second]]
                others = [item for i, item in enumerate(operands) if i not in (first, second)]
                needed = _ELLIPSIS + output + "".join(term for term, _ in others)
                labels = dict.fromkeys(pair[0][0] + pair[1][0])
                choices.append(
                    (pair, "".join(label for label in labels if label in needed), others)
                )
            pair, kept, others = min(choices, key=lambda choice: _estimated_size(*choice[:2]))
            operands = [(kept, _contract(pair, kept)), *others]
        return _contract(operands, output)


def _parse(equation: str, count: int) -> tuple[list[str], str]:
    text = "".join(equation.split()) if isinstance(equation, str) else "?"
    term = r"[A-Za-z]*(\.\.\.[A-Za-z]*)?"
    if not re.fullmatch(f"{term}(,{term})*(->{term})?", text):
        raise GraphError(f"{equation!r} is not an einsum equation. Write one like 'ij,jk->ik'.")
    terms, output = _terms(text)
    if len(terms) != count:
        raise GraphError(f"{equation!r} is for {len(terms)} inputs, but got {count}.")
    if "->" not in text:
        uses = Counter("".join(terms))
        rest = _ELLIPSIS if uses.pop(_ELLIPSIS, 0) else ""
        output = rest + "".join(sorted(label for label in uses if uses[label] == 1))
    return terms, output


def _estimated_size(operands: Sequence[_Labelled], output: str) -> int:
    sizes: dict[str, Size] = {}
    for term, tensor in operands:
        head, _, tail = term.partition(_ELLIPSIS)
        shape = tensor.fact.shape or ()
        sizes.update([*zip(head, shape), *zip(tail[::-1], shape[::-1])])
    found = map(sizes.get, output)
    return math.prod(size if isinstance(size, int) else _ASSUMED_SIZE for size in found)


def _contract(operands: Sequence[_Labelled], output: str, name: str | None = None) -> Tensor:
    terms, tensors = zip(*operands)
    equation = f"{','.join(terms)}->{output}".replace(_ELLIPSIS, "...")
    return build("Einsum", tensors, equation=equation, name=name)


def tensordot(a: TensorInput, b: TensorInput, axes: TensorInput, name: str | None = None) -> Tensor:
    """The sum of products over pairs of axes. The other axes of `a` come first, then those of `b`.

    `axes` is the pair of the axes of `a` and of `b`, or a number: that many from the end of `a`,
    and from the start of `b`.
    """
    with op_scope(name, "Tensordot", a, b, axes) as scope:
        a, b = convert_alike(a, b)
        axes_a, axes_b = _paired_axes(axes)
        rank_a, rank_b = a.fact.rank, b.fact.rank
        if (
            isinstance(axes_a, Tensor)
            or isinstance(axes_b, Tensor)
            or rank_a is None
            or rank_b is None
            or rank_a + rank_b > len(_LETTERS)
        ):
            (left, free_a), (right, free_b) = _as_matrix(a, axes_a), _as_matrix(b, axes_b)
            product = build("MatMul", left, right, transpose_b=True)
            return build("Reshape", product, build("ConcatV2", [free_a, free_b], 0), name=scope)
        term_a, term_b = _LETTERS[:rank_a], list(_LETTERS[rank_a : rank_a + rank_b])
        for ours, theirs in zip(axes_a, axes_b):
            label = term_a[shapes.normalize_axis(ours, rank_a)]
            term_b[shapes.normalize_axis(theirs, rank_b)] = label
        uses = Counter([*term_a, *term_b])
        if len(uses) != rank_a + rank_b - len(axes_a) or max(uses.values(), default=0) > 2:
            raise ShapeError(f"The axes {axes!r} of a tensordot name an axis twice.")
        output = "".join(label for label in uses if uses[label] == 1)
        return _contract([(term_a, a), ("".join(term_b), b)], output, scope)


def _paired_axes(axes: TensorInput) -> list[list[int] | Tensor]:
    """For each operand, a list of ints or a vector."""
    if isinstance(axes, int | np.integer) and axes >= 0:
        return [list(range(-axes, 0)), list(range(axes))]
    pair = build_all("Unpack", axes, num=2) if isinstance(axes, TensorLike) else axes
    if not isinstance(pair, list | tuple | np.ndarray) or len(pair) != 2:
        raise ShapeError(f"`axes` must be a count or a pair of lists of axes, but is {axes!r}.")
    sides = []
    for side in pair:
        try:
            sides.append(np.ravel(side).tolist())
        except NotAnArrayError:
            vector = cast(build("Reshape", side, [-1]), dtypes.int32)
            sides.append(vector.fact.ints() or vector)
    if all(isinstance(side, list) for side in sides) and len(sides[0]) != len(sides[1]):
        raise ShapeError(f"`axes` must name as many axes of each tensor, but is {axes!r}.")
    return sides


def _as_matrix(x: Tensor, axes: TensorInput) -> tuple[Tensor, Tensor]:
    """`x` with its other axes as rows and `axes` as columns; and the former's sizes."""
    shape, rank = build("Shape", x), build("Rank", x)
    summed = build("FloorMod", axes, rank)
    free = build("ListDiff", build("Range", 0, rank, 1), summed)
    if x.fact.rank is not None and isinstance(length := summed.fact.dim(0), int):
        free = build("Reshape", free, [x.fact.rank - length])
    groups = [build("GatherV2", shape, group, 0) for group in (free, summed)]
    moved = build("Transpose", x, build("ConcatV2", [free, summed], 0))
    return build("Reshape", moved, [build("Prod", sizes, 0) for sizes in groups]), groups[0]


def _terms(equation: str) -> tuple[list[str], str]:
    left, _, output = equation.replace("...", _ELLIPSIS).partition("->")
    return left.split(","), output


@shape_rule("Einsum XlaEinsum _MklEinsum")
def _einsum(node: Node) -> Shape:
    equation = node.attrs["equation"].decode("latin-1")
    terms, output = _terms(equation)
    if len(terms) != len(node.inputs):
        raise ShapeError(f"{equation!r} is for {len(terms)} inputs, not {len(node.inputs)}")
    sizes: dict[str, Size] = {}
    rest: Sizes | None = ()
    for term, fact in zip(terms, node.inputs):
        head, has_rest, tail = term.partition(_ELLIPSIS)
        shape = fact.with_rank_at_least(len(term) - 1) if has_rest else fact.with_rank(len(term))
        if shape is None:
            rest = None
            continue
        start, stop = len(head), len(shape) - len(tail)
        rest = shapes.broadcast(rest, shape[start:stop])
        for label, size in zip(head + tail, shape[:start] + shape[stop:]):
            sizes[label] = shapes.merge_dims(size, sizes.get(label), f"the sizes of {label!r}")
    if unbound := set(output) - {_ELLIPSIS, *"".join(terms)}:
        raise ShapeError(f"no input of {equation!r} has the label {min(unbound)!r}")
    if rest and _ELLIPSIS not in output:
        raise ShapeError(f"the output of {equation!r} needs a `...` for the inputs' other axes")
    result: list[Dim] = []
    for label in output:
        if label != _ELLIPSIS:
            result.append(sizes.get(label))
        elif rest is None:
            return None
        else:
            result += rest
    return tuple(result)


def _einsum_flops(node: traits.NodeSizes) -> int:
    """One for each operand, at each combination of the labels' indices."""
    terms, _ = _terms(node.attrs["equation"].decode("latin-1"))
    sizes: dict[str | int, int] = {}
    for term, shape in zip(terms, node.inputs):
        head, _, tail = term.strip().partition(_ELLIPSIS)
        labels: list[str | int] = [*head, *range(len(shape) - len(head + tail), 0, -1), *tail]
        for label, size in zip(labels, shape):
            sizes[label] = max(size, sizes.get(label, 0))
    return len(terms) * math.prod(sizes.values())


traits.op_traits("Einsum", flops=_einsum_flops)


@gradient_rule("Einsum XlaEinsum")
def _einsum_gradient(op: Operation, gradient: Tensor) -> Gradients:
    terms, output = _terms(op.get_attr("equation").decode("latin-1"))
    operands = list(zip(terms, op.inputs))
    results = []
    for index, (term, x) in enumerate(operands):
        others = [(label, conjugate(y)) for label, y in operands[:index] + operands[index + 1 :]]
        results.append(_operand_gradient(term, x, [(output, gradient), *others]))
    return results


def _operand_gradient(term: str, x: Tensor, factors: list[_Labelled]) -> Tensor:
    """The gradient of `x`, from that of the output and from the other operand, if there is one."""
    output, gradient = factors[0]
    if _ELLIPSIS in output and _ELLIPSIS not in term and gradient.fact.rank is not None:
        # The op cannot sum over `...`, but it can over letters in its place.
        used = term + "".join(labels for labels, _ in factors)
        spare = "".join(letter for letter in _LETTERS if letter not in used)
        count = gradient.fact.rank - len(output) + 1
        if count <= len(spare):
            factors = [(labels.replace(_ELLIPSIS, spare[:count]), t) for labels, t in factors]
    seen = "".join(labels for labels, _ in factors)
    letters = dict.fromkeys(term.replace(_ELLIPSIS, ""))
    present = "".join(letter for letter in letters if letter in seen)
    is_broadcast = any(
        _ELLIPSIS in labels and (_ELLIPSIS not in term or not _covers((term, x), (labels, tensor)))
        for labels, tensor in factors[1:]
    )
    if not is_broadcast and len(present) == len(letters):
        return _contract(factors, term)
    own = _ELLIPSIS + present if _ELLIPSIS in term else present
    result = _contract(factors, _ELLIPSIS + present if _ELLIPSIS in seen else own)
    if is_broadcast:
        result = summed_to(result, x if own == term else _contract([(term, x)], own))
    if len(present) < len(letters):
        # Axes that only `x` has were summed over, so the gradient is the same all along them.
        return _contract([(own, result), (term, build("OnesLike", x))], term)
    return result if own == term else _contract([(own, result)], term)


def _covers(first: _Labelled, second: _Labelled) -> bool:
    """Whether the `...` of the first operand is sure not to be broadcast by that of the second."""
    rests = []
    for term, tensor in (first, second):
        shape = tensor.fact.shape
        if shape is None:
            return False
        rests.append(shape[term.index(_ELLIPSIS) :][: len(shape) - len(term) + 1])
    return shapes.broadcast(*rests) == rests[0]
