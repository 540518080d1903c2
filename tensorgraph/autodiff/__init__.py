"""Reverse-mode differentiation, as nodes of the graph."""

from tensorgraph.autodiff import conditionals, loops  # noqa: F401
from tensorgraph.autodiff.api import gradients as gradients
from tensorgraph.exports import export_all

export_all(globals())
