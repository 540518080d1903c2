"""Functions, branches and loops, whose bodies go to the graph's function library."""

from tensorgraph.control_flow.conditionals import case as case, cond as cond
from tensorgraph.control_flow.functions import function as function
from tensorgraph.control_flow.loops import while_loop as while_loop
from tensorgraph.control_flow.map_scan import map_fn as map_fn, scan as scan
from tensorgraph.control_flow.tensor_array import TensorArray as TensorArray
from tensorgraph.exports import export_all

export_all(globals())
