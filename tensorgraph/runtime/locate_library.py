"""Where libtensorflow is. Nothing is loaded or imported to find out."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from typing import NamedTuple

from tensorgraph.errors import LibraryError

VARIABLE = "TENSORGRAPH_LIBTENSORFLOW"

_IN_WHEEL = (
    "libtensorflow_cc.so.2",
    "libtensorflow_cc.2.dylib",
    os.path.join("python", "_pywrap_tensorflow_common.dll"),
    # Up to 2.19. Later wheels have a stub of this name, so it comes last.
    os.path.join("python", "_pywrap_tensorflow_internal.pyd"),
)
_STANDALONE = ("libtensorflow.so.2", "libtensorflow.so", "libtensorflow.dylib", "tensorflow.dll")
_IN_PREFIX = ("", "lib", os.path.join("Library", "bin"))
_SEARCH_PATHS = ("PATH",) if os.name == "nt" else ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
_SYSTEM_PREFIXES = ("/usr/local", "/opt/homebrew", "/usr")


class Location(NamedTuple):
    path: str
    origin: str


def _files(folder: str, names: tuple[str, ...]) -> Iterator[str]:
    return filter(os.path.isfile, (os.path.join(folder, name) for name in names))


def _under(prefix: str) -> Iterator[str]:
    for folder in _IN_PREFIX:
        yield from _files(os.path.join(prefix, folder), _STANDALONE)


def library_at(path: str) -> str:
    """The library that `path` names: the file, or a folder or an install prefix that has it."""
    found = path if os.path.isfile(path) else next(_files(path, _IN_WHEEL), None)
    found = found or next(_under(path), None)
    if found is None:
        raise LibraryError(f"There is no libtensorflow at {path}.")
    return os.path.abspath(found)


def _installed() -> Iterator[Location]:
    wheel = PathFinder.find_spec("tensorflow")
    for folder in (wheel and wheel.submodule_search_locations) or ():
        yield from (Location(path, "TensorFlow's wheel") for path in _files(folder, _IN_WHEEL))
    for prefix in filter(None, (os.environ.get("CONDA_PREFIX"), sys.prefix)):
        yield from (Location(path, "the environment's prefix") for path in _under(prefix))
    listed = [p for name in _SEARCH_PATHS for p in os.environ.get(name, "").split(os.pathsep)]
    for prefix in filter(os.path.isabs, (*listed, *_SYSTEM_PREFIXES)):
        yield from (Location(path, "the system's paths") for path in _under(prefix))
    from ctypes.util import find_library  # Slow to import, and seldom reached.

    if name := find_library("tensorflow"):
        yield Location(name, "the system's paths")


def locate() -> Location:
    """The library that this process is to use."""
    if chosen := os.environ.get(VARIABLE):
        try:
            return Location(library_at(chosen), VARIABLE)
        except LibraryError as error:
            raise LibraryError(f"{error} Correct {VARIABLE}, or unset it.") from None
    for location in _installed():
        return location
    raise LibraryError(
        "Running needs libtensorflow, which was not found. Get it with `pip install "
        "tensorflow-cpu` (on Arm and macOS: `tensorflow`), as the `run` extra does. Where there "
        "is no such wheel, as on Intel Macs and the newest Python, install the C library alone and "
        f"set {VARIABLE} to its path."
    )
