"""V2 checkpoints: an index, and shards that hold the bytes of the tensors."""

from tensorgraph.saved_model.checkpoint.reader import Checkpoint, read_checkpoint
from tensorgraph.saved_model.checkpoint.writer import write_checkpoint

__all__ = ["Checkpoint", "read_checkpoint", "write_checkpoint"]
