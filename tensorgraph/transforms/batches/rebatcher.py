"""The forward pass that frees a batch size, repeated to a fixed point."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeAlias

from tensorgraph.errors import LimitError
from tensorgraph.graph import Function, Graph, Operation, Tensor
from tensorgraph.graph.call_graph import is_call, redirect_calls
from tensorgraph.graph.effects import Effects
from tensorgraph.graph.inference.call_sites import CallSite, call_sites
from tensorgraph.graph.op_types import BRANCHES, ENTERS, LOOPS
from tensorgraph.graph.operation import is_well_formed
from tensorgraph.transforms.batches import lists, loops, reshapes, scatters, slices, untracked
from tensorgraph.transforms.batches.editor import Editor, Summary, place_of
from tensorgraph.transforms.batches.layout import BatchLayout
from tensorgraph.transforms.batches.operands import demand, free_operands
from tensorgraph.transforms.batches.specializations import Specializations
from tensorgraph.values.dims import Size
from tensorgraph.values.facts import Fact

_Rule: TypeAlias = Callable[[Editor, Operation], None]
# A position among some tensors, an axis, and the batch size that it has.
_Axes: TypeAlias = tuple[tuple[int, int, Size], ...]

_BY_TYPES: dict[str, _Rule] = {
    "Reshape": reshapes.free_reshape,
    "BroadcastTo": reshapes.free_broadcast,
    "EnsureShape PlaceholderWithDefault": reshapes.free_stated_shape,
    reshapes.TRANSPOSED_CONVOLUTIONS: reshapes.free_transposed_convolution,
    "StridedSlice": slices.free_strided_slice,
    "Slice": slices.free_slice,
    "Squeeze": slices.free_squeeze,
    "Gather GatherV2 GatherNd": slices.check_gather,
    "CropAndResize": slices.check_crops,
    "Unpack Split SplitV": slices.check_split,
    " ".join(scatters.INTO_SHAPE): scatters.free_shape,
    scatters.INTO_TENSOR: scatters.free_target,
    "TensorListStack": lists.free_stack,
    "TensorListGetItem TensorArrayReadV2 TensorArrayReadV3": lists.check_read,
    "TensorListGather TensorArrayGatherV2 TensorArrayGatherV3": lists.free_gather,
    "TensorArrayWriteV2 TensorArrayWriteV3": lists.free_array_write,
    "TensorArrayScatterV2 TensorArrayScatterV3": lists.free_array_write,
}
_RULES = {name: rule for names, rule in _BY_TYPES.items() for name in names.split()}
# A chain of v1 loops takes a few passes for each.
_MOST_PASSES = 200
_FIXED_TRIPS = "its loop goes through the batch, but does not count from the first row to the last"


def free_batches(graph: Graph, batches: Mapping[str, Size]) -> Summary:
    """In place: rewrite the nodes that take these symbols for these numbers.

    The refusals are those of the last pass, which changes nothing.
    """
    total = Summary()
    for _ in range(_MOST_PASSES):
        rebatcher = _Rebatcher(batches)
        summary = rebatcher.run(graph)
        rebatcher.specializations.finish(graph)
        total.edits += summary.edits
        total.guessed |= summary.guessed
        if not summary.edits:
            total.refusals = summary.refusals
            return total
    raise LimitError(
        f"Cannot change the batch size: {_MOST_PASSES} passes did not reach all nodes."
    )


class _Rebatcher:
    """Goes forward, so that each fact is inferred after the edits that it rests on."""

    def __init__(self, batches: Mapping[str, Size]) -> None:
        self._layout = BatchLayout(batches)
        self._effects = Effects()
        self.specializations = Specializations(self._layout.symbols)

    def run(self, body: Graph, results: _Axes = (), rows: Size | None = None) -> Summary:
        """Rewrite a graph or a body, whose `results` must have the batch.

        With `rows`, it is the condition of a loop that goes through so many.
        """
        editor, function = Editor(body, self._layout, self._effects), body.function
        order = editor.dependence.order
        with loops.OpenLoops(order) as opened:
            for heads in opened.first_iterations():
                for index, axis, size in self._axes([head.back.fact for head in heads]):
                    demand(editor, heads[index].entry.op, 0, axis, size)
            for op in order:
                if head := opened.heads.get(op):
                    opened.assume(op, loops.lasting(self._layout, head.entry.fact, head.widened))
                elif is_well_formed(op):
                    self._visit(editor, op)
                self._layout.follow(op)
            for op, head in opened.heads.items():
                for _, axis, size in self._axes([op.output().fact]):
                    demand(editor, head.back.op, 0, axis, size)
            self._free_v1_loops(editor)
            scatters.check_row_writes(editor)
            untracked.check_stated_rows(editor)
        for op in order:
            if op.type in lists.NEW_LISTS and is_well_formed(op):
                lists.free_element_shape(editor, op)
        if function is not None:
            for index, axis, size in results:
                demand(editor, function.exits[index], 0, axis, size)
            initial = [tensor.fact for tensor in function.inputs]
            for predicate in function.outputs[:1]:
                if rows is not None and not loops.free_bounds(editor, predicate, rows, initial):
                    editor.summary.refusals[""] = _FIXED_TRIPS
        outside = (size for op, size in editor.indexed.items() if not editor.frames[op])
        editor.summary.indexed = next(outside, None)
        return editor.finish()

    def _axes(self, facts: Sequence[Fact]) -> _Axes:
        return tuple(
            (index, axis, fact.dim(axis))
            for index, fact in enumerate(facts)
            for axis in self._layout.axes(fact.shape)
        )

    def _visit(self, editor: Editor, op: Operation) -> None:
        if is_call(op):
            self._visit_call(editor, op)
            return
        free_operands(editor, op)
        if op.type in lists.ELEMENT_SHAPES and op.type not in lists.NEW_LISTS:
            lists.free_element_shape(editor, op)
        if rule := _RULES.get(op.type):
            rule(editor, op)

    def _free_v1_loops(self, editor: Editor) -> None:
        frames, order = editor.frames, editor.dependence.order
        for frame, rows in {
            frames[op]: n for op, n in editor.indexed.items() if frames[op]
        }.items():
            members = [op for op in order if frames[op] == frame and is_well_formed(op)]
            entering = [op.inputs[0] for op in members if op.type in ENTERS]
            for op in (op for op in members if op.type == "LoopCond"):
                if not loops.free_bounds(editor, op.inputs[0], rows, [t.fact for t in entering]):
                    editor.refuse(op, _FIXED_TRIPS)
                for tensor in entering:
                    if not tensor.dtype.is_floating:  # An array's flow is a float.
                        lists.free_length(editor, op, tensor, rows)

    def _visit_call(self, editor: Editor, op: Operation) -> None:
        """What a function asks of its arguments changes their facts, so it is then edited anew."""
        while True:
            sites = self._sites(op)
            if not any(self._layout.symbols & f.symbols() for s in sites for f in s.arguments):
                return
            before = [tensor.fact.tensor_type() for tensor in op.inputs], editor.summary.edits
            found = self._edit_loop(editor, sites) if op.type in LOOPS else self._edit(sites)
            for _, summary in found.values():
                for (index, axis), size in summary.demands.items():
                    demand(editor, op, index + (op.type in BRANCHES), axis, size)
            if editor.summary.edits == before[1] or before[0] == [
                t.fact.tensor_type() for t in op.inputs
            ]:
                break
        redirect_calls(op, {old: f.name for old, (f, _) in found.items() if f.name != old})
        for _, summary in found.values():
            editor.summary.edits += summary.edits
            editor.summary.guessed |= summary.guessed
            for place, reason in summary.refusals.items():
                editor.summary.refusals.setdefault(place or place_of(op), reason)
            if summary.indexed is not None and op.type not in LOOPS:
                editor.indexed[op] = summary.indexed

    def _sites(self, op: Operation) -> list[CallSite]:
        sites = [s for s in call_sites(op) if len(op.inputs) >= len(s.arguments)]
        if op.type not in LOOPS:
            return sites
        first = [tensor.fact for tensor in op.inputs]
        lasting = partial(loops.lasting, self._layout)
        return [s._replace(arguments=list(map(lasting, first, s.arguments))) for s in sites]

    def _get(
        self, site: CallSite, results: _Axes = (), rows: Size | None = None
    ) -> tuple[Function, Summary]:
        edit = partial(self.run, results=results, rows=rows)
        return self.specializations.get(site, edit, (results, rows))

    def _results(self, site: CallSite) -> _Axes:
        return self._axes(list(map(site.infer().fact, site.function.outputs)))

    def _edit(self, sites: list[CallSite]) -> dict[str, tuple[Function, Summary]]:
        """Where one branch returns the batch, so must the others."""
        results: _Axes = ()
        if len({len(site.function.outputs) for site in sites}) == 1 < len(sites):
            edited = [site._replace(function=self._get(site)[0]) for site in sites]
            results = tuple(dict.fromkeys(a for site in edited for a in self._results(site)))
        return {site.function.name: self._get(site, results) for site in sites}

    def _edit_loop(
        self, editor: Editor, sites: list[CallSite]
    ) -> dict[str, tuple[Function, Summary]]:
        op, by_name = sites[0].op, {site.function.name: site for site in sites}
        body, cond = (by_name.get(op.get_attr(name).name) for name in ("body", "cond"))
        if body is None or cond is None or len(body.function.outputs) != len(op.inputs):
            return {}
        function, summary = self._get(body, self._axes(body.arguments))
        first = CallSite(op, function, [tensor.fact for tensor in op.inputs])
        for index, axis, size in self._results(first):
            demand(editor, op, index, axis, size)
        rows = summary.indexed
        condition = self._get(cond, rows=rows)
        if rows is not None and not condition[1].refusals:
            for index, tensor in enumerate(op.inputs):
                lists.free_length(editor, op, tensor, rows)
                if _is_limit(tensor) and self._layout.was(rows, tensor.fact.scalar()):
                    editor.set_size(op, index, rows)
        return {body.function.name: (function, summary), cond.function.name: condition}


def _is_limit(tensor: Tensor) -> bool:
    """Whether this is a loop's `maximum_iterations`, which XLA reads."""
    return tensor.op.name.endswith("maximum_iterations") and tensor.fact.shape == ()
