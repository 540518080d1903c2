import numpy as np

import tensorgraph as tg
from tensorgraph.cli import main


def saved(folder, weights, name="w"):
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [2], name="x")
        y = tg.multiply(x, tg.Variable([0.0, 0.0], name=name), name="y")
    tg.save_model(tg.Model(graph, [x], [y], variables={name: np.float32(weights)}), folder)
    return str(folder)


def test_diff_compares_the_values_of_variables(tmp_path, capsys):
    a, b = saved(tmp_path / "a", [1, 2]), saved(tmp_path / "b", [1, 2.5])
    assert main(["diff", a, a]) == main(["diff", a, b, "--tolerance", "0.5"]) == 0
    capsys.readouterr()
    assert main(["diff", a, b, "--draw", str(tmp_path / "changes.svg")]) == 1
    out = capsys.readouterr().out
    assert out.startswith("~ w: ") and "1 difference. Weights differ by at most 0.5." in out
    assert main(["diff", a, saved(tmp_path / "c", [1, 5], name="v")]) == 1
    assert "Weights differ by at most 3." in capsys.readouterr().out


def test_diff_says_when_it_has_no_values(tmp_path, capsys):
    a, b = saved(tmp_path / "a", [1, 2]), saved(tmp_path / "b", [1, 3])
    (tmp_path / "b/variables/variables.index").unlink()
    assert main(["diff", a, b]) == 0
    assert "not compared" in capsys.readouterr().err


def test_an_input_is_not_replaced_by_less(tmp_path):
    model, graph = tmp_path / "a/saved_model.pb", tmp_path / "a.graphml"
    folder = saved(model.parent, [1, 2])
    tg.save(tg.load(folder), graph)
    before = model.read_bytes(), graph.read_bytes()
    assert main(["repair", folder, str(model)]) == 2
    assert main(["diff", folder, str(graph), "--draw", str(graph)]) == 2
    assert (model.read_bytes(), graph.read_bytes()) == before


def test_repair_sets_an_attr_whose_default_does_not_fit_and_none_that_the_op_refuses():
    graph = tg.Graph()
    graph.add("Placeholder", attrs={"dtype": tg.float64}, name="x")
    graph.add("Neg", [graph.add("LeakyRelu", ["x"], name="a").output()], name="y")
    mended = tg.transforms.repair(graph)
    assert not tg.check(mended) and mended["y"].attrs["T"] is tg.float64
    graph.add("AddN", name="empty")
    assert "N" not in tg.transforms.repair(graph)["empty"].attrs
