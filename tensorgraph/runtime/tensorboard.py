"""Starting the real TensorBoard, and always stopping it."""

from __future__ import annotations

import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from tensorgraph.errors import Error, FileError
from tensorgraph.files import PathLike
from tensorgraph.graph import Graph
from tensorgraph.runtime.events import EventWriter

if TYPE_CHECKING:
    from subprocess import Popen

_START_SECONDS = 120
_READY = re.compile(r"TensorBoard \S+ at (http://127\.0\.0\.1:\d+/)")
# It ends when its standard input does, so also if this process is killed. Without TensorFlow,
# which it needs for none of this, it starts seconds sooner. The pipe is moved off descriptor 0,
# because on Windows a pending read there blocks the loading of libraries such as numpy's.
_SERVE = """
import os, sys, threading
pipe = os.dup(0)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
threading.Thread(target=lambda: (os.read(pipe, 1), os._exit(0)), daemon=True).start()
sys.modules["tensorflow"] = None
from tensorboard.main import run_main
run_main()
"""


@contextmanager
def tensorboard(
    source: Graph | PathLike, *, port: int = 0, open_browser: bool = True
) -> Iterator[str]:
    """A `with` block in which TensorBoard shows a graph, or a folder of event files. Gives its URL.

    It listens only on this machine's loopback address, by default on a free port.
    """
    # These are slow to import.
    import shutil
    import subprocess
    import tempfile
    import webbrowser

    if find_spec("tensorboard"):
        program = [sys.executable, "-P", "-c", _SERVE]
    elif found := shutil.which("tensorboard"):
        program = [found]
    else:
        raise Error("TensorBoard is not installed. Get it with `pip install tensorboard`.")
    if not isinstance(port, int) or not 0 <= port < 2**16:
        raise Error(f"A port is a number up to 65535, or 0 for any free one, not {port!r}.")
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="tensorgraph-")))
        if isinstance(source, str | os.PathLike):
            logdir = Path(source).absolute()
            if not logdir.is_dir():
                raise FileError(f"{source} is not a folder. To show a file, `tg.load` it first.")
        else:
            logdir = folder / "events"
            EventWriter(logdir, source).close()
        options = [f"--logdir={logdir}", "--host=127.0.0.1", f"--port={port}", "--load_fast=false"]
        log = folder / "log.txt"
        with log.open("wb") as output:
            server = subprocess.Popen(
                [*program, *options], stdin=subprocess.PIPE, stdout=output, stderr=output
            )
        cleanup.enter_context(server)
        cleanup.callback(server.kill)
        url = _wait_for_url(server, log)
        if open_browser:
            webbrowser.open(url)
        yield url


def _wait_for_url(server: Popen[bytes], log: Path) -> str:
    deadline = time.monotonic() + _START_SECONDS
    while True:
        has_ended = server.poll() is not None
        text = log.read_text(errors="replace")
        if ready := _READY.search(text):
            return ready[1]
        if has_ended or time.monotonic() > deadline:
            last_line = text.strip().rpartition("\n")[2]
            raise Error(f"TensorBoard did not start. {last_line}")
        time.sleep(0.05)
