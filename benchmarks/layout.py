"""Our layout beside Graphviz `dot`: time, growth, crossings and area.

Run as `python -m benchmarks.layout [FILE ...]`; the files are compared in place of the built-in
graphs. Both programs get the same boxes, groups, edges and labels.
"""

from __future__ import annotations

import json
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import combinations, pairwise, product
from typing import NamedTuple

import numpy as np

from tensorgraph.drawing.dot import to_dot
from tensorgraph.formats.api import dumps, load
from tensorgraph.graph import Graph, Tensor
from tensorgraph.layout import lay_out
from tensorgraph.layout.scene import Point, Scene
from tensorgraph.values.dtypes import float32
from tensorgraph.views.selection import View, figure_of

DOT_LEAD = 12  # `dot` is stopped once it has taken this many times our time.
DOT_SECONDS = 60
_CELL = 120


class Network:
    """Builds the graphs to measure."""

    def __init__(self) -> None:
        self.graph = Graph()
        self.x = self.graph.add("Placeholder", (), {"dtype": float32, "shape": [None, 4]}).output()

    def op(self, op_type: str, name: str, *inputs: Tensor) -> Tensor:
        name = self.graph.unique_name(name)
        return self.graph.add(op_type, inputs, {"T": float32}, name=name).output()

    def weights(self, name: str, *shape: int) -> Tensor:
        attrs = {"dtype": float32, "value": np.ones(shape, np.float32)}
        return self.graph.add("Const", (), attrs, name=self.graph.unique_name(name)).output()

    def dense(self, scope: str, x: Tensor) -> Tensor:
        x = self.op("MatMul", f"{scope}MatMul", x, self.weights(f"{scope}w", 4, 4))
        x = self.op("BiasAdd", f"{scope}BiasAdd", x, self.weights(f"{scope}b", 4))
        return self.op("Relu", f"{scope}Relu", x)


def residual(size: int, *, nested: bool = True) -> Graph:
    """Residual blocks, in scopes three deep."""
    net = Network()
    x = net.x
    for i in range(size // 11):
        block = f"stage_{i // 10}/block_{i}/" if nested else ""
        y = x
        for layer in "ab":
            y = net.dense(f"{block}{layer}/" if nested else "", y)
        x = net.op("AddV2", f"{block}add", x, y)
    return net.graph


def training(size: int) -> Graph:
    """Layers, and gradients that each need their layer's input and output."""
    net = Network()
    outputs = [net.x]
    for i in range(size // 9):
        outputs.append(net.dense(f"layer_{i}/", outputs[-1]))
    gradient, updates = net.op("Neg", "loss", outputs[-1]), []
    for i in reversed(range(size // 9)):
        scope, weights = f"gradients/layer_{i}/", net.graph[f"layer_{i}/w"].output()
        gradient = net.op("ReluGrad", f"{scope}ReluGrad", gradient, outputs[i + 1])
        step = net.op("MatMul", f"{scope}MatMul", outputs[i], gradient)
        gradient = net.op("MatMul", f"{scope}MatMul", gradient, weights)
        updates.append(net.op("Sub", f"SGD/update_{i}", weights, step).op)
    net.graph.add("NoOp", name="train", control_inputs=updates)
    return net.graph


def recurrent(size: int) -> Graph:
    """Steps of an LSTM that share their weights."""
    net = Network()
    weights = {gate: net.weights(f"cell/{gate}", 4, 4) for gate in "ifog"}
    state = output = net.x
    for i in range(size // 13):
        step = f"step_{i}/"
        gates = {
            gate: net.op("Sigmoid", step + gate, net.op("MatMul", f"{step}MatMul", output, w))
            for gate, w in weights.items()
        }
        kept = net.op("Mul", f"{step}kept", gates["f"], state)
        state = net.op(
            "AddV2", f"{step}state", kept, net.op("Mul", f"{step}new", gates["i"], gates["g"])
        )
        output = net.op("Mul", f"{step}output", gates["o"], net.op("Tanh", f"{step}Tanh", state))
    return net.graph


class Line(NamedTuple):
    """An edge as drawn."""

    source: Hashable
    target: Hashable
    points: list[Point]


def crossings(lines: list[Line]) -> tuple[int, int]:
    """At how many points lines cross, and how many pairs of edges cross there.

    The two differ where edges share a trunk. Edges with a node in common are not counted.
    """
    cells: dict[tuple[int, int], dict[tuple[Point, Point], list[int]]] = defaultdict(dict)
    for i, line in enumerate(lines):
        for a, b in pairwise(line.points):
            spans = (
                range(int(min(p, q) // _CELL), int(max(p, q) // _CELL) + 1) for p, q in zip(a, b)
            )
            for x, y in product(*spans):
                cells[x, y].setdefault((a, b), []).append(i)
    found = set()
    for segments in cells.values():
        for first, second in combinations(segments, 2):
            if point := _intersection(*first, *second):
                for i, j in product(segments[first], segments[second]):
                    if {*lines[i][:2]}.isdisjoint(lines[j][:2]):
                        found.add((point, min(i, j), max(i, j)))
    return len({point for point, _, _ in found}), len(found)


def _intersection(a: Point, b: Point, c: Point, d: Point) -> Point | None:
    ux, uy, vx, vy = b[0] - a[0], b[1] - a[1], d[0] - c[0], d[1] - c[1]
    determinant = ux * vy - uy * vx
    if not determinant:
        return None
    s = ((c[0] - a[0]) * vy - (c[1] - a[1]) * vx) / determinant
    t = ((c[0] - a[0]) * uy - (c[1] - a[1]) * ux) / determinant
    return (round(a[0] + s * ux, 1), round(a[1] + s * uy, 1)) if 0 < s < 1 and 0 < t < 1 else None


def _scene(graph: Graph) -> Scene:
    scene = figure_of(graph, View(expand=("*",)))[0].scene
    scene.legend = None
    return scene


def _run_dot(scene: Scene, seconds: float) -> tuple[bytes | None, float]:
    """What `dot` prints, or None if it fails or runs out of time; and its processor time."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    limit = round(seconds) + 1
    result = subprocess.run(
        ["dot", "-Tjson0"],
        input="".join(to_dot(scene)).encode(),
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit)),
    )
    spent = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return (None if result.returncode else result.stdout), spent


def _spline(position: str) -> Iterator[Point]:
    controls = np.array([p.split(",") for p in position.split() if p[0] not in "se"], float)
    t = np.linspace(0, 1, 7)[:, None]
    for i in range(0, len(controls) - 3, 3):
        a, b, c, d = controls[i : i + 4]
        curve = (1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t**2 * c + t**3 * d
        yield from ((x, y) for x, y in curve[bool(i) :].tolist())


def compare_quality(graphs: Iterable[tuple[str, Graph]]) -> None:
    print(f"{'graph':34} {'ops':>5}  crossing points  crossing pairs  area")
    ratios = []
    for name, graph in graphs:
        scene = _scene(graph)
        output, spent = _run_dot(scene, DOT_SECONDS)
        if output is None:
            print(f"{name:34} {len(graph):5}  dot gave no result after {spent:.0f} s")
            continue
        theirs = json.loads(output)
        _, _, width, height = map(float, theirs["bb"].split(","))
        edges = [edge for edge in theirs.get("edges", []) if "pos" in edge]
        dot, _ = crossings([Line(e["tail"], e["head"], list(_spline(e["pos"]))) for e in edges])
        lay_out(scene)
        points, pairs = crossings([Line(e.source, e.target, e.points) for e in scene.edges])
        area = scene.width * scene.height / (width * height)
        ratios.append(((points + 1) / (dot + 1), (pairs + 1) / (dot + 1), area))
        print(f"{name:34} {len(graph):5}  {points:6} / {dot:<6}  {pairs:6} / {dot:<6} {area:.2f}x")
    if ratios:
        means = [statistics.geometric_mean(column) for column in zip(*ratios)]
        print(
            "ours / dot, geometric mean: points {:.2f}x, pairs {:.2f}x, area {:.2f}x".format(*means)
        )


def _saving_time(graph: Graph) -> float:
    start = time.process_time()
    dumps(graph, "graphml")
    return time.process_time() - start


def compare_time() -> None:
    workloads: dict[str, Callable[[int], Graph]] = {
        "nested": residual,
        "flat": lambda size: residual(size, nested=False),
        "training": training,
        "recurrent": recurrent,
    }
    seconds = {}
    for name, build in workloads.items():
        small = min(_saving_time(build(2_000)) for _ in range(3))
        seconds[name] = _saving_time(build(20_000))
        print(
            f"{name}: 20,000 ops saved in {seconds[name]:.1f} s, {seconds[name] / small:.1f}x 2,000"
        )
    output, spent = _run_dot(_scene(residual(20_000)), DOT_LEAD * seconds["nested"])
    verdict = "finished" if output else "had no result"
    print(f"nested: dot {verdict} after {spent:.0f} s, {spent / seconds['nested']:.1f}x our time")


def main(paths: Iterable[str] = ()) -> None:
    if not shutil.which("dot"):
        print("layout: skipped, as Graphviz is not installed")
    elif paths:
        compare_quality((path[-34:], load(path)) for path in paths)
    else:
        compare_quality(
            [
                ("nested", residual(300)),
                ("flat", residual(300, nested=False)),
                ("training", training(150)),
                ("recurrent", recurrent(200)),
            ]
        )
        compare_time()


if __name__ == "__main__":
    main(sys.argv[1:])
