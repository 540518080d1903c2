"""Clearer messages for the statuses that users meet most, with how to fix each."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from tensorgraph.errors import (
    Error,
    FailedPreconditionError,
    NotFoundError,
    OpError,
    listed,
    suggest,
)
from tensorgraph.model.model import INIT_ALL_TABLES
from tensorgraph.runtime.feeds import MissingFeedError
from tensorgraph.runtime.plan import Plan
from tensorgraph.saved_model.checkpoint import read_checkpoint
from tensorgraph.values.arrays import Array

# The library's messages for a resource variable, and for a reference variable.
_UNINITIALIZED = r"(?:Could not find variable|Attempting to use uninitialized value) (\S*[^\s.])"
_NOT_STORED = r"Key (.+) not found in checkpoint"
_MOST_KEYS = 30


def reworded(error: OpError, plan: Plan, fed: Sequence[Array]) -> OpError | None:
    """The error to raise in place of the library's, if there is a better one."""
    text = str(error)
    # Not checked beforehand: the library does without one of which only the shape is used.
    if "You must feed a value" in text and (unfed := plan.unfed()):
        return MissingFeedError.of(unfed, {})
    if isinstance(error, FailedPreconditionError) and (unset := re.search(_UNINITIALIZED, text)):
        return FailedPreconditionError(
            f"The variable {unset[1]!r} is uninitialized. Run its initializer first, such as "
            "`tg.global_variables_initializer()`, or `--init NAME` on the command line. "
            "For a model's saved values, open it with `tg.load_model`."
        )
    if isinstance(error, FailedPreconditionError) and "Table not initialized" in text:
        return FailedPreconditionError(
            "Table not initialized. Run the op that loads it first, such as "
            f"{INIT_ALL_TABLES!r}, or `--init NAME` on the command line."
        )
    if isinstance(error, NotFoundError) and (absent := re.search(_NOT_STORED, text)):
        return _with_stored_keys(absent[1], fed)
    return None


def _with_stored_keys(key: str, fed: Sequence[Array]) -> OpError | None:
    """The status does not name the checkpoint, but a saver is fed its prefix."""
    texts = [array.item() for array in fed if array.dtype == object and array.size == 1]
    prefixes = [text for text in texts if os.path.isfile(text + b".index")]
    if len(prefixes) == 1:
        with suppress(Error):
            keys = read_checkpoint(os.fsdecode(prefixes[0]))
            return NotFoundError(
                f"The checkpoint has no variable {key!r}.{suggest(key, keys)} "
                f"It has {listed(keys, _MOST_KEYS)}. To restore some variables only, or from "
                "other names, give `tg.train.Saver` a list or a dict of them."
            )
    return None
