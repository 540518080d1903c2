import gzip
import hashlib
import http.server
import io
import threading

import numpy as np
import pytest

import tensorgraph as tg


def npz(**arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


GOOD = npz(x=np.arange(1000))
PAGES = {"/good": GOOD, "/cut": GOOD, "/page": b"<html>Sign in", "/pickle": npz(x=np.array([{}]))}
PACKED = gzip.compress(GOOD)
PAGES |= {"/gzip": PACKED, "/gzip_cut": PACKED[:-9], "/gzip_bad": PACKED[:10] + b"\xff" * 9}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path not in PAGES:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(PAGES[self.path])))
        if self.path.startswith("/gzip"):
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(PAGES[self.path][: 100 if self.path == "/cut" else None])

    def log_message(self, *args):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("KERAS_HOME", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.requests, running.url = [], f"http://127.0.0.1:{running.server_port}"
        running.folder = tmp_path / ".keras" / "datasets"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def test_fetches_once_with_progress(server, capsys):
    for _ in range(2):
        assert tg.datasets.load("a.npz", f"{server.url}/good")["x"][-1] == 999
    assert server.requests == ["/good"]
    assert (server.folder / "a.npz").read_bytes() == GOOD
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(("home", "folder"), [("~/other", "other"), ("", ".keras")])
def test_keras_home_moves_the_folder(server, tmp_path, monkeypatch, home, folder):
    monkeypatch.setenv("KERAS_HOME", home)
    tg.datasets.load("a.npz", f"{server.url}/good")
    assert list(tmp_path.rglob("*.npz")) == [tmp_path / folder / "datasets" / "a.npz"]


def test_a_gzip_reply_is_stored_decoded(server):
    tg.datasets.load("a.npz", f"{server.url}/gzip", hashlib.sha256(GOOD).hexdigest())
    assert (server.folder / "a.npz").read_bytes() == GOOD


def test_a_stored_link_is_read_but_not_written_through(server, tmp_path):
    server.folder.mkdir(parents=True)
    (shared := tmp_path / "shared.npz").write_bytes(content := npz(x=np.zeros(1)))
    (server.folder / "a.npz").symlink_to(shared)
    assert len(tg.datasets.load("a.npz", f"{server.url}/good")["x"]) == 1
    assert not server.requests
    digest = hashlib.sha256(GOOD).hexdigest()
    assert len(tg.datasets.load("a.npz", f"{server.url}/good", digest)["x"]) == 1000
    assert shared.read_bytes() == content


def test_a_stored_file_with_another_digest_is_fetched_again(server):
    server.folder.mkdir(parents=True)
    (server.folder / "a.npz").write_bytes(npz(x=np.zeros(1)))
    digest = hashlib.sha256(GOOD).hexdigest()
    assert len(tg.datasets.load("a.npz", f"{server.url}/good", digest)["x"]) == 1000


@pytest.mark.parametrize(
    ("page", "digest", "message"),
    [
        ("absent", None, "404"),
        ("cut", None, "broke off"),
        ("gzip_cut", None, "ended before"),
        ("gzip_bad", None, "Cannot fetch"),
        ("page", None, "web page"),
        ("pickle", None, "runs code"),
        ("good", "00", "SHA-256"),
    ],
)
def test_a_bad_download_is_not_kept(server, page, digest, message):
    with pytest.raises(tg.Error, match=message):
        tg.datasets.load("a.npz", f"{server.url}/{page}", digest)
    assert not list(server.folder.iterdir())


@pytest.mark.parametrize("name", ["../a.npz", "/a.npz", "..", "a\\b", "a\0", ""])
def test_a_name_cannot_leave_the_folder(server, name):
    with pytest.raises(tg.Error, match="plain file name"):
        tg.datasets.load(name, f"{server.url}/good")
    assert not server.requests
