"""The explorer in a real browser. No test may cause a console error or a request."""

import json
import time
from contextlib import closing

import numpy as np
import pytest
from lxml import etree

import tensorgraph as tg
from tensorgraph.cli import main
from tensorgraph.graph.name_search import search
from tests.reference import tf
from tools.browser import CHROMIUM, Browser

HOSTILE = ["</script><script>alert(1)</script>", '<img src="x" onerror="alert(1)">', "$data&amp;#"]


class Explorer(Browser):
    def show(self, page, fragment=""):
        self.open(page, fragment)
        self.wait("document.querySelector('#panel h2')")

    def each(self, selector, field="textContent"):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{found}.map((each) => each.{field})")

    def section(self, title):
        return "".join(self.each(f'section[aria-label="{title}"]', "innerText"))

    def links(self, title):
        return self.each(f'section[aria-label="{title}"] button.row', "title")

    def boxes(self, condition=""):
        return self.each(f"#canvas [role=button]{condition}", "getAttribute('aria-label')")

    def search(self, query):
        self.click("#search", 3)
        self.type(query)
        return self.each("#results button", "title")

    def go_to(self, query):
        self.search(query)
        self.press("Enter")

    def colour_by(self, mode):
        self.evaluate(f"colour.value = '{mode}'; colour.dispatchEvent(new Event('change'))")

    @property
    def selected(self):
        return "".join(self.each("#panel .name span"))

    @property
    def crumbs(self):
        return self.each("#crumbs button", "title")

    @property
    def camera(self):
        return self.evaluate(
            "{const m = world.transform.baseVal.consolidate().matrix; [m.e, m.f, m.a]}"
        )


def box(name):
    return f"#canvas [role=button][aria-label={json.dumps(name)}]"


@pytest.fixture(scope="module")
def running():
    if not CHROMIUM:
        pytest.skip("needs Chromium: `apt-get install chromium`")
    with closing(Explorer()) as browser:
        yield browser


@pytest.fixture
def browser(running):
    yield running
    assert running.complaints() == []


def network(stride=1):
    """A convolution, three residual blocks and a head, with gradients."""
    random, v1 = np.random.default_rng(0), tf.compat.v1

    def convolve(x, scope, stride=1):
        with tf.name_scope(scope):
            kernel = tf.constant(random.normal(size=(3, 3, x.shape[-1], 4)), "float32", name="w")
            return tf.nn.relu(tf.nn.conv2d(x, kernel, stride, "SAME"))

    with tf.Graph().as_default() as graph:
        x = convolve(v1.placeholder(tf.float32, [None, 8, 8, 1], "x"), "stem", stride)
        for i in range(3):
            x = tf.add(x, convolve(convolve(x, f"block{i}/a"), f"block{i}/b"), f"block{i}/add")
        with tf.device("/device:CPU:0"), tf.name_scope("head"):
            weights = v1.get_variable("kernel", [4, 2], use_resource=False)
            y = tf.nn.softmax(tf.reduce_mean(x, [1, 2]) @ weights, name="y")
        tf.gradients(y, weights)
    return tg.loads(graph.as_graph_def().SerializeToString())


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    kernel = np.arange(8, dtype="f").reshape(4, 2)
    model = tg.Model(network(), {"x": "x"}, {"y": "head/y"}, variables={"kernel": kernel})
    path = tmp_path_factory.mktemp("explorer") / "page.html"
    tg.draw(model, path, heat={"stem": 3.0, "head/y": 1.0})
    return path


@pytest.fixture
def shown(browser, page):
    browser.show(page, "#colour=kind")
    return browser


def test_blocks_open_to_layers_and_ops_and_close_to_the_same_place(shown):
    assert shown.crumbs == ["Layers"]
    shown.press("ArrowDown", "+")
    place = shown.camera
    shown.click(box("block0/a"), 2)
    assert shown.boxes() == ["block0/a", "block1/a", "block2/a"]
    shown.click(f"{box('block1/a')} .opener")
    assert "block1/a/Conv2D" in shown.boxes() and len(shown.crumbs) == 3
    shown.click("#locator")
    assert shown.selected == "block1/a"
    shown.click("#crumbs button")
    assert (shown.crumbs, shown.camera) == (["Layers"], place)


def test_pan_zoom_and_fit(shown):
    x, y, scale = shown.camera
    shown.mouse("Pressed", 50, 400, button="left", clickCount=1)
    shown.mouse("Moved", 80, 440, button="left")
    shown.mouse("Released", 80, 440, button="left", clickCount=1)
    shown.press("ArrowLeft")
    assert shown.camera == pytest.approx([x + 110, y + 40, scale])
    shown.mouse("Wheel", 300, 300, deltaX=0, deltaY=40)
    shown.wait(f"world.transform.baseVal[0].matrix.f < {y + 1}")
    under = shown.middle(box("stem"))
    shown.mouse("Wheel", *under, deltaX=0, deltaY=-20, modifiers=2)  # A pinch.
    shown.wait(f"world.transform.baseVal[1].matrix.a > {scale * 1.1}")
    assert shown.middle(box("stem")) == pytest.approx(under, abs=1)
    shown.press("-", "f")
    assert shown.camera == pytest.approx([x, y, scale])
    shown.evaluate("canvas.focus()")
    shown.press("Tab", "Enter")
    assert shown.crumbs == ["Layers", "x"]


def test_the_address_keeps_the_selection_and_back_works(shown, page):
    shown.click(box("stem"))
    shown.go_to("block2/b/Relu")
    address, crumbs = shown.evaluate("location.hash"), shown.crumbs
    shown.evaluate("history.back()")
    shown.wait("crumbs.children.length === 1")
    assert shown.selected == "stem"
    shown.show(page, address)
    assert (shown.selected, shown.crumbs) == ("block2/b/Relu", crumbs)
    shown.show(page, "#in=nothing&at=%&colour=constructor&trace=up")
    assert shown.crumbs == ["Layers"]


def test_search(shown):
    assert shown.search("Softmax")[0] == "head/y"
    assert len(shown.search("conv2d padding = SAME")) == 7
    assert shown.search("3x3x1x4") == shown.search("(3, 3, 1, 4)") == ["stem/w"]
    assert "x" in shown.search("(None, 8, 8, 1)") and not shown.search("absent")
    second = shown.search("gradients/ matmul_grad")[1]
    shown.press("ArrowDown", "Enter")
    assert shown.selected == second and shown.crumbs[0] == "Ops" and second in shown.boxes()


def test_the_panel(shown):
    shown.go_to("stem/Conv2D")
    assert shown.links("Inputs") == ["x", "stem/w"] and shown.links("Outputs") == ["stem/Relu"]
    assert "padding\nSAME" in shown.section("Attrs") and "float32[?,8,8,4]" in shown.section(
        "Details"
    )
    assert "(x, stem/w)" in shown.section("Formula")
    assert shown.each(".tiles div", "title")[0] == f"{2 * 8 * 8 * 9 * 4:,}"
    shown.send(
        "Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"]
    )
    shown.click("#copy")
    shown.wait("copy.textContent === 'Copied'")
    assert shown.evaluate("navigator.clipboard.readText()") == "stem/Conv2D"
    shown.click('section[aria-label="Inputs"] button')
    assert shown.selected == "x"
    shown.go_to("Dense")
    assert "mean 3.5 · std 2.29 · 12.5% zeros" in shown.section("Weights")
    assert len(shown.each(".histogram rect")) == 32 and "CPU:0" in shown.section("Details")


def test_tracing(shown):
    shown.click(box("stem"))
    shown.click("#trace-up")
    assert shown.boxes(":not([opacity])") == ["x", "stem"] and shown.links("Upstream") == ["x"]
    shown.press("d")
    assert shown.boxes("[opacity]") == ["x"] and shown.links("Downstream") == ["head/y"]
    shown.go_to("block1/a/Conv2D")
    assert shown.boxes("[opacity]") == ["block1/a/w"]
    shown.press("Backspace")
    assert shown.boxes("[opacity]") == ["block0/a"]


def test_colourings_are_also_told_in_words(shown):
    fill = f"{box('stem')} > rect", "getAttribute('fill')"
    by_kind = shown.each(*fill)
    shown.colour_by("profile")
    assert shown.each(f"{box('stem')} .pill") == ["75%"] and shown.each(*fill) != by_kind
    shown.colour_by("parameters")
    assert shown.each(f"{box('stem')} .pill") == [f"{36 / (36 + 6 * 144 + 8):.1%}"]
    shown.colour_by("flops")
    assert shown.each(f"{box('block0/a')} .pill") == ["47%"]
    shown.colour_by("device")
    assert set(shown.each(".pill")) == {"/CPU:0"}
    shown.colour_by("kind")
    shown.prefer("dark")
    shown.wait("document.documentElement.dataset.theme === 'dark'")
    assert int(shown.each(*fill)[0][1:3], 16) < 100
    shown.click("#theme")
    assert shown.each(*fill) == by_kind
    shown.prefer("light")


def test_saving(shown, tmp_path):
    shown.send("Page.setDownloadBehavior", behavior="allow", downloadPath=str(tmp_path))
    shown.colour_by("profile")
    shown.click("#save-svg")
    shown.click("#save-png")
    deadline = time.monotonic() + 30
    saved = [tmp_path / "Graph.png", tmp_path / "Graph.svg"]
    while not all(path.exists() and path.stat().st_size for path in saved):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    picture, png = (
        etree.parse(tmp_path / "Graph.svg").getroot(),
        (tmp_path / "Graph.png").read_bytes(),
    )
    assert {"75%", "Input"} <= set(picture.itertext())
    assert int.from_bytes(png[16:20]) == pytest.approx(2 * float(picture.get("width")), abs=1)


def test_calls_and_loops_open_and_a_trace_crosses_them(browser, tmp_path):
    @tf.function
    def scaled(a, b):
        return tf.while_loop(lambda v: v[0] < 9.0, lambda v: [v * v], [tf.exp(a, "grown")])[0] + b

    with tf.Graph().as_default() as made:
        a, b = (tf.compat.v1.placeholder(tf.float32, [1], name) for name in "ab")
        tf.identity(scaled(a, b), "y")
    graph = tg.loads(made.as_graph_def().SerializeToString())
    tg.draw(graph, tmp_path / "page.html", collapse=[f.name for f in graph.functions.values()])
    browser.show(tmp_path / "page.html")
    browser.click(box("PartitionedCall"), 2)
    assert browser.crumbs == ["Ops", "PartitionedCall"]
    browser.go_to("grown")
    assert search(graph, browser.selected).op.type == "Exp"
    browser.press("u")
    assert browser.links("Upstream") == ["a"]
    browser.press("d")
    assert browser.links("Downstream") == ["y"]
    browser.press("d")
    browser.go_to("StatelessWhile")
    browser.press("Enter")
    assert len(browser.crumbs) == 3 and any(name.endswith("/mul") for name in browser.boxes())


def test_findings_show_and_names_stay_text(browser, tmp_path):
    nodes = [{"name": name, "op": name, "device": name, "input": [name + "!"]} for name in HOSTILE]
    graph = tg.loads(tf.compat.v1.GraphDef(node=nodes).SerializeToString())
    tg.draw(graph, tmp_path / "page.html", title=HOSTILE[0], notes={HOSTILE[2]: HOSTILE[1]})
    browser.show(tmp_path / "page.html")
    assert browser.each("h1") == HOSTILE[:1] and set(browser.links("Findings")) == set(HOSTILE)
    for name in HOSTILE:
        browser.go_to(name)
        assert browser.selected == name and "fault" in browser.section("Findings")
        assert "fault" in browser.each(f"{box(name)} .pill")[0]
    assert HOSTILE[1] in browser.section("Findings")
    assert len(browser.each("script, img", "tagName")) == 2


def test_an_inlined_layer_has_its_findings_and_a_name_that_commands_take(browser, tmp_path):
    @tf.function
    def model(x):
        with tf.name_scope("model"):
            return tf.matmul(tf.matmul(x, tf.ones([4, 4]), name="a"), tf.ones([4, 2]), name="b")

    with tf.Graph().as_default() as original:
        model(tf.compat.v1.placeholder("float", [None, 4], name="x"))
    graph = tg.loads(original.as_graph_def().SerializeToString())
    [function] = graph.functions
    notes = {f"{function}/model/b": "Slow"}
    tg.draw(graph, tmp_path / "page.html", level="layers", notes=notes)
    browser.show(tmp_path / "page.html")
    assert browser.each(f"{box('b')} .pill") and not browser.each(f"{box('a')} .pill")
    browser.click(box("b"))
    assert browser.selected == search(graph, "b").name


def test_a_run_and_a_diff_from_the_command_line(browser, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    tg.save(network(), "a.pb")
    tg.save(network(stride=2), "b.pb")
    np.save("x.npy", np.arange(64, dtype="f").reshape(1, 8, 8, 1))
    assert main(["view", "a.pb", "--feed", "x=x.npy", "--no-browser"]) == 0
    [page] = tmp_path.glob("tensorgraph-*/explorer.html")
    assert capsys.readouterr().out == f"{page.as_uri()}\n"
    browser.show(page, "#at=Ops/x")
    assert "mean 31.5" in browser.section("Values in this run") and not browser.complaints()
    assert main(["diff", "a.pb", "b.pb", "--draw", "changes.html"]) == 1
    browser.show(tmp_path / "changes.html")
    assert browser.links("Changes and findings") == ["stem/Conv2D"]
    browser.click('section[aria-label="Changes and findings"] button')
    assert "strides" in browser.section("Changes and findings")
    assert browser.each(f"{box('stem/Conv2D')} .pill") == ["changed"]


def test_a_large_level_is_painted_as_it_comes_into_sight(browser, tmp_path):
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [2], name="x")
        for i in range(500):
            x = tg.tanh(x, name=f"step{i}")
    tg.draw(graph, tmp_path / "page.html", expand="*")
    browser.show(tmp_path / "page.html")
    assert "x" in browser.boxes() and len(browser.boxes()) < 50
    browser.go_to("step400")
    browser.click(box("step401"))
    assert browser.selected == "step401" and "x" not in browser.boxes()
    browser.press("f")
    assert browser.each("#canvas .sketch", "tagName") and not browser.boxes()


def test_in_a_notebook(browser, tmp_path):
    drawing = tg.draw(network(), level="layers")
    assert drawing._repr_svg_().startswith("<svg")
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{drawing._repr_html_()}", "utf-8")
    browser.open(tmp_path / "notebook.html")
    made = [e for e in browser.events if e["method"] == "Runtime.executionContextCreated"]
    frame = {"contextId": made[-1]["params"]["context"]["id"]}
    browser.wait("document.querySelector('#panel h2')", **frame)
    browser.evaluate("document.querySelector('#panel button.row').click()", **frame)
    assert browser.evaluate("document.querySelector('.name span').textContent", **frame)


def test_the_file_has_no_weights_and_is_the_same_each_time(tmp_path):
    weights = np.random.default_rng(0).normal(size=(500, 500)).astype("f")
    with tg.Graph().as_default() as graph:
        tg.placeholder(tg.float32, [1, 500]) @ tg.constant(weights)
    tg.draw(graph, tmp_path / "a.html")
    tg.draw(graph).save(tmp_path / "b.html")
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()
    assert (tmp_path / "a.html").stat().st_size < weights.nbytes / 10


def test_view_opens_the_browser_and_leaves_nothing_on_an_error(tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("webbrowser.open", opened.append)
    assert main(["view", str(tmp_path / "absent.pb")]) == 2 and not list(tmp_path.iterdir())
    tg.save(tg.Graph(), tmp_path / "empty.pbtxt")
    assert main(["view", str(tmp_path / "empty.pbtxt")]) == 0
    assert opened == [next(tmp_path.glob("*/*.html")).as_uri()]
