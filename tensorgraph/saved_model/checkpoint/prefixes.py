"""Finding a checkpoint's prefix from any path that names the checkpoint."""

from __future__ import annotations

import os
import re
from pathlib import Path

from tensorgraph.errors import FileError, listed
from tensorgraph.files import PathLike, check_not_interrupted, explained
from tensorgraph.formats.source import path_text
from tensorgraph.saved_model.checkpoint.state_file import latest_checkpoint
from tensorgraph.saved_model.checkpoint.v1_files import is_v1, v1_files, without_shard

SAVED_MODEL_PREFIX = "variables/variables"

_FILE_SUFFIX = re.compile(r"\.(?:index|meta|data-\d{5}-of-\d{5})$")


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
        for prefix in (without_shard(stem), os.path.join(text, SAVED_MODEL_PREFIX)):
            if v1_files(prefix):
                return prefix
        is_folder = os.path.isdir(text)
        if is_folder and (latest := latest_checkpoint(text)):
            return latest
        choices = prefixes_in(Path(text) if is_folder else Path(text).parent)
        if is_folder and len(choices) == 1:
            return choices[0]
    offer = f" The checkpoints there are {listed(choices)}." if choices else ""
    if is_folder:
        offer = offer or " It has none."
        raise FileError(f"Cannot tell which checkpoint in {text} is meant.{offer}")
    raise FileError(f"There is no checkpoint {text}: {stem}.index is missing.{offer}")


def prefixes_in(folder: Path) -> list[str]:
    """Those of all the checkpoints in a folder."""
    v1 = filter(is_v1, {without_shard(str(file)) for file in folder.glob("*")})
    return sorted({*v1, *(str(index.with_suffix("")) for index in folder.glob("*.index"))})
