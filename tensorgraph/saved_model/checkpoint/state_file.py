"""The file named `checkpoint`, which lists the checkpoints in its folder."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from tensorgraph.errors import FileError, FormatError
from tensorgraph.files import PathLike, check_not_interrupted, explained, inside, write_file
from tensorgraph.proto.checkpoint_pb2 import CheckpointState

STATE_FILE = "checkpoint"


def latest_checkpoint(checkpoint_dir: PathLike, latest_filename: str | None = None) -> str | None:
    """The prefix of the checkpoint that was saved last in a folder, or None if there is none.

    A path that leads elsewhere, as after the folder was moved, counts by its last part.
    """
    path = Path(checkpoint_dir, latest_filename or STATE_FILE)
    if not path.is_file():
        return None
    text_format = import_module("google.protobuf.text_format")
    with explained("read", path):
        try:
            text = path.read_text("utf-8-sig")
            named = text_format.Merge(text, CheckpointState()).model_checkpoint_path
        except (text_format.ParseError, UnicodeDecodeError) as error:
            raise FormatError(f"{path} is not a list of checkpoints: {error}") from None
    last_part = re.split(r"[/\\]", named)[-1]
    check_not_interrupted(os.path.join(checkpoint_dir, f"{last_part}.index"))
    with suppress(FileError, OSError):
        if inside(checkpoint_dir, f"{named}.index").is_file():
            return os.path.join(checkpoint_dir, named)
    prefix = os.path.join(checkpoint_dir, last_part)
    return prefix if os.path.isfile(f"{prefix}.index") else None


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
