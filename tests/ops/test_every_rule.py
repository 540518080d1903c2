"""Every shape rule against TensorFlow's inference, on random nodes that TensorFlow accepts.

The families' own tests run the kernels on chosen cases. This one leaves no rule out.
"""

import random

import tensorgraph as tg
from tensorgraph.registry import catalog
from tensorgraph.registry.rules import SHAPE_RULES
from tensorgraph.registry.traits import rank_faults
from tests.reference import tf

ATTEMPTS = 14
# TensorFlow's shape function aborts the process on these.
ABORTING = {
    f"BoostedTrees{name}"
    for name in ("Predict", "TrainingPredict", "AggregateStats", "ExampleDebugOutputs")
}
# Here TensorFlow's inference contradicts its kernel, or says something of inputs that cannot run.
MISTAKEN = {"ExtractVolumePatches", "QueueSizeV2", "RaggedCountSparseOutput", "TensorMapErase"}
ATTRS = {
    "int": 2,
    "float": 0.5,
    "bool": False,
    "string": "a",
    "shape": [2, 2],
    "tensor": 1.0,
    "func": "f",
    "list(shape)": [[2, 2], [2]],
    "list(type)": [tg.float32] * 2,
    "list(string)": ["a", "b"],
    "list(float)": [0.5],
    "list(func)": ["f"],
}


def sample_attrs(schema, rng):
    attrs = {}
    for name, spec in schema.attrs.items():
        if spec.kind == "list(int)" and spec.default is None:
            attrs[name] = [1] * (5 if "3D" in schema.name or "Volume" in schema.name else 4)
        elif spec.kind == "bool":
            attrs[name] = rng.random() < 0.5
        elif spec.default is not None and name not in schema.inferred:
            continue
        elif spec.kind == "type":
            usual = [spec.default.value] if spec.default else [tg.float32, tg.int32, tg.int64]
            attrs[name] = next(
                d for d in [*usual, *(spec.allowed or ())] if d in (spec.allowed or usual)
            )
        elif spec.kind == "list(type)" and spec.allowed:
            attrs[name] = [spec.allowed[0]] * 2
        else:
            attrs[name] = spec.allowed[0] if spec.allowed else ATTRS[spec.kind]
    return attrs


class Trial:
    """One op on placeholders, whose shapes are narrowed as long as TensorFlow accepts them."""

    def __init__(self, op_type):
        self.rng, self.reference = random.Random(op_type), tf.Graph()
        self.graph = tg.Graph()
        self.op = self.graph.add(op_type, attrs=sample_attrs(catalog.get_schema(op_type), self.rng))
        spans = self.op.resolved.input_spans()
        self.is_ref = [arg.is_ref for arg, span in spans for _ in span]
        self.dtypes = self.op.resolved.input_dtypes()
        self.attrs = tf.NodeDef.FromString(self.op.node_def.SerializeToString()).attr
        self.sources = {}

    def source(self, index, shape):
        key = index, shape
        if key not in self.sources:
            op_type = "VariableV2" if self.is_ref[index] else "Placeholder"
            ours = self.graph.add(
                op_type, attrs={"dtype": self.dtypes[index], "shape": tg.TensorShape(shape)}
            )
            attrs = tf.NodeDef.FromString(ours.node_def.SerializeToString()).attr
            theirs = self.reference._create_op_internal(op_type, [], attrs=attrs)
            self.sources[key] = ours.output(), theirs.outputs[0]
        return self.sources[key]

    def attempt(self, shapes):
        sources = [self.source(index, shape) for index, shape in enumerate(shapes)]
        inputs = [theirs for _, theirs in sources]
        try:
            built = self.reference._create_op_internal(self.op.type, inputs, attrs=self.attrs)
        except (ValueError, TypeError, tf.errors.OpError):
            return None
        self.graph.update(self.op, inputs=[ours for ours, _ in sources])
        return built

    def accepted(self):
        shapes = [None] * len(self.dtypes)
        if built := self.attempt(shapes):
            yield built
        for _ in range(ATTEMPTS if built and shapes else 0):
            narrowed = list(shapes)
            shape = [
                self.rng.choice([2, 2, 2, None])
                for _ in range(self.rng.choice([0, 1, 1, 2, 2, 3, 4, 5]))
            ]
            narrowed[self.rng.randrange(len(shapes))] = tuple(shape)
            if built := self.attempt(narrowed):
                shapes = narrowed
                yield built


def test_no_rule_contradicts_tensorflow_and_nearly_all_are_as_precise():
    reached, wrong, weaker = set(), set(), set()
    for op_type in sorted(SHAPE_RULES.keys() - ABORTING - MISTAKEN):
        trial = Trial(op_type)
        for theirs in trial.accepted():
            inputs = [tensor.fact for tensor in trial.op.inputs]
            assert not list(rank_faults(op_type, trial.op.resolved, inputs)), op_type
            try:
                facts = trial.graph._inference.apply(trial.op, inputs, trial.op.resolved)
            except tg.errors.ShapeError:
                continue
            reached.add(op_type)
            for fact, tensor in zip(facts, theirs.outputs, strict=True):
                sizes = fact.shape and tg.TensorShape(fact.shape).as_list()
                if not tensor.shape.is_compatible_with(sizes):
                    wrong.add(op_type)
                elif not tf.TensorShape(sizes).is_subtype_of(tensor.shape):
                    weaker.add(op_type)
    assert not wrong
    # The rest are removed or internal ops that TensorFlow does not build, or need special attrs.
    assert len(reached) > 1200
    # TensorFlow claims rank 4 for these, though their kernels also take rank 5.
    weaker -= {"FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"}
    assert len(weaker) <= 0.015 * len(reached), weaker
