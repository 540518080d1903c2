import pytest

import tensorgraph as tg
from tensorgraph.proto.graph_pb2 import OpList
from tensorgraph.registry import catalog, rules, traits


@pytest.fixture
def custom_op(monkeypatch):
    """The name of an op from one float tensor to another, which is forgotten after the test."""
    monkeypatch.setattr(catalog, "SCHEMAS", dict(catalog.SCHEMAS))
    monkeypatch.setattr(traits, "_TRAITS", dict(traits._TRAITS))
    x, y = ({"name": name, "type": "DT_FLOAT"} for name in "xy")
    (name,) = tg.register_ops(OpList(op=[{"name": "Custom", "input_arg": [x], "output_arg": [y]}]))
    yield name
    rules.SHAPE_RULES.pop(name, None)
