import pytest

import tensorgraph.compat.v1 as v1


@pytest.fixture(autouse=True)
def v1_behavior():
    v1.disable_v2_behavior()
    yield
    v1.enable_v2_behavior()
