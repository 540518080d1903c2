"""V1 checkpoints: the table, its list of tensors, and their slices.

An input is a byte that says whether checksums count, and then the file.
"""

from __future__ import annotations

import atexit
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest import mock

import numpy as np

import tensorgraph as tg
from tensorgraph.formats.wrong_files import TABLE_END
from tensorgraph.proto.checkpoint_pb2 import SavedTensorSlices
from tensorgraph.saved_model.checkpoint import slices, table
from tools.fuzz.checkpoint import AnyChecksum

_FOLDER = Path(tempfile.mkdtemp())
_FILE = _FOLDER / "model.ckpt"
atexit.register(shutil.rmtree, _FOLDER)

WORDS = [TABLE_END]


def seeds() -> Iterator[bytes]:
    for dtype, field, values in (
        ("DT_FLOAT", "float_val", [1.5, 2.5]),
        ("DT_INT8", "int_val", [1, -2]),
        ("DT_COMPLEX64", "scomplex_val", [1, 2, 3, 4]),
        ("DT_STRING", "string_val", [b"", b"text"]),
    ):
        first, rows = SavedTensorSlices(), {}
        tensor = first.meta.tensor.add(name="a", type=dtype, shape={"dim": [{"size": 4}]})
        for start in (0, 2):
            tensor.slice.add().extent.add(start=start, length=2)
            row = SavedTensorSlices()
            getattr(row.data.data, field).extend(values)
            rows[slices.part_key(b"a", ((start, 2),))] = row.SerializeToString()
        file = table.write_table({b"": first.SerializeToString(), **rows})
        yield from (bytes([mode]) + file for mode in (0, 1))


def check(data: bytes) -> None:
    _FILE.write_bytes(data[1:])
    with ExitStack() as stack:
        if data[:1] != b"\0":
            stack.enter_context(
                mock.patch.object(table, "checksum_bytes", lambda *_: AnyChecksum())
            )
        checkpoint = tg.read_checkpoint(_FILE)
        for name in checkpoint:
            with suppress(tg.Error):
                assert np.shape(checkpoint[name]) == checkpoint.shape(name), (
                    "another shape is listed"
                )
