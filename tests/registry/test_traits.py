import pytest

import tensorgraph as tg
from tensorgraph.registry import catalog, rules, traits


@pytest.fixture
def cube():
    op_list = tg.proto.graph_pb2.OpList()
    tensors = [{"name": "values", "type": "DT_FLOAT"}]
    op_list.op.add(name="UsersCube", input_arg=tensors, output_arg=tensors)
    tg.register_ops(op_list)
    yield "UsersCube"
    for table in (catalog.SCHEMAS, rules.SHAPE_RULES, traits._TRAITS):
        table.pop("UsersCube", None)


def cubed(*shapes):
    graph = tg.Graph()
    with graph.as_default():
        for shape in shapes:
            tg.raw_ops.UsersCube(tg.placeholder(tg.float32, shape))
    return graph


def test_check_holds_a_custom_op_to_its_ranks(cube):
    good, bad = cubed([2], [2, 3]), cubed([2, 3, 4])
    tg.op_traits(cube, input_ranks={"values spare": range(1, 3)})
    tg.op_traits(cube, expands=True)
    assert "must have rank" not in str(tg.check(good))
    assert "'values' must have rank 1 to 2" in str(tg.check(bad))


def test_check_reports_an_exception_in_a_shape_rule(cube):
    saved = tg.dumps(cubed([2]), "pb")
    tg.shape_rule(cube)(lambda node: node.attrs["power"])
    assert "shape rule of UsersCube raised KeyError" in str(tg.check(tg.loads(saved, "pb")))


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"comutative": True}, "no op trait 'comutative'.*commutative"),
        ({"commutative": "no"}, "True or False"),
        ({"effect": "write"}, "must be one of"),
        ({"flops": 2}, "must be a function"),
        ({"input_ranks": 2}, "must be a dict"),
        *[({"input_ranks": {"values": bad}}, "ranks") for bad in ("2", 1.0, -1, True, range(0))],
        ({"input_ranks": {"value": 1}, "expands": True}, "No input .* is 'value'.*values"),
    ],
)
def test_a_bad_trait_is_refused_and_changes_nothing(cube, declared, message):
    with pytest.raises(tg.Error, match=message):
        tg.op_traits(cube, **declared)
    assert traits.traits(cube) == traits.Traits()


def test_input_names_are_found_without_parsing_signatures(monkeypatch):
    schemas = list(map(catalog.get_schema, catalog._lines()))
    monkeypatch.setattr(catalog, "SCHEMAS", {})
    for schema in schemas:
        inputs = {arg.name for arg in schema.inputs}
        names = {schema.name, *inputs, *schema.attrs, *(arg.name for arg in schema.outputs)}
        assert {name for name in names if catalog.has_input(schema.name, name)} == inputs


def test_a_rule_for_a_misspelt_op_gets_a_notice():
    with pytest.warns(tg.errors.Notice, match="no op 'MatMull' yet.*MatMul") as caught:
        tg.shape_rule("MatMull")
    assert caught[0].filename == __file__
