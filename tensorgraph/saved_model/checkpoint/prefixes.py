"""Finding a checkpoint's prefix from any path that names the checkpoint."""

from __future__ import annotations

import os
import re
from pathlib import Path

from tensorgraph.errors import FileError, FormatError, listed
from tensorgraph.files import PathLike, check_not_interrupted, explained
from tensorgraph.formats.source import path_text
from tensorgraph.formats.wrong_files import TABLE_END
from tensorgraph.saved_model.checkpoint.state_file import latest_checkpoint

SAVED_MODEL_PREFIX = "variables/variables"

_FILE_SUFFIX = re.compile(r"\.(?:index|meta|data-\d{5}-of-\d{5})$")
_V1_SHARD = re.compile(r"-\d{5}-of-\d{5}")


def shard_path(prefix: str, shard: int, shards: int) -> str:
    return f"{prefix}.data-{shard:05d}-of-{shards:05d}"


def find_prefix(path: PathLike) -> str:
    """The prefix, given that, one of the checkpoint's files, or a folder that has a checkpoint."""
    text = path_text(path)
    stem = _FILE_SUFFIX.sub("", text)
    check_not_interrupted(os.path.join(text, "saved_model.pb"))
    with explained("read", text):
        for prefix in (text, stem, os.path.join(text, SAVED_MODEL_PREFIX)):
            check_not_interrupted(f"{prefix}.index")
            if os.path.isfile(f"{prefix}.index"):
                return prefix
        is_folder = os.path.isdir(text)
        folder = Path(text) if is_folder else Path(text).parent
        choices = sorted(str(index.with_suffix("")) for index in folder.glob("*.index"))
        if is_folder and (found := latest_checkpoint(text) or (len(choices) == 1 and choices[0])):
            return found
        refuse_v1(stem)
    offer = f" The checkpoints there are {listed(choices)}." if choices else ""
    if is_folder:
        offer = offer or " It has none."
        raise FileError(f"Cannot tell which checkpoint in {text} is meant.{offer}")
    raise FileError(f"There is no checkpoint {text}: {stem}.index is missing.{offer}")


def refuse_v1(prefix: str) -> None:
    """Raise an error for a V1 checkpoint, as TensorFlow wrote before 0.12."""
    path = Path(prefix)
    siblings = os.listdir(path.parent) if path.parent.is_dir() else []
    shards = [
        n for n in siblings if _V1_SHARD.fullmatch(n.removeprefix(path.name)) or n == path.name
    ]
    for file in (path.parent / name for name in sorted(shards)):
        if file.is_file() and file.stat().st_size > len(TABLE_END):
            with file.open("rb") as opened:
                opened.seek(-len(TABLE_END), os.SEEK_END)
                if opened.read() == TABLE_END:
                    raise FormatError(
                        f"{file} is a V1 checkpoint, as TensorFlow wrote before 0.12; only V2 is "
                        "read, which has an .index file. To convert it, read the values with "
                        "`tf.train.load_checkpoint`, and give them to `tg.write_checkpoint`."
                    )
