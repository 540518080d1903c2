"""From a model with variables to one with constants."""

from tensorgraph.transforms.freezing.models import freeze

__all__ = ["freeze"]
