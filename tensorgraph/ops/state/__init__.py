"""The ops of variables and optimizers."""

from tensorgraph.ops.state import updates, variables  # noqa: F401
