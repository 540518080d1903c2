"""From a model with variables to one with constants."""

from tensorgraph.transforms.freeze.freezer import freeze

__all__ = ["freeze"]
