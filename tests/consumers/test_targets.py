"""What `optimize` writes for a target runs there, and `check` passes nothing that does not."""

import numpy as np
import pytest

import tensorgraph as tg
from tests.transforms.helpers import run
from tests.transforms.targets.cases import CASES, REFUSED, X, graph_of
from tools.targets.consumers import RUNNERS, TF1_PYTHON


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("target", RUNNERS)
def test_a_graph_that_passes_the_check_gives_tensorflows_results(target, case, tmp_path):
    if target == "tf1.15" and not TF1_PYTHON.exists():
        pytest.skip("installing TensorFlow 1.15 takes micromamba and x86-64")
    graph = graph_of(case)
    result = tg.transforms.optimize_for_inference(graph, ["y"], target=target)
    faults = tg.check(result, target=target)
    assert bool(faults) == ((target, case) in REFUSED), str(faults)
    if not faults:
        path = tmp_path / ("model.json" if target == "tfjs" else "model.pb")
        tg.save(result, path)
        (found,) = RUNNERS[target](path, {"x": X}, ["y"])
        np.testing.assert_allclose(found, run(graph, x=X), 1e-3, 1e-3)
