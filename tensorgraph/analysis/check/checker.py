"""`check`: all faults of a graph, each with its node and how to fix it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice

from tensorgraph.analysis import unwrap_graph
from tensorgraph.analysis.check.calls import argument_faults, call_faults, recursion_faults
from tensorgraph.analysis.check.compatibility import lacking_in
from tensorgraph.analysis.check.findings import Finding, Findings
from tensorgraph.analysis.check.frames import frame_faults
from tensorgraph.analysis.check.kernels import kernel_faults
from tensorgraph.analysis.check.nodes import REPAIR, signature_faults
from tensorgraph.analysis.check.shapes import shape_faults
from tensorgraph.errors import listed, suggest
from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.devices import is_device
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.hooks import hooks
from tensorgraph.graph.inference.engine import infer_all
from tensorgraph.graph.inference.hints import stale_hints
from tensorgraph.graph.names import VALID_NAME
from tensorgraph.graph.traversal import all_graphs, cycles
from tensorgraph.model.model import Model
from tensorgraph.model.restored_copies import restored_copies
from tensorgraph.registry import catalog
from tensorgraph.registry.traits import traits
from tensorgraph.values import shapes
from tensorgraph.values.attrs import STORED_SHAPES

# TensorFlow 2.22's, from which the op registry comes.
_CONSUMER = 2474
# Looking for a near name is slow, and a graph with many dangling inputs has another cause.
_MOST_SUGGESTIONS = 20


@collector_paused()
def check(
    graph: Graph | Model, *, against: catalog.OpListLike | None = None, target: str | None = None
) -> Findings:
    """List what would keep TensorFlow from importing or running a graph and its functions.

    Args:
        against: Also tell what another runtime lacks: its op list (a message, bytes or a file), or
            the path of its libtensorflow, whose kernels are checked too.
        target: Also tell what this consumer would refuse, such as `"tflite"`.
    """
    subject, graph = graph, unwrap_graph(graph)
    findings = [*_version_faults(graph), *_library_faults(graph)]
    for body in all_graphs(graph):
        findings += _graph_faults(body)
    findings += [*call_faults(graph), *recursion_faults(graph)]
    for op, hint in {hint.op: hint for hint in stale_hints(graph)}.items():
        findings.append(Finding.at(op, "stale-shapes", hint.describe(), f"{REPAIR} removes it"))
    findings += _restore_faults(graph)
    if against is not None:
        op_list, kernel_list = hooks.read_runtime(against)
        findings += lacking_in(graph, op_list)
        findings += kernel_faults(graph, op_list, kernel_list) if kernel_list else ()
    if target is not None:
        findings += hooks.target_faults(subject, target)
    return Findings(findings)


def _version_faults(graph: Graph) -> Iterator[Finding]:
    versions = graph.versions
    if versions.producer < 0:
        problem = f"its producer version is {versions.producer}"
        yield Finding("version", "", problem, "Write the file again with the right version")
    if versions.min_consumer > _CONSUMER or _CONSUMER in versions.bad_consumers:
        problem = f"it may not be read by GraphDef version {_CONSUMER}, which is TensorFlow 2.22's"
        yield Finding("version", "", problem, "Use the TensorFlow that wrote it")


def _restore_faults(graph: Graph) -> Iterator[Finding]:
    if originals := list(restored_copies(graph).values()):
        problem = (
            f"the restore op fills copies of {listed((op.name for op in originals), 3)}, as after "
            "`tf.saved_model.save` of a Keras 3 model, so a session finds them uninitialized"
        )
        cure = f"{REPAIR} with `--to savedmodel` makes it fill the variables themselves"
        yield Finding.at(originals[0], "restores-copies", problem, cure)


def _library_faults(graph: Graph) -> Iterator[Finding]:
    for name in graph.functions:
        if catalog.find_schema(name) is not None:
            yield Finding("bad-name", "", "an op has the same name", "Rename the function", name)
    for name in dict.fromkeys(graph.functions.clashes()):
        problem = "the library has two different functions, or two gradients, of this name"
        yield Finding("duplicate-name", "", problem, "Keep one of them", name)


def _graph_faults(graph: Graph) -> Iterator[Finding]:
    function, conflicts = graph.function, infer_all(graph)
    missing = islice(graph._missing, _MOST_SUGGESTIONS)
    hints = {name: suggest(name, (op.name for op in graph)) for name in missing}
    for name, count in Counter(op.name for op in graph).items():
        if count > 1:
            problem = f"{count} nodes have this name"
            yield Finding.at(graph[name], "duplicate-name", problem, "Rename all but one of them")
    for op in graph:
        yield from _dangling(op, hints)
        if function is not None and function.is_boundary(op):
            if op.type == "_Retval":
                yield from signature_faults(op)
            continue
        yield from _naming_faults(op)
        yield from signature_faults(op)
        yield from argument_faults(op)
        yield from _notes(op)
        if error := graph._inference.failures.get(op):
            problem = f"the shape rule of {op.type} raised {type(error).__name__}: {error}"
            cure = "Correct the node's inputs and attrs, or else the rule"
            yield Finding.at(op, "shape-rule", problem, cure)
        yield from shape_faults(op, graph._inference)
        if op not in conflicts and (stale := stale_shapes(op)):
            yield Finding.at(op, "stale-shapes", stale, f"{REPAIR} removes it")
    yield from frame_faults(graph)
    for group in cycles(graph):
        problem = f"it is in a cycle that is no loop, of {listed(op.name for op in group)}"
        yield Finding.at(group[0], "cycle", problem, "Remove one of the edges between them")


def _dangling(op: Operation, hints: Mapping[str, str]) -> Iterator[Finding]:
    for name in dict.fromkeys(other.name for other in op.dependencies() if other.is_missing):
        cure = f"{hints.get(name, '')} Add that node, or take the input from another".lstrip()
        yield Finding.at(op, "dangling-input", f"its input {name!r} does not exist", cure)
    for tensor in op.inputs:
        declared = tensor.op.resolved.dtypes
        if declared is not None and tensor.value_index >= len(declared):
            problem = f"it takes {tensor.name!r}, but that node has {len(declared)} outputs"
            yield Finding.at(op, "dangling-input", problem, "Take an output that exists")
    # Inside a function, TensorFlow leaves the names of outer nodes, and ignores them.
    for name in op.attrs.colocations if op.graph.function is None else ():
        if name not in op.graph:
            problem = f"it is colocated with {name!r}, which does not exist"
            yield Finding.at(op, "dangling-colocation", problem, f"{REPAIR} removes that")


def _naming_faults(op: Operation) -> Iterator[Finding]:
    if not has_valid_name(op):
        problem = "TensorFlow does not take this name"
        yield Finding.at(op, "bad-name", problem, f"{REPAIR} renames it")
    if op.device and not is_device(op.device):
        problem = f"{op.device!r} is not the name of a device"
        yield Finding.at(op, "bad-device", problem, "Correct it, or use `clear_devices`")
    if has_misplaced_control_input(op):
        problem = "a control input is listed before a data input"
        yield Finding.at(op, "input-order", problem, f"{REPAIR} puts it last")


def has_valid_name(op: Operation) -> bool:
    """Inside a function, TensorFlow also takes the names that it makes itself, such as `_x`."""
    name = op.name.lstrip("_") if op.graph.function else op.name
    return all(map(VALID_NAME.fullmatch, name.split(">")))


def has_misplaced_control_input(op: Operation) -> bool:
    """Whether the file lists a control input before a data input."""
    if not (op.inputs and op.control_inputs):
        return False
    is_control = [name.startswith("^") for name in op.node_def.input]
    return is_control != sorted(is_control)


def stale_shapes(op: Operation) -> str | None:
    """How the node's `_output_shapes`, which TensorFlow trusts, contradicts what is inferred."""
    attr = op.attrs.entries.get(STORED_SHAPES)
    if attr is None or op.resolved.dtypes is None:
        return None
    stored = attr.value or () if attr.has_kind("list(shape)") else ()
    if len(stored) < len(op.outputs):
        return f"its _output_shapes has {len(stored)} shapes for {len(op.outputs)} outputs"
    for tensor, shape in zip(op.outputs, stored):
        # On an argument, the stored shape of a handle may be that of its value.
        is_own = tensor.dtype.is_numpy_compatible or not (op.graph.function or op.type == "_Arg")
        if is_own and not shapes.compatible(tensor.fact.shape, shape.dims):
            return f"its _output_shapes says {shape} of {tensor.name!r}, which is {tensor.shape}"
    return None


def _notes(op: Operation) -> Iterator[Finding]:
    if traits(op.type).touches_files:
        problem, cure = f"{op.type} reads or writes files", "Run it only if you trust the graph"
        yield Finding.at(op, "touches-files", problem, cure, is_note=True)
    if traits(op.type).calls_python:
        problem = f"{op.type} calls Python code that is not in the file, so it cannot run elsewhere"
        yield Finding.at(op, "calls-python", problem, "Cut it off with `extract`", is_note=True)
