"""The file named `checkpoint`, which lists the checkpoints in its folder."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from tensorgraph.errors import FileError, FormatError, Notice
from tensorgraph.files import PathLike, check_not_interrupted, explained, inside, write_file
from tensorgraph.proto.checkpoint_pb2 import CheckpointState
from tensorgraph.saved_model.checkpoint.v1_files import is_v1, without_shard

STATE_FILE = "checkpoint"


def latest_checkpoint(checkpoint_dir: PathLike, latest_filename: str | None = None) -> str | None:
    """The prefix of the checkpoint that was saved last in a folder, or None if there is none.

    A path that leads elsewhere, as after the folder was moved, counts by its last part. If
    there is a checkpoint at that other place, which TensorFlow would read, a notice says so.
    """
    path = Path(checkpoint_dir, latest_filename or STATE_FILE)
    if not path.is_file():
        return None
    named = read_state(path).model_checkpoint_path
    stated = os.path.join(checkpoint_dir, named)
    beside = os.path.join(checkpoint_dir, re.split(r"[/\\]", named)[-1])
    check_not_interrupted(f"{beside}.index")
    found = beside if has_checkpoint(beside) else None
    if not has_checkpoint(stated):
        return found
    with suppress(FileError):
        inside(checkpoint_dir, f"{named}.index" if os.path.isfile(f"{stated}.index") else named)
        return stated
    taken = f"{found} is taken instead" if found else "it is passed over"
    warnings.warn(
        f"{path} names {stated!r}, which TensorFlow would read. As that is outside the folder, "
        f"{taken}. To read it, give its prefix.",
        Notice,
        stacklevel=2,
    )
    return found


def read_state(path: Path) -> CheckpointState:
    """The file's message, with the paths as it has them."""
    text_format = import_module("google.protobuf.text_format")
    state = CheckpointState()
    with explained("read", path):
        try:
            text_format.Merge(path.read_text("utf-8-sig"), state)
        except (text_format.ParseError, UnicodeDecodeError) as error:
            raise FormatError(f"{path} is not a list of checkpoints: {error}") from None
    return state


def has_checkpoint(prefix: str) -> bool:
    """Whether this is the prefix of a checkpoint, of either format."""
    return "\0" not in prefix and (
        os.path.isfile(f"{prefix}.index") or is_v1(without_shard(prefix))
    )


def write_state(prefixes: Sequence[str], latest_filename: str | None) -> None:
    """List the checkpoints beside the last one, by relative paths, so that the folder can move."""
    folder = os.path.dirname(os.path.abspath(prefixes[-1]))
    names = [os.path.relpath(prefix, folder) for prefix in prefixes]
    state = CheckpointState(model_checkpoint_path=names[-1], all_model_checkpoint_paths=names)
    text = import_module("google.protobuf.text_format").MessageToString(state)
    write_file(Path(folder, latest_filename or STATE_FILE), [text.encode()])


def remove_checkpoint(prefix: str) -> None:
    """Delete a checkpoint's index, shards and graph."""
    folder, name = os.path.split(os.path.abspath(prefix))
    own = re.compile(re.escape(name) + r"\.(?:index|meta|data-\d{5}-of-\d{5})")
    with explained("remove", prefix), suppress(FileNotFoundError):
        for file in filter(own.fullmatch, os.listdir(folder)):
            os.remove(os.path.join(folder, file))
