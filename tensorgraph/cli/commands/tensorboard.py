"""Write an event log, and open TensorBoard on it.

TensorBoard listens only on this machine, and runs until Ctrl-C. It is installed on its own, with
`pip install tensorboard`.
"""

from __future__ import annotations

import argparse
import signal
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from tensorgraph.cli.arguments import FILE_HELP
from tensorgraph.cli.terminal import note, progress, say
from tensorgraph.errors import Error
from tensorgraph.formats.api import load
from tensorgraph.graph import Graph
from tensorgraph.runtime.events import EventWriter
from tensorgraph.runtime.tensorboard import tensorboard

EXAMPLE = """
tensorgraph tensorboard model.pb
tensorgraph tensorboard model.pb --logdir logs --write-only
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=FILE_HELP)
    parser.add_argument("--logdir", metavar="FOLDER", help="keep the event log in this folder")
    parser.add_argument("--port", type=int, default=0, help="(default: a free one)")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument(
        "--write-only", action="store_true", help="write the log to --logdir, and start nothing"
    )


def run(args: argparse.Namespace) -> None:
    if args.write_only and not args.logdir:
        raise Error("--write-only needs a folder to write to. Name one with --logdir.")
    with progress(f"Reading {args.file}"):
        graph = load(args.file)
    source: Graph | Path = graph
    if args.logdir:
        with EventWriter(args.logdir, graph) as writer:
            source = writer.path.parent
        if args.write_only:
            say(str(writer.path))
            return
    with ExitStack() as cleanup:
        # So that `kill` cleans up just as Ctrl-C does.
        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
        cleanup.callback(signal.signal, signal.SIGTERM, previous)
        with progress("Starting TensorBoard"):
            url = cleanup.enter_context(
                tensorboard(source, port=args.port, open_browser=not args.no_browser)
            )
        with suppress(KeyboardInterrupt):
            say(url)
            sys.stdout.flush()
            note("Press Ctrl-C to stop TensorBoard.")
            while True:
                time.sleep(3600)
