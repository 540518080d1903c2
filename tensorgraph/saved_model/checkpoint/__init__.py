"""Checkpoints. V2 has an index and shards of bytes; V1, which is only read, has tables of both."""

from tensorgraph.saved_model.checkpoint.reader import Checkpoint, read_checkpoint
from tensorgraph.saved_model.checkpoint.writer import write_checkpoint

__all__ = ["Checkpoint", "read_checkpoint", "write_checkpoint"]
