"""Running graphs on libtensorflow through ctypes. The library is loaded on first use."""

from tensorgraph.graph.hooks import hooks
from tensorgraph.runtime.op_lists import read_op_list
from tensorgraph.runtime.session import run_in_default

hooks.read_op_list = read_op_list
hooks.run = run_in_default
