"""Image ops. `tensorgraph.image` offers their functions."""

from tensorgraph.ops.image import boxes, codecs, colors, resampling  # noqa: F401
