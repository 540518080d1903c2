"""Author a small network, print its shapes, write and read all four formats, and run it."""

import tempfile
from pathlib import Path

import numpy as np

import tensorgraph as tg

random = np.random.default_rng(0)

with tg.Graph().as_default() as graph:
    images = tg.placeholder(tg.float32, ["batch", "height", "width", 3], name="images")
    with tg.name_scope("conv"):
        filters = tg.constant(random.normal(size=(3, 3, 3, 8)), tg.float32, name="filters")
        features = tg.nn.relu(tg.nn.conv2d(images, filters, [1, 2, 2, 1], "SAME"))
    with tg.name_scope("pool"):
        rows = tg.reshape(features, [tg.shape(features)[0], -1, 8])
        pooled = tg.reduce_mean(rows, axis=1)
    with tg.name_scope("dense"):
        logits = pooled @ random.normal(size=(8, 4)) + np.zeros(4)
    probabilities = tg.nn.softmax(logits, name="probabilities")

print("Inferred shapes")
for tensor in (images, features, rows, pooled, probabilities):
    print(f"  {tensor.name:16} {tensor.shape}")

batch = random.uniform(size=(2, 28, 28, 3))
print("\nSaved, loaded and run" if tg.can_run() else "\nSaved and loaded")
with tempfile.TemporaryDirectory() as folder:
    for suffix in ("pb", "pbtxt", "yaml", "graphml"):
        path = Path(folder, f"network.{suffix}")
        tg.save(graph, path)
        loaded = tg.load(path)
        assert not tg.diff(graph, loaded)
        line = f"  {path.name:16} {path.stat().st_size:7,} bytes"
        if tg.can_run():
            with tg.Session(loaded) as session:
                result = session.run("probabilities:0", {"images:0": batch})
            line += f"   {result[0].round(4)}"
        print(line)

try:
    print(f"\nRun on libtensorflow {tg.library_info().version}")
except tg.errors.LibraryError as error:
    print(f"\nNot run. {error}")
