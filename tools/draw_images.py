"""Make the drawings in docs/images: `python -m tools.draw_images`. It needs Keras."""

from __future__ import annotations

import tempfile
from pathlib import Path

import keras
import numpy as np
from keras import layers

import tensorgraph as tg

FOLDER = Path(__file__).parent.parent / "docs" / "images"


def _weights(name: str, *shape: int) -> tg.Tensor:
    return tg.constant(np.zeros(shape, np.float32), name=name)


def two_towers() -> tg.Graph:
    """A model that scores how well pictures and captions match."""
    with tg.Graph().as_default() as graph:
        images = tg.placeholder(tg.float32, ["batch", 28, 28, 3], name="images")
        words = tg.placeholder(tg.int32, ["batch", "length"], name="words")
        with tg.name_scope("vision"):
            features = tg.nn.conv2d(images, _weights("filters", 3, 3, 3, 64), [1, 2, 2, 1], "SAME")
            seen = tg.reduce_mean(tg.nn.relu(features), [1, 2], name="pool")
        with tg.name_scope("text"):
            vectors = tg.gather(_weights("embeddings", 5000, 64), words, name="lookup")
            read = tg.reduce_max(tg.tanh(vectors), 1, name="pool")
        tg.matmul(seen, read, transpose_b=True, name="scores")
    return graph


def transformer() -> keras.Model:
    """An encoder that classifies sentences."""
    tokens = keras.Input((128,), dtype="int32")
    x = layers.Embedding(8000, 256)(tokens)
    for _ in range(6):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(8, 32)(x, x))
        hidden = layers.Dense(1024, "gelu")(x)
        x = layers.LayerNormalization()(x + layers.Dense(256)(hidden))
    return keras.Model(tokens, layers.Dense(2, "softmax")(layers.GlobalAveragePooling1D()(x)))


def u_net() -> keras.Model:
    """A network that labels each pixel."""
    x = images = keras.Input((128, 128, 3))
    skips = []
    for width in 32, 64:
        skips.append(layers.Conv2D(width, 3, padding="same", activation="relu")(x))
        x = layers.MaxPooling2D()(skips[-1])
    for width in 64, 32:
        x = layers.Conv2DTranspose(width, 3, 2, padding="same", activation="relu")(x)
        x = layers.Concatenate()([x, skips.pop()])
    return keras.Model(images, layers.Conv2D(4, 1, activation="softmax")(x))


def _draw(model: keras.Model, name: str, heat: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        model.export(folder, verbose=False)
        tg.draw(tg.load_model(folder), FOLDER / f"{name}.svg", heat=heat)


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    tg.draw(two_towers(), FOLDER / "two_towers.svg")
    _draw(keras.applications.ResNet50(weights=None), "resnet50")
    _draw(transformer(), "transformer")
    _draw(u_net(), "u_net", heat="flops")


if __name__ == "__main__":
    main()
