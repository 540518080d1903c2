"""Reverse-mode differentiation, as nodes of the graph."""

from tensorgraph.autodiff import (
    conditionals,  # noqa: F401
    loops,  # noqa: F401
)
from tensorgraph.autodiff.api import gradients

__all__ = ["gradients"]
