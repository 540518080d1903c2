"""Iterators, which give a dataset's next element in each run."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tensorgraph.builder import build, build_all, build_op
from tensorgraph.builder.scopes import op_scope
from tensorgraph.control_flow.tracing import CallSite, Trace
from tensorgraph.data import elements
from tensorgraph.data.elements import Structured
from tensorgraph.errors import GraphError, ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.graph.clone import clone
from tensorgraph.graph.op_types import VARIABLE_OPS
from tensorgraph.graph.traversal import ancestors, topological_order
from tensorgraph.values import dtypes
from tensorgraph.values.nest import Nest

if TYPE_CHECKING:
    from tensorgraph.data.dataset import Dataset

_FED = ("Placeholder", "PlaceholderV2", "PlaceholderWithDefault", "_Arg")


class Iterator(Structured):
    """A position in a dataset, which each session has for itself."""

    def __init__(self, resource: Tensor, element_spec: Nest) -> None:
        self._resource, self.element_spec = resource, element_spec
        self._initializer: Operation | None = None

    @staticmethod
    def from_structure(
        output_types: Nest,
        output_shapes: Nest = None,
        shared_name: str | None = None,
        output_classes: Nest = None,
    ) -> Iterator:
        """An iterator that `make_initializer` can start on any dataset with such elements."""
        specs = elements.declared_specs(output_types, output_shapes, output_classes)
        return _new_iterator(specs, shared_name)

    @staticmethod
    def from_string_handle(
        string_handle: TensorInput,
        output_types: Nest,
        output_shapes: Nest = None,
        output_classes: Nest = None,
    ) -> Iterator:
        """In each run, the iterator whose `string_handle()` is fed."""
        specs = elements.declared_specs(output_types, output_shapes, output_classes)
        stated = elements.stored_attrs(specs)
        return Iterator(
            build("IteratorFromStringHandleV2", string_handle, name=None, **stated), specs
        )

    @property
    def initializer(self) -> Operation:
        """The operation that starts, or restarts, an initializable iterator."""
        if self._initializer is None:
            raise GraphError(
                "Only an iterator from `make_initializable_iterator` has an initializer. For one "
                "from `from_structure`, use `make_initializer(dataset)`."
            )
        return self._initializer

    def make_initializer(self, dataset: Dataset, name: str | None = None) -> Operation:
        """An operation that starts this iterator on a dataset."""
        rule = "An iterator and its dataset must be alike"
        for own, given in elements.paired(self.element_spec, dataset.element_spec, rule):
            if not own.shape.is_compatible_with(given.shape):
                raise ShapeError(f"{rule}, but one has {own} and the other {given}.")
        return build_op("MakeIterator", dataset._variant, self._resource, name=name)

    def get_next(self, name: str | None = None) -> Nest:
        """The tensors of an element. Each run that needs any of them moves on by one.

        After the last, a run raises `OutOfRangeError`.
        """
        stated = elements.stored_attrs(self.element_spec)
        flat = build_all("IteratorGetNext", self._resource, name=name, **stated)
        return elements.decode(self.element_spec, flat)

    def string_handle(self, name: str | None = None) -> Tensor:
        """A string to fetch, and then to feed to `from_string_handle`."""
        return build("IteratorToStringHandle", self._resource, name=name)


def _new_iterator(specs: Nest, shared_name: str | None) -> Iterator:
    stated = elements.stored_attrs(specs)
    resource = build("IteratorV2", shared_name=shared_name or "", container="", name=None, **stated)
    return Iterator(resource, specs)


def make_initializable_iterator(dataset: Dataset, shared_name: str | None = None) -> Iterator:
    """An iterator that starts when its `initializer` runs, with the dataset's feeds."""
    with dataset._variant.graph.as_default():
        iterator = _new_iterator(dataset.element_spec, shared_name)
        iterator._initializer = iterator.make_initializer(dataset)
    return iterator


def make_one_shot_iterator(dataset: Dataset) -> Iterator:
    """An iterator that needs no initializer. Its dataset can use no feed, variable or table."""
    variant = dataset._variant
    ops = topological_order(ancestors([variant.op]))
    for op in ops:
        is_resource = any(tensor.dtype is dtypes.resource for tensor in op.outputs)
        if is_resource or op.type in _FED or op.type in VARIABLE_OPS:
            raise GraphError(
                f"A one-shot iterator cannot use the {op.type} {op.name!r}. Use "
                "`make_initializable_iterator`, and run its `initializer`."
            )
    with op_scope(None, "OneShotIterator", variant) as scope:
        # The kernel makes the dataset by calling a function, which therefore has a copy of it.
        trace = Trace(CallSite(), "make_dataset")
        trace.results[0] = clone(ops, trace.function.graph)[variant]
        (factory,) = trace.site.finish([trace])
        stated = elements.stored_attrs(dataset.element_spec)
        resource = build("OneShotIterator", dataset_factory=factory, name=scope, **stated)
    return Iterator(resource, dataset.element_spec)


def get_output_types(dataset_or_iterator: Structured) -> Nest:
    """The dtype of each part of an element."""
    return dataset_or_iterator.output_types


def get_output_shapes(dataset_or_iterator: Structured) -> Nest:
    """The shape of each part of an element."""
    return dataset_or_iterator.output_shapes


def get_output_classes(dataset_or_iterator: Structured) -> Nest:
    """For each part of an element: `Tensor`, `SparseTensor` or `Dataset`."""
    return dataset_or_iterator.output_classes
