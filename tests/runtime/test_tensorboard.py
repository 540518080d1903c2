import json
import os
import signal
import socket
import subprocess
import sys
import urllib.request
import webbrowser
from urllib.parse import urlsplit

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import tensorgraph as tg
from tensorgraph.cli import main
from tests.runtime.children import environment

_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def get(url):
    with _direct.open(url, timeout=60) as response:
        return response.read().decode()


def is_free(url):
    try:
        socket.create_server(("127.0.0.1", urlsplit(url).port)).close()
    except OSError:
        return False
    return True


def test_tensorboard_reads_the_graph_scalars_and_summaries(graph, session, tmp_path):
    histogram = tg.raw_ops.HistogramSummary("spread", [1.0, 2.0], name="node")
    with tg.EventWriter(tmp_path / "new" / "run", graph) as writer:
        for step in range(3):
            writer.add_scalar("loss", session.run(tg.constant(1.0)) / 2**step, step)
        writer.add_summary(session.run(histogram), 7)
        events = EventAccumulator(str(writer.path.parent)).Reload()
        for wrong in ("loss", [1, 2], 0), ("loss", 1, 0.5), ("loss", 1, 2**70), (3, 1, 0):
            with pytest.raises(tg.errors.DTypeError):
                writer.add_scalar(*wrong)
    assert events.Graph().node[-1].name == "node"
    assert [(e.step, e.value) for e in events.Scalars("loss")] == [(0, 1), (1, 0.5), (2, 0.25)]
    assert events.Histograms("spread")[0].step == 7
    with pytest.raises(tg.Error, match="closed"):
        writer.add_scalar("loss", 0, 3)


def test_it_serves_opens_the_browser_and_stops_on_an_error(graph, monkeypatch):
    tg.constant(1, name="shown_node")
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    with pytest.raises(ZeroDivisionError), tg.tensorboard(graph) as url:
        assert opened == [url]
        assert url.startswith("http://127.0.0.1:")
        while not json.loads(get(f"{url}data/plugin/graphs/info")):
            pass
        assert "shown_node" in get(f"{url}data/plugin/graphs/graph?run=.")
        assert not is_free(url)
        raise ZeroDivisionError
    assert is_free(url)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_the_command_cleans_up_when_it_is_terminated(graph, tmp_path):
    tg.constant(1)
    tg.save(graph, tmp_path / "graph.pb")
    command = [sys.executable, "-m", "tensorgraph", "tensorboard", "graph.pb", "--no-browser"]
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment(TMPDIR=tmp_path), stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            url = child.stdout.readline().strip()
            assert "version" in get(f"{url}data/environment")
        finally:
            child.send_signal(signal.SIGTERM)
    assert child.returncode == 0
    assert is_free(url)
    assert not list(tmp_path.glob("tensorgraph-*"))


def test_the_command_can_only_write(graph, tmp_path, capsys):
    tg.constant(1, name="only")
    tg.save(graph, tmp_path / "graph.pb")
    command = ["tensorboard", str(tmp_path / "graph.pb"), "--write-only"]
    assert main(command) == 2
    assert main([*command, "--logdir", str(tmp_path / "logs")]) == 0
    assert EventAccumulator(capsys.readouterr().out.strip()).Reload().Graph().node[0].name == "only"


def test_if_it_is_not_installed(graph, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorboard", None)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(tg.Error, match="pip install tensorboard"), tg.tensorboard(graph):
        pass
