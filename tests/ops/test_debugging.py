import numpy as np
import pytest

import tensorgraph as tg
from tests.ops.harness import session_for
from tests.reference import tf


def test_assert_equal_and_check_numerics_fail_a_run():
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, name="x")
        equal, finite = tg.assert_equal(x, 1, message="ones"), tg.check_numerics(x, "finite")
        with pytest.raises(tg.errors.InvalidArgumentError):
            tg.assert_equal([1, 2], 1)
    with session_for(graph) as session:
        session.run([equal.name, finite.name], {"x:0": [[1, 1]]})
        for fetch, message in ((equal, "ones"), (finite, "finite")):
            with pytest.raises(tf.errors.InvalidArgumentError, match=message):
                session.run(fetch.name, {"x:0": [1, np.nan]})


def test_print(tmp_path):
    with tg.Graph().as_default() as graph:
        x = tg.constant([1, 2])
        op = tg.print("x {}:", x, {"k": [x]}, output_stream=f"file://{tmp_path}/log")
    with session_for(graph) as session:
        session.run(op.name)
    assert (tmp_path / "log").read_text() == "x {}: [1 2] {'k': [[1 2]]}\n"
