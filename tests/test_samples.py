import runpy
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parent.parent / "samples"
EXPECTED = {
    "demo": "(batch, (height + 1) // 2, (width + 1) // 2, 8)",
    "linear_regression": "y = 3.0 x + 2.0",
    "convolutional_classifier": "accuracy 1.0",
    "recurrent_network": "state (batch, 16); 0.1 + 0.3 - 0.2 + 0.2 = 0.4",
    "gpt": "the quick brown fox jumps over the lazy dog.",
    "yed_export": "softmax(",
    "round_trip": "op Relu -> Tanh",
    "foreign_host": "prediction 5.0",
}


@pytest.mark.parametrize("name", EXPECTED)
def test_sample(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(SAMPLES / f"{name}.py"), run_name="__main__")
    assert EXPECTED[name] in capsys.readouterr().out


def test_no_sample_is_left_out():
    # The runtime's tests run the cluster.
    assert {path.stem for path in SAMPLES.glob("*.py")} == {*EXPECTED, "cluster"}
