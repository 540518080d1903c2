"""Finding the files of a V1 checkpoint: one named as its prefix, or numbered shards."""

from __future__ import annotations

import glob
import os
import re

from tensorgraph.formats.wrong_files import TABLE_END

_DIGITS = "[0-9]" * 5
# One shard, or the pattern for all of them, which is how TensorFlow names such a checkpoint.
_SHARD_SUFFIX = re.compile(r"(?<!\.data)-(?:\d{5}|\?{5})-of-(?:\d{5}|\?{5})$")


def without_shard(path: str) -> str:
    """The prefix, given that, a shard, or a pattern such as `model-?????-of-00002`."""
    return _SHARD_SUFFIX.sub("", path)


def v1_shards(prefix: str) -> list[str]:
    """The shards that are present."""
    return sorted(
        filter(os.path.isfile, glob.glob(f"{glob.escape(prefix)}-{_DIGITS}-of-{_DIGITS}"))
    )


def v1_files(prefix: str) -> list[str]:
    """The files that are present, whatever they hold."""
    return [prefix] if os.path.isfile(prefix) else v1_shards(prefix)


def is_v1(prefix: str) -> bool:
    """Whether a file of this prefix ends as those of a V1 checkpoint do."""
    return not prefix.endswith(".index") and any(map(_is_table, v1_files(prefix)))


def _is_table(path: str) -> bool:
    if not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - len(TABLE_END), 0))
        return file.read() == TABLE_END
