"""Writing pinned sizes into the element shapes of lists, where converters look for them."""

from __future__ import annotations

from tensorgraph.graph import Graph
from tensorgraph.graph.call_graph import Search, is_call, redirect_calls
from tensorgraph.graph.effects import Effects
from tensorgraph.graph.inference.call_sites import call_sites
from tensorgraph.graph.inference.engine import is_sound
from tensorgraph.transforms.batches.editor import Editor, Summary
from tensorgraph.transforms.batches.layout import BatchLayout
from tensorgraph.transforms.batches.lists import ELEMENT_SHAPES, pin_element_shape
from tensorgraph.transforms.batches.specializations import Specializations


def pin_lists(graph: Graph, keep_originals: bool) -> int:
    """In place. Returns the number of edits. With `keep_originals`, each function stays too."""
    has_list, effects = Search(lambda op: op.type in ELEMENT_SHAPES, False), Effects()
    specializations = Specializations(frozenset())

    def edit(body: Graph) -> Summary:
        editor = Editor(body, BatchLayout({}), effects)
        for op in filter(has_list, editor.dependence.order):
            if is_call(op):
                found = {s.function.name: specializations.get(s, edit) for s in call_sites(op)}
                redirect_calls(op, {old: f.name for old, (f, _) in found.items() if f.name != old})
                editor.summary.edits += sum(summary.edits for _, summary in found.values())
            elif is_sound(op):
                pin_element_shape(editor, op)
        return editor.finish()

    if not any(map(has_list, graph)):
        return 0
    edits = edit(graph).edits
    specializations.finish(graph, keep_originals)
    return edits
