"""Running two graphs on the same inputs, and measuring how far their tensors are apart.

`verify` and `compare` both rest on this.
"""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tensorgraph.analysis import unwrap_graph
from tensorgraph.errors import (
    GraphError,
    InvalidArgumentError,
    OpError,
    OutOfRangeError,
    ShapeError,
    listed,
)
from tensorgraph.graph import FeedDict, Graph, Operation, Tensor
from tensorgraph.graph.lookup import Named, Names, find_ops, find_tensor, has_name, names_of
from tensorgraph.graph.op_types import REQUIRED_INPUTS
from tensorgraph.graph.traversal import ancestors, descendants
from tensorgraph.model.model import Model, resolve_keys
from tensorgraph.model.signature import parts
from tensorgraph.proto.config_pb2 import ConfigProto
from tensorgraph.runtime.feeds import Feeds
from tensorgraph.runtime.session import Session
from tensorgraph.transforms.sample_inputs import RANGES, sample_inputs
from tensorgraph.transforms.user_names import find_names
from tensorgraph.values.arrays import Array
from tensorgraph.values.tensor_shape import TensorShape

_Values = dict[Tensor, Array]

# The caveats.
RANDOM = "differs from one run to the next"
EMPTY = "is empty"
MOSTLY_NAN = "is mostly NaN or all infinite"
_ROWS_MIXED = "has no part for each row of the batch, so rows were not compared"

BY_ROWS = "against the same rows"

_NOT_ABOUT_VALUES = re.compile("No OpKernel|Cannot assign a device|only supports|NodeDef")
_GIVE_FEEDS = "Give others, with `--feed NAME=VALUE` on the command line."


class TensorDifference(NamedTuple):
    """How a tensor `a` of one graph differs from its counterpart `b` in the other."""

    a: str
    b: str
    error: float
    """The largest difference, as a share of the largest magnitude in `a`. It is infinite if shapes,
    integers, strings or the places of NaN and infinity differ."""
    detail: str = ""
    """What differs, if not only the values."""
    caveat: str = ""
    """Why an error of 0 would prove little, as when `a` is mostly NaN."""
    is_output: bool = False


class IncompatibleInputsError(ShapeError):
    """No value fits an input of both graphs."""


class _FeedsError(GraphError):
    """A run failed, and might not on other inputs."""


def counterparts(a: Graph | Model, b: Graph | Model) -> dict[Tensor, Tensor]:
    """For the tensors of `a`'s signatures, those of `b` that have the same keys."""
    if not (isinstance(a, Model) and isinstance(b, Model)):
        return {}
    return {
        old: new
        for key in a.signatures.keys() & b.signatures.keys()
        for olds, news in zip(a.signatures[key][:2], b.signatures[key][:2])
        for name in olds.keys() & news.keys()
        for old, new in zip(parts(olds[name]), parts(news[name]))
    }


def required_inputs(ops: Collection[Operation], fed: Collection[Tensor] = ()) -> list[Tensor]:
    """The placeholders that these operations need, besides what is fed."""
    needed = (op.output() for op in ancestors(ops, fed) if op.type in REQUIRED_INPUTS)
    return [tensor for tensor in needed if tensor not in fed]


class _Side:
    """One of the two graphs, with what to fetch from it."""

    def __init__(self, subject: Graph | Model, label: str, config: ConfigProto | None) -> None:
        self.subject, self.graph, self.label = subject, unwrap_graph(subject), label
        self._config = config
        self.setup: list[Operation] = []
        self.fetches: list[Tensor] = []

    def inputs_named(self, key: Named) -> list[Tensor]:
        subject = self.subject
        names = resolve_keys(subject, key, "inputs") if isinstance(subject, Model) else [key]
        return [find_tensor(self.graph, name) for name in names if has_name(self.graph, name)]

    def run(self, *each: _Values) -> list[list[Array]]:
        """The fetches for each set of feeds, from a new session."""
        try:
            with Session(self.subject, config=self._config, allow_soft_placement=True) as session:
                if self.setup:
                    session.run(self.setup)
                results = [session.run(self.fetches, feeds) for feeds in each]
        except OpError as error:
            reason = str(error).partition("\n")[0].rstrip(". ")
            if self._is_about_feeds(error, each[0]):
                raise _FeedsError(f"{self.label} does not run on these inputs: {reason}.") from None
            raise GraphError(f"{self.label} does not run: {reason}.") from None
        return [
            [np.asarray(v, object if isinstance(v, bytes) else None) for v in r] for r in results
        ]

    def _is_about_feeds(self, error: OpError, fed: Collection[Tensor]) -> bool:
        text = str(error)
        if not isinstance(error, InvalidArgumentError | OutOfRangeError):
            return False
        nodes = [self.graph[n] for n in re.findall(r"{{node (.+?)}}", text) if n in self.graph]
        reached = descendants(tensor.op for tensor in fed)
        return bool(fed) and not _NOT_ABOUT_VALUES.search(text) and reached.keys() >= set(nodes[:1])


class PairedRuns:
    """Two graphs, and the pairs of their tensors to compare.

    Args:
        outputs: The tensors of `a` that inputs must give usable values.
        inputs: For the inputs of `a`, those of `b`, where their names differ.
        labels: What messages call the two.
    """

    def __init__(
        self,
        a: Graph | Model,
        b: Graph | Model,
        pairs: Mapping[Tensor, Tensor],
        *,
        outputs: Collection[Tensor],
        inputs: Mapping[Tensor, Tensor],
        feeds: FeedDict | None,
        initializers: Names,
        labels: tuple[str, str],
        config: ConfigProto | None = None,
    ) -> None:
        self._a, self._b = _Side(a, labels[0], config), _Side(b, labels[1], config)
        self._a.fetches, self._b.fetches = list(pairs), list(pairs.values())
        self._outputs, self._inputs = set(outputs), dict(inputs)
        setup = names_of(initializers)
        for side, other in (self._a, self._b), (self._b, self._a):
            own = [n for n in setup if has_name(side.graph, n) or not has_name(other.graph, n)]
            side.setup = find_ops(side.graph, own)
        self._given: dict[Tensor, object] = {}
        self._only_b: _Values = {}
        for key, value in (feeds or {}).items():
            self._take_feed(key, value)
        self._pair_inputs()

    def _take_feed(self, key: Named, value: object) -> None:
        first, second = self._a.inputs_named(key), self._b.inputs_named(key)
        first = first or [old for old, new in self._inputs.items() if new in second]
        if not first and second:
            self._only_b.update((tensor, Feeds([tensor]).arrays([value])[0]) for tensor in second)
        else:
            names = first or find_names(self._a.subject, key, "inputs")
            self._given.update((find_tensor(self._a.graph, name), value) for name in names)

    def _pair_inputs(self) -> None:
        """An input of either graph is fed in both, also where the other one computes it."""
        a, b, inputs = self._a, self._b, self._inputs
        taken = {*inputs.values(), *self._only_b}
        cuts = [t for t in required_inputs([t.op for t in b.fetches]) if t not in taken]
        fed = [*self._given, *(find_tensor(a.graph, t) for t in cuts if has_name(a.graph, t))]
        self._fed = list(dict.fromkeys([*fed, *required_inputs([t.op for t in a.fetches], fed)]))
        for tensor in self._fed:
            if tensor not in inputs and has_name(b.graph, tensor):
                inputs[tensor] = find_tensor(b.graph, tensor)
        covered = [*self._only_b, *(inputs[tensor] for tensor in self._fed if tensor in inputs)]
        lacking = required_inputs([tensor.op for tensor in b.fetches], covered)
        spare = [tensor for tensor in self._fed if tensor not in inputs]
        if len(lacking) == len(spare) == 1 and lacking[0].dtype is spare[0].dtype:
            inputs[spare[0]] = lacking[0]
        elif lacking:
            raise GraphError(
                f"{b.label} takes {listed(t.name for t in lacking)}, which the other does not. "
                "Give values for the inputs that differ, with `--feed NAME=VALUE`."
            )

    def measure(self, tolerance: float) -> list[TensorDifference]:
        """The differences of all pairs. Inputs are varied until the outputs are of some use."""
        best: dict[Tensor, TensorDifference] = {}
        usable, failure = set[Tensor](), None
        is_generated = any(tensor not in self._given for tensor in self._fed)
        for attempt in range(len(RANGES) if is_generated else 1):
            trial = self._trial(attempt)
            try:
                expected = self._a.run(*trial.chunks)
            except _FeedsError as error:
                failure = failure or error
                continue
            found = dict(zip(self._a.fetches, self._differences(trial, expected, tolerance)))
            if any(each.error > tolerance for each in found.values()):
                return self._with_randomness(list(found.values()), trial, expected[0], tolerance)
            for tensor, value in zip(found, expected[0]):
                if tensor not in usable and (tensor not in best or not found[tensor].caveat):
                    best[tensor] = found[tensor]
                # Zeros are a result too, but one that many wrong graphs give.
                if not _emptiness(value) and (value.dtype.hasobject or value.any()):
                    usable.add(tensor)
            if usable >= self._outputs:
                break
        if failure and not best:
            raise GraphError(f"{failure} {_GIVE_FEEDS}")
        return list(best.values())

    def _trial(self, attempt: int) -> _Trial:
        """Where `a` has a fixed batch and `b` another or any, `a` gets `b`'s rows in parts."""
        others = {tensor: self._inputs.get(tensor, tensor) for tensor in self._fed}
        shapes = {tensor: _common_shape(tensor, other) for tensor, other in others.items()}
        resized = [tensor for tensor, other in others.items() if _is_resized(tensor, other)]
        sizes = {(tensor.shape[0], others[tensor].shape.as_list()[0]) for tensor in resized}
        if len(sizes) > 1:
            raise IncompatibleInputsError(
                f"The inputs {listed(t.name for t in resized)} differ in their batch sizes."
            )
        batch, rows = sizes.pop() if sizes else (0, 0)
        assert isinstance(batch, int)
        free = [t for t, shape in shapes.items() if shape.rank and shape.as_list()[0] is None]
        batched = [*resized, *free] if batch else []
        values = {t: Feeds([others[t]]).arrays([value])[0] for t, value in self._given.items()}
        if empty := [t.name for t in batched if t in values and not values[t].size]:
            raise GraphError(f"Cannot compare rows, as {listed(empty)} is fed none.")
        is_free = rows is None
        if rows is None:
            rows = max([2 * batch + 1, *(len(values[t]) for t in batched if t in values)])
        for tensor in batched:
            shapes[tensor] = TensorShape([rows]) + shapes[tensor][1:]
        wanted = {tensor: shape for tensor, shape in shapes.items() if tensor not in values}
        values |= sample_inputs([t.op for t in self._a.fetches], wanted, attempt)

        def part(start: int, count: int) -> _Values:
            indices = range(start, start + count)
            return values | {t: values[t].take(indices, 0, mode="wrap") for t in batched}

        chunks = [part(start, batch) for start in range(0, rows, batch)] if batch else [values]
        for tensor, value in chunks[0].items():
            if not tensor.shape.is_compatible_with(value.shape):
                raise IncompatibleInputsError(
                    f"Cannot feed {tensor.name!r}, of shape {tensor.shape}, "
                    f"a value of shape {value.shape}."
                )
        return _Trial(chunks, part(0, rows) if batch else None, batched, batch, rows, is_free)

    def _run_b(self, values: _Values) -> list[Array]:
        inputs = self._inputs
        feeds = {inputs[t]: v for t, v in values.items() if t in inputs}
        return self._b.run(self._only_b | feeds)[0]

    def _differences(
        self, trial: _Trial, expected: list[list[Array]], tolerance: float
    ) -> Iterator[TensorDifference]:
        takes_same = trial.whole is None or trial.is_free
        same = self._run_b(trial.chunks[0]) if takes_same else None
        whole = None if trial.whole is None else self._run_b(trial.whole)
        varying = descendants(tensor.op for tensor in trial.batched)
        for index, (a, b) in enumerate(zip(self._a.fetches, self._b.fetches)):
            olds, is_output = [results[index] for results in expected], a in self._outputs
            error, detail, caveat = 0.0, "", _emptiness(olds[0])
            if same is not None:
                error, detail = difference(olds[0], same[index])
            if whole is not None and error <= tolerance and (is_output or same is None):
                by_rows = _by_rows(olds, whole[index], trial, a.op in varying, tolerance)
                if by_rows is None or (by_rows[0] > tolerance and not is_output):
                    caveat = caveat or _ROWS_MIXED
                elif by_rows[0] > error:
                    where = f"at {trial.rows} rows, {BY_ROWS} {trial.batch} at a time"
                    error, detail = by_rows[0], ", ".join(filter(None, [by_rows[1], where]))
            yield TensorDifference(a.name, b.name, error, detail, caveat, is_output)

    def _with_randomness(
        self, found: list[TensorDifference], trial: _Trial, first: list[Array], tolerance: float
    ) -> list[TensorDifference]:
        (second,) = self._a.run(trial.chunks[0])
        return [
            each._replace(caveat=RANDOM) if difference(old, new)[0] > tolerance else each
            for each, old, new in zip(found, first, second)
        ]


class _Trial(NamedTuple):
    """The inputs for each run of `a`. `whole` has the rows of them all, if `b` takes more."""

    chunks: list[_Values]
    whole: _Values | None
    batched: list[Tensor]
    batch: int
    rows: int
    is_free: bool


def _is_resized(old: Tensor, new: Tensor) -> bool:
    if not (old.shape.rank and new.shape.rank):
        return False
    return old.shape.as_list()[0] not in (None, 0, new.shape.as_list()[0])


def _common_shape(old: Tensor, new: Tensor) -> TensorShape:
    """A shape that both inputs take, with the batch size of `old` if they disagree on that."""
    first, second = old.shape.dims, new.shape.dims
    if first is None or second is None:
        return new.shape if first is None else old.shape
    if len(first) != len(second) or (first and not old.shape[1:].is_compatible_with(new.shape[1:])):
        raise IncompatibleInputsError(
            f"The input {old.name!r} has the shape {old.shape} in one graph and {new.shape} in "
            "the other, so no value fits both."
        )
    return TensorShape([x if isinstance(x, int) or y is None else y for x, y in zip(first, second)])


def _by_rows(
    chunks: Sequence[Array], whole: Array, trial: _Trial, is_varying: bool, tolerance: float
) -> tuple[float, str] | None:
    """`difference` for a result of many rows. None if it cannot be split into rows."""
    first = chunks[0]
    if not is_varying or first.ndim != whole.ndim:
        return difference(first, whole)
    is_uniform = all(chunk.shape == first.shape for chunk in chunks)
    if is_uniform and first.shape == whole.shape:
        # Either rows are dropped, or they are combined, as in a loss.
        matches = sum(difference(chunk, whole)[0] <= tolerance for chunk in chunks)
        if matches == len(chunks) and trial.batch not in first.shape:
            return difference(first, whole)
        is_dropped = 0 < matches < len(chunks) and trial.batch in first.shape
        return (math.inf, f"its shape is still {whole.shape}") if is_dropped else None
    axes = [i for i, size in enumerate(whole.shape) if any(c.shape[i] != size for c in chunks)]
    if len(axes) != 1 or (trial.rows % trial.batch and not is_uniform):
        return None
    if first.shape[0] == trial.batch == 1 and first.shape[axes[0]] != 1:
        axes = [0]  # The rows belong there, and have been merged into another axis.
    axis = axes[0]
    # Where the batch is merged with axes before it, as with time in an RNN, the rows interleave.
    size, rest = divmod(first.shape[axis], trial.batch)
    outer = [n for n in range(2, size + 1) if size % n == 0] if is_uniform and not rest else []
    for groups in [1, *outer]:
        if (found := difference(_joined(chunks, axis, groups, trial), whole))[0] <= tolerance:
            return found
    return difference(_joined(chunks, axis, 1, trial), whole)


def _joined(chunks: Sequence[Array], axis: int, groups: int, trial: _Trial) -> Array:
    """The chunks along `axis`, which holds `groups` runs of all rows, without the padding rows."""
    before, after = chunks[0].shape[:axis], chunks[0].shape[axis + 1 :]
    split = [c.reshape(*before, groups, c.shape[axis] // groups, *after) for c in chunks]
    joined = np.concatenate(split, axis + 1)
    length = joined.shape[axis + 1] * trial.rows // (trial.batch * len(chunks))
    return joined.take(range(length), axis + 1).reshape(*before, groups * length, *after)


def _widened(array: Array) -> Array | None:
    """None if it holds no floating-point numbers. Those of ml_dtypes are of the kind "V"."""
    if array.dtype.kind in "iubO" or array.dtype.names:
        return None
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def _emptiness(array: Array) -> str:
    if not array.size:
        return EMPTY
    wide = _widened(array)
    is_lost = wide is not None and (np.isnan(wide).mean() > 0.5 or not np.isfinite(wide).any())
    return MOSTLY_NAN if is_lost else ""


def difference(expected: Array, actual: Array) -> tuple[float, str]:
    """The `error` and the `detail` of a `TensorDifference`."""
    if expected.shape != actual.shape:
        return math.inf, f"its shape is {actual.shape} and not {expected.shape}"
    old, new = _widened(expected), _widened(actual)
    if old is None or new is None:
        if expected.dtype != actual.dtype:
            return math.inf, f"its dtype is {actual.dtype} and not {expected.dtype}"
        count = np.count_nonzero(expected != actual)
        return (math.inf, f"in {count:,} of {expected.size:,} values") if count else (0.0, "")
    finite = np.isfinite(old)
    if not np.isfinite(new[finite]).all():
        return math.inf, "finite values become NaN or infinite"
    if not np.array_equal(old[~finite], new[~finite], equal_nan=True):
        return math.inf, "values that were NaN or infinite change"
    with np.errstate(over="ignore"):
        gap = np.abs(old[finite] - new[finite]).max(initial=0.0)
        return float(gap and gap / np.abs(old[finite]).max(initial=1e-300)), ""
