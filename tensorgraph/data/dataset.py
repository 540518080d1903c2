"""`Dataset`. Each method builds one dataset op, and traces the function that it is given."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, NoReturn

from tensorgraph.builder import build, build_all, convert_to_tensor
from tensorgraph.builder.scopes import name_scope, op_scope
from tensorgraph.control_flow.conditionals import as_predicate, static_shape
from tensorgraph.control_flow.tracing import CallSite, Trace, check_callable
from tensorgraph.data import elements, iterators
from tensorgraph.data.elements import Structured, TensorSpec
from tensorgraph.errors import DTypeError, GraphError, ShapeError
from tensorgraph.files import PathLike
from tensorgraph.graph import Function, Tensor, TensorInput, TensorLike
from tensorgraph.io.decoding import matching_files, path_input
from tensorgraph.ops import arrays, math
from tensorgraph.ops.basics import cast, identity
from tensorgraph.ops.debugging import asserting
from tensorgraph.ops.random.seeds import seed_attrs
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.dtypes import DTypeLike, int64
from tensorgraph.values.facts import Fact
from tensorgraph.values.nest import Nest, flatten, map_leaves, pack_as
from tensorgraph.values.tensor_shape import ShapeLike, TensorShape

AUTOTUNE = -1
"""As a buffer size or a number of parallel calls: the runtime chooses."""

_Func = Callable[..., Nest]
_SCALAR = TensorShape([])


class Dataset(Structured):
    """A sequence of elements that the graph computes. An element is a tensor, or a nest of them.

    A function that a method takes is called once, now, to build ops. It gets a tuple's parts as
    separate arguments.
    """

    def __init__(self, variant_tensor: Tensor, element_spec: Nest) -> None:
        self._variant, self.element_spec = variant_tensor, element_spec

    @staticmethod
    def from_tensors(tensors: Nest, name: str | None = None) -> Dataset:
        """One element."""
        with op_scope(name, "TensorDataset", flatten(tensors)) as scope:
            specs, flat = _encode(tensors)
            return _from_components("TensorDataset", flat, specs, scope)

    @staticmethod
    def from_tensor_slices(tensors: Nest, name: str | None = None) -> Dataset:
        """One element for each row of the tensors, which must have equally many."""
        with op_scope(name, "TensorSliceDataset", flatten(tensors)) as scope:
            specs, flat = _encode(tensors, by_rows=True)
            return _from_components("TensorSliceDataset", flat, _unbatched(specs, True), scope)

    @staticmethod
    def from_generator(*args: object, **kwargs: object) -> NoReturn:
        """Refused, as a graph cannot call Python."""
        raise GraphError(
            "A graph cannot call a Python generator. Feed its batches to placeholders, or write "
            "them with `tg.io.TFRecordWriter` and read a `tg.data.TFRecordDataset`."
        )

    @staticmethod
    def range(
        *args: TensorInput, output_type: DTypeLike = int64, name: str | None = None
    ) -> Dataset:
        """The numbers of Python's `range` with these arguments."""
        if not 1 <= len(args) <= 3:
            raise GraphError("`range` takes a stop, or a start, a stop and perhaps a step.")
        bounds = (0, *args, 1) if len(args) == 1 else (*args, 1)[:3]
        spec = TensorSpec(_SCALAR, dtypes.as_dtype(output_type))
        return _dataset("RangeDataset", spec, *bounds, name=name)

    @staticmethod
    def zip(*args: Nest, datasets: Nest = None, name: str | None = None) -> Dataset:
        """The elements of a nest of datasets side by side, until one of them ends."""
        nest = datasets if not args else args[0] if len(args) == 1 else args
        nest = tuple(nest) if isinstance(nest, list) else nest
        specs = elements.map_parts(lambda each: _checked(each, "zip").element_spec, nest)
        return _dataset("ZipDataset", specs, [each._variant for each in flatten(nest)], name=name)

    @staticmethod
    def list_files(
        file_pattern: TensorInput | PathLike,
        shuffle: bool | None = None,
        seed: int | None = None,
        name: str | None = None,
    ) -> Dataset:
        """The paths that match glob patterns, shuffled by default. A run fails if none does."""
        with op_scope(name, "list_files", file_pattern):
            pattern = convert_to_tensor(path_input(file_pattern), dtypes.string)
            paths = matching_files(pattern)
            count = arrays.size(paths, out_type=int64)
            with asserting(count > 0, "No file matches", pattern):
                files = Dataset.from_tensor_slices(identity(paths))
            return files if shuffle is False else files.shuffle(math.maximum(count, 1), seed)

    def _then(self, op_type: str, *inputs: object, name: str | None, **attrs: object) -> Dataset:
        """A dataset op on this one that keeps the structure of its elements."""
        return _dataset(op_type, self.element_spec, self._variant, *inputs, name=name, **attrs)

    def map(
        self,
        map_func: _Func,
        num_parallel_calls: TensorInput | None = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:
        """What `map_func` returns for each element."""
        traced = self._trace(map_func, "map_func")
        inputs = traced.specs, self._variant, traced.captured
        if num_parallel_calls is None:
            return _dataset("MapDataset", *inputs, f=traced.function, name=name)
        calls, attrs = cast(num_parallel_calls, int64), _order(deterministic)
        op_type = "ParallelMapDatasetV2"
        return _dataset(op_type, *inputs, calls, f=traced.function, name=name, **attrs)

    def filter(self, predicate: _Func, name: str | None = None) -> Dataset:
        """The elements for which `predicate` is true."""
        return self._select("FilterDataset", predicate, name)

    def take_while(self, predicate: _Func, name: str | None = None) -> Dataset:
        """The elements before the first for which `predicate` is false."""
        return self._select("TakeWhileDataset", predicate, name)

    def _select(self, op_type: str, predicate: _Func, name: str | None) -> Dataset:
        traced = self._trace(predicate, "predicate", partial(as_predicate, role="A predicate"))
        return self._then(op_type, traced.captured, predicate=traced.function, name=name)

    def flat_map(self, map_func: _Func, name: str | None = None) -> Dataset:
        """The datasets that `map_func` returns for the elements, one after another."""
        traced = self._trace(map_func, "map_func", partial(_checked, user="flat_map"))
        inputs = traced.specs.element_spec, self._variant, traced.captured
        return _dataset("FlatMapDataset", *inputs, f=traced.function, name=name)

    def interleave(
        self,
        map_func: _Func,
        cycle_length: TensorInput | None = None,
        block_length: TensorInput | None = None,
        num_parallel_calls: TensorInput | None = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:
        """As `flat_map`, but taking `block_length` elements in turn of `cycle_length` datasets."""
        traced = self._trace(map_func, "map_func", partial(_checked, user="interleave"))
        cycle = AUTOTUNE if cycle_length is None else cycle_length
        block = 1 if block_length is None else block_length
        inputs = traced.specs.element_spec, self._variant, traced.captured, cycle, block
        if num_parallel_calls is None:
            return _dataset("InterleaveDataset", *inputs, f=traced.function, name=name)
        # The sizes of the two buffers are left to the runtime.
        sizes, attrs = (AUTOTUNE, AUTOTUNE, num_parallel_calls), _order(deterministic)
        op_type = "ParallelInterleaveDatasetV4"
        return _dataset(op_type, *inputs, *sizes, f=traced.function, name=name, **attrs)

    def batch(
        self,
        batch_size: TensorInput,
        drop_remainder: TensorInput = False,
        num_parallel_calls: TensorInput | None = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Elements stacked along a new first axis. A last, smaller batch is kept by default."""
        with op_scope(name, "BatchDatasetV2", self._variant) as scope:
            size, drops = convert_to_tensor(batch_size, int64), convert_to_tensor(drop_remainder)
            specs = _batched(self.element_spec, size, drops)
            if num_parallel_calls is None:
                return _dataset("BatchDatasetV2", specs, self._variant, size, drops, name=scope)
            inputs = self._variant, size, num_parallel_calls, drops
            attrs = _order(deterministic)
            return _dataset("ParallelBatchDataset", specs, *inputs, name=scope, **attrs)

    def padded_batch(
        self,
        batch_size: TensorInput,
        padded_shapes: Nest = None,
        padding_values: Nest = None,
        drop_remainder: TensorInput = False,
        name: str | None = None,
    ) -> Dataset:
        """As `batch`, with each tensor padded to a shape. None or -1 there is the batch's longest.

        `padding_values`, by default 0 or "", is one value or has the structure of an element.
        """
        specs = flatten(self.element_spec)
        wanted = self.output_shapes if padded_shapes is None else padded_shapes
        fills = [padding_values] * len(specs)
        if isinstance(padding_values, Mapping | tuple | list):
            fills = elements.aligned(self.element_spec, padding_values, "padding_values")
        with op_scope(name, "PaddedBatchDatasetV2", self._variant) as scope:
            size, drops = convert_to_tensor(batch_size, int64), convert_to_tensor(drop_remainder)
            given = elements.aligned(self.element_spec, wanted, "padded_shapes")
            padded, sizes, values = zip(*map(_padding, specs, given, fills))
            batched = _batched(pack_as(self.element_spec, padded), size, drops)
            stated = elements.stored_attrs(batched)["output_shapes"]
            inputs = self._variant, size, sizes, values, drops
            variant = build("PaddedBatchDatasetV2", *inputs, output_shapes=stated, name=scope)
        return Dataset(variant, batched)

    def unbatch(self, name: str | None = None) -> Dataset:
        """Each row of each element."""
        specs, flat = _unbatched(self.element_spec, False), self
        if any(type(spec) is not TensorSpec for spec in flatten(specs)):
            flat = self.map(lambda *parts: tuple(_encode(parts, by_rows=True)[1]))
        return _dataset("UnbatchDataset", specs, flat._variant, name=name)

    def window(
        self,
        size: TensorInput,
        shift: TensorInput | None = None,
        stride: TensorInput = 1,
        drop_remainder: TensorInput = False,
        name: str | None = None,
    ) -> Dataset:
        """Runs of `size` elements, one starting every `shift`, each part as its own dataset."""
        specs = map_leaves(partial(DatasetSpec, _SCALAR, dtypes.variant), self.element_spec)
        inputs = size, size if shift is None else shift, stride, drop_remainder
        return _dataset("WindowDataset", specs, self._variant, *inputs, name=name)

    def group_by_window(
        self,
        key_func: _Func,
        reduce_func: _Func,
        window_size: TensorInput | None = None,
        window_size_func: _Func | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Gather elements of one int64 key, and yield the dataset `reduce_func(key, window)`."""
        if (window_size is None) == (window_size_func is None):
            raise GraphError("Give either `window_size` or `window_size_func`.")
        as_int64, key = partial(convert_to_tensor, dtype=int64), TensorSpec(_SCALAR, int64)
        window = DatasetSpec(_SCALAR, dtypes.variant, self.element_spec)
        keys = self._trace(key_func, "key_func", as_int64)
        checked = partial(_checked, user="group_by_window")
        groups = self._trace(reduce_func, "reduce_func", checked, (key, window))
        size_func = window_size_func or (lambda _: window_size)
        sizes = self._trace(size_func, "window_size_func", as_int64, key)
        return _dataset(
            "GroupByWindowDataset",
            groups.specs.element_spec,
            *(self._variant, keys.captured, groups.captured, sizes.captured),
            key_func=keys.function,
            reduce_func=groups.function,
            window_size_func=sizes.function,
            name=name,
        )

    def shuffle(
        self,
        buffer_size: TensorInput,
        seed: TensorInput | None = None,
        reshuffle_each_iteration: bool | None = True,
        name: str | None = None,
    ) -> Dataset:
        """The elements in random order: each is drawn from a buffer of the next `buffer_size`."""
        seeds: Sequence[object]
        if isinstance(seed, TensorLike):
            seeds = seed_attrs(1)["seed"], cast(seed, int64)
        else:
            seeds = list(seed_attrs(seed).values()) or (0, 0)  # type: ignore[arg-type]
        attrs = {"reshuffle_each_iteration": reshuffle_each_iteration}
        return self._then("ShuffleDataset", buffer_size, *seeds, name=name, **attrs)

    def repeat(self, count: TensorInput | None = None, name: str | None = None) -> Dataset:
        """All elements `count` times over, by default for ever."""
        return self._then("RepeatDataset", -1 if count is None else count, name=name)

    def take(self, count: TensorInput, name: str | None = None) -> Dataset:
        """The first `count` elements, or with -1 all."""
        return self._then("TakeDataset", count, name=name)

    def skip(self, count: TensorInput, name: str | None = None) -> Dataset:
        """All but the first `count` elements."""
        return self._then("SkipDataset", count, name=name)

    def shard(
        self, num_shards: TensorInput, index: TensorInput, name: str | None = None
    ) -> Dataset:
        """One in every `num_shards` elements, from the one at `index` on."""
        return self._then("ShardDataset", num_shards, index, name=name)

    def prefetch(self, buffer_size: TensorInput | None, name: str | None = None) -> Dataset:
        """The same elements, of which `buffer_size` are computed ahead in the background."""
        size = AUTOTUNE if buffer_size is None else buffer_size
        return self._then("PrefetchDataset", size, name=name)

    def cache(self, filename: TensorInput | PathLike = "", name: str | None = None) -> Dataset:
        """The same elements, kept after the first pass in a file, or by default in memory."""
        return self._then("CacheDataset", path_input(filename), name=name)

    def ignore_errors(self, log_warning: bool = False, name: str | None = None) -> Dataset:
        """The elements that can be computed without an error."""
        return self._then("IgnoreErrorsDataset", log_warning=log_warning, name=name)

    def enumerate(self, start: TensorInput = 0, name: str | None = None) -> Dataset:
        """Pairs of an int64 position and an element."""
        with name_scope(name, "enumerate", [self._variant]):
            return Dataset.zip(Dataset.range(start, 2**63 - 1), self)

    def concatenate(self, dataset: Dataset, name: str | None = None) -> Dataset:
        """These elements, and then those of another dataset of the same structure and dtypes."""
        other = _checked(dataset, "concatenate").element_spec
        specs = _common(self.element_spec, other, "Joined datasets must be alike")
        return _dataset("ConcatenateDataset", specs, self._variant, dataset._variant, name=name)

    def apply(self, transformation_func: Callable[[Dataset], Dataset]) -> Dataset:
        """`transformation_func(self)`, for use in a chain of calls."""
        return _checked(transformation_func(self), "apply")

    def reduce(self, initial_state: Nest, reduce_func: _Func, name: str | None = None) -> Nest:
        """The last state, where each element makes the next by `reduce_func(state, element)`."""
        with op_scope(name, "ReduceDataset", self._variant) as scope:
            specs, start = _encode(initial_state)
            while True:
                traced = self._trace(reduce_func, "reduce_func", specs=(specs, self.element_spec))
                widened = _common(specs, traced.specs, "One state and the next must be alike")
                if widened == specs:
                    break
                specs = widened
                self._variant.graph.functions.remove(traced.function.name)
            inputs, stated = (self._variant, start, traced.captured), elements.stored_attrs(specs)
            flat = build_all("ReduceDataset", *inputs, f=traced.function, name=scope, **stated)
            return elements.decode(specs, flat)

    def cardinality(self) -> Tensor:
        """The number of elements, or `INFINITE_CARDINALITY` or `UNKNOWN_CARDINALITY`."""
        return build("DatasetCardinality", self._variant)

    def get_single_element(self, name: str | None = None) -> Nest:
        """The only element, with no iterator. A run fails if there is not exactly one."""
        attrs = elements.stored_attrs(self.element_spec)
        flat = build_all("DatasetToSingleElement", self._variant, name=name, **attrs)
        return elements.decode(self.element_spec, flat)

    def make_one_shot_iterator(self) -> iterators.Iterator:
        """The same as `data.make_one_shot_iterator`."""
        return iterators.make_one_shot_iterator(self)

    def make_initializable_iterator(self, shared_name: str | None = None) -> iterators.Iterator:
        """The same as `data.make_initializable_iterator`."""
        return iterators.make_initializable_iterator(self, shared_name)

    def _trace(
        self, func: _Func, role: str, check: _Func | None = None, specs: Nest = None
    ) -> _Traced:
        """`func` as a function of an element, or of values of `specs`. `check` sees its result."""
        specs, func = self.element_spec if specs is None else specs, check_callable(func, role)
        with op_scope(None, role, self._variant):
            site = CallSite()
            trace, stored = Trace(site, f"dataset_{role}"), [s._stored() for s in flatten(specs)]
            for spec in stored:
                # The op supplies these arguments, so the operand only lends its name.
                site.add_operand(self._variant, Fact(spec.dtype, spec.shape.dims))
            with trace.building():
                element = elements.decode(specs, map(trace.argument, range(len(stored))))
                result = func(*element) if type(element) is tuple else func(element)
                result = check(result) if check else result
                returned, flat = _encode(tuple(result) if isinstance(result, list) else result)
                trace.results.update(enumerate(map(trace, flat)))
            (function,) = site.finish([trace])
            if site.control_inputs:
                raise GraphError(f"`{role}` cannot wait for an operation that is outside it.")
        return _Traced(function, site.inputs()[len(stored) :], returned)

    def __iter__(self) -> NoReturn:
        raise DTypeError(
            "A dataset has no elements until it is run. Fetch `get_next()` of "
            "`tg.data.make_one_shot_iterator(dataset)` until that raises `OutOfRangeError`."
        )

    def __repr__(self) -> str:
        return f"<tg.data.Dataset shapes={self.output_shapes} types={self.output_types}>"


@dataclass(frozen=True)
class DatasetSpec(TensorSpec):
    """A part of an element that is itself a dataset, as a window is."""

    element_spec: Nest
    value_type = Dataset

    def _decode(self, tensor: Tensor) -> Dataset:
        return Dataset(tensor, self.element_spec)


class _Traced(NamedTuple):
    function: Function
    captured: list[Tensor]
    specs: Nest


def _checked(value: object, user: str) -> Dataset:
    if not isinstance(value, Dataset):
        raise DTypeError(f"`{user}` needs a Dataset, but got {value!r}.")
    return value


def _encode(element: Nest, *, by_rows: bool = False) -> tuple[Nest, list[Tensor]]:
    """An element's specs, and its flat tensors."""
    flat: list[Tensor] = []

    def encode(part: object) -> TensorSpec:
        spec: TensorSpec
        if isinstance(part, Dataset):
            spec, tensor = DatasetSpec(_SCALAR, dtypes.variant, part.element_spec), part._variant
        else:
            spec, tensor = elements.encode_tensor(part, by_rows=by_rows)
        flat.append(tensor)
        return spec

    return elements.map_parts(encode, element), flat


def _dataset(
    op_type: str, specs: Nest, *inputs: object, name: str | None, **attrs: object
) -> Dataset:
    stated = elements.stored_attrs(specs)
    return Dataset(build(op_type, *inputs, name=name, **attrs, **stated), specs)


def _from_components(op_type: str, flat: list[Tensor], specs: Nest, name: str) -> Dataset:
    stated = elements.stored_attrs(specs)["output_shapes"]
    return Dataset(build(op_type, flat, output_shapes=stated, name=name), specs)


def _order(deterministic: bool | None) -> dict[str, str]:
    return {} if deterministic is None else {"deterministic": str(bool(deterministic)).lower()}


def _batched(specs: Nest, size: Tensor, drops: Tensor) -> Nest:
    known, is_exact = size.fact.constant, drops.fact.constant
    rows = int(known) if known is not None and is_exact and known.ndim == 0 and known > 0 else None
    return map_leaves(lambda spec: spec._reshaped(lambda shape: [rows, *shape]), specs)


def _unbatched(specs: Nest, must_match: bool) -> Nest:
    """The specs of a row. With `must_match`, the numbers of rows are compared."""
    found = [spec.shape for spec in flatten(specs)]
    counts = {shape[0] for shape in found if shape.rank} - {None}
    if any(shape.rank == 0 for shape in found) or (must_match and len(counts) > 1):
        raise ShapeError(
            "To be cut into rows, tensors must have a first axis of one size, but their shapes "
            f"are {', '.join(map(str, found))}."
        )
    return map_leaves(lambda spec: spec._reshaped(lambda shape: shape[1:]), specs)


def _common(first: Nest, second: Nest, rule: str) -> Nest:
    """The most specific specs that hold of the elements of both."""
    joined = [
        replace(one, shape=static_shape(shapes.join(one.shape.dims, other.shape.dims)))
        for one, other in elements.paired(first, second, rule)
    ]
    return pack_as(first, joined)


def _padding(
    spec: TensorSpec, shape: ShapeLike | Tensor, value: TensorInput | None
) -> tuple[TensorSpec, Tensor, Tensor]:
    """For one tensor of an element: its spec once padded, the sizes to pad to, and the filler."""
    if type(spec) is not TensorSpec:
        raise DTypeError(f"Only dense tensors can be padded, not {spec}. Use `batch`.")
    if isinstance(shape, TensorLike):
        sizes = cast(shape, int64)
    else:
        given = shape if isinstance(shape, list | tuple) else TensorShape(shape)
        if isinstance(given, TensorShape) and given.rank is None:
            raise ShapeError(f"Cannot pad {spec} to an unknown rank. Give `padded_shapes`.")
        each = [cast(n, int64) if isinstance(n, TensorLike) else n for n in given]
        sizes = convert_to_tensor([-1 if n is None else n for n in each], int64)
    padded = static_shape(sizes.fact.as_partial_shape())
    is_ranked = spec.shape.rank is not None and padded.rank is not None
    if is_ranked and (
        spec.shape.rank != padded.rank
        or any(
            a and b is not None and a > b for a, b in zip(spec.shape.as_list(), padded.as_list())
        )
    ):
        raise ShapeError(f"Cannot pad a tensor of shape {spec.shape} to {padded}.")
    fill = arrays.zeros([], spec.dtype) if value is None else convert_to_tensor(value, spec.dtype)
    return replace(spec, shape=padded), sizes, fill
