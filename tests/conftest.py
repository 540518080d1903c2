import os

import pytest
from hypothesis import HealthCheck, settings

import tensorgraph as tg

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# TensorFlow would choose by the CPU. tests/test_onednn.py covers the other setting.
HAS_ONEDNN = os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0") not in ("0", "false")

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if HAS_ONEDNN and item.get_closest_marker("stock_kernels"):
        pytest.skip("oneDNN gives other shapes; test_onednn.py runs this on the stock kernels")


@pytest.fixture
def graph():
    """A new default graph."""
    with tg.Graph().as_default() as graph:
        yield graph
