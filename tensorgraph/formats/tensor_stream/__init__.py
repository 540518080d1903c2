"""The graphs and checkpoints of the Ruby library tensor_stream, read as TensorFlow graphs."""

from tensorgraph.formats.tensor_stream.models import read, read_model

__all__ = ["read", "read_model"]
