"""Running graphs on libtensorflow through ctypes. The library is loaded on first use."""

from tensorgraph.graph.hooks import hooks
from tensorgraph.runtime.op_lists import read_runtime
from tensorgraph.runtime.session import run_in_default

hooks.read_runtime = read_runtime
hooks.run = run_in_default
