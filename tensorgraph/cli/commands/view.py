"""Explore a graph in the browser: open its layers, search it, and trace what feeds what.

The explorer is one HTML file that needs no server. This writes it to a temporary folder and opens
it. To choose the file, use `draw IN OUT.html`.
"""

from __future__ import annotations

import argparse
import tempfile
import webbrowser
from pathlib import Path

from tensorgraph.cli.arguments import FILE_HELP
from tensorgraph.cli.commands import draw
from tensorgraph.cli.terminal import note, say

EXAMPLE = """
tensorgraph view saved_model_folder
tensorgraph view model.pb --heat flops --input images=1,224,224,3
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="FILE", help=FILE_HELP)
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    draw.add_view_arguments(parser)


def run(args: argparse.Namespace) -> None:
    # The browser reads the page after this command has ended, so it is not deleted.
    page = Path(tempfile.mkdtemp(prefix="tensorgraph-")) / "explorer.html"
    try:
        draw.run(argparse.Namespace(**vars(args), output=str(page), to="html"))
    finally:
        if not page.exists():
            page.parent.rmdir()
    say(page.as_uri())
    if not args.no_browser and not webbrowser.open(page.as_uri()):
        note("note: No browser could be started. The file opens in one on any machine.")
