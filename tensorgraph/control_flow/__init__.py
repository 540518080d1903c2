"""Functions, branches and loops, whose bodies go to the graph's function library."""

from tensorgraph.control_flow.conditionals import case, cond
from tensorgraph.control_flow.functions import function
from tensorgraph.control_flow.loops import while_loop
from tensorgraph.control_flow.map_scan import map_fn, scan
from tensorgraph.control_flow.tensor_array import TensorArray

__all__ = ["TensorArray", "case", "cond", "function", "map_fn", "scan", "while_loop"]
