from tensorgraph.analysis.roles import Role, Roles
from tests.drawing import graphs


def test_the_model_is_told_from_its_machinery():
    graph = graphs.training()
    roles = {op.name: role for op, role in Roles(graph).of.items()}
    expected = {
        Role.PLACEHOLDER: ["x"],
        Role.VARIABLE: ["hidden/w", "hidden/MatMul/ReadVariableOp"],
        Role.CONSTANT: ["Const"],
        Role.COMPUTATION: ["hidden/MatMul", "y"],
        Role.OUTPUT: ["loss"],
        Role.INTERNAL: ["init", "train", "beta1_power", "hidden/w/Adam", "hidden/w/Assign"],
    }
    assert {name: roles[name] for names in expected.values() for name in names} == {
        name: role for role, names in expected.items() for name in names
    }
