import math

import pytest

import tensorgraph as tg
from tensorgraph.analysis.costs import costs_by_scope


def cost_of(op_type, shape, input_count=1):
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, shape)
    return costs_by_scope(graph, [graph.add(op_type, [x] * input_count).output()])[""]


@pytest.fixture
def costly_op(custom_op):
    tg.shape_rule(custom_op)(lambda node: (5,))
    tg.op_traits(custom_op, flops=lambda sizes: sizes.inputs[0][1] * math.prod(sizes.outputs[0]))
    return custom_op


def test_the_flops_of_a_custom_op_count(costly_op):
    assert cost_of(costly_op, [2, 3]).flops == 15
    assert cost_of(costly_op, [2, "n"]).flops == 5


def test_a_rule_sees_no_malformed_node_and_no_unknown_rank(costly_op):
    assert cost_of(costly_op, [2, 3], input_count=0).flops == 0
    assert cost_of(costly_op, None).flops == 0


def test_a_bug_in_a_rule_is_raised(costly_op):
    with pytest.raises(IndexError):
        cost_of(costly_op, [2])


def test_an_op_that_aliases_its_input_takes_no_memory(costly_op):
    assert cost_of(costly_op, [2, 3]).activation_bytes == 4 * (6 + 5)
    tg.op_traits(costly_op, aliases_input=True)
    assert cost_of(costly_op, [2, 3]).activation_bytes == 4 * 6
