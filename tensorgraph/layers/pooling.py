"""Pooling layers."""

from __future__ import annotations

from typing import ClassVar

from tensorgraph import nn
from tensorgraph.graph import Tensor
from tensorgraph.layers.settings import (
    Configured,
    Sizes,
    as_function,
    layout,
    per_axis,
    with_settings,
)
from tensorgraph.ops import arrays

_POOLS = {"max": (nn.max_pool, nn.max_pool3d), "average": (nn.avg_pool, nn.avg_pool3d)}


@with_settings
class _Pooling(Configured):
    pool_size: Sizes
    strides: Sizes | None
    padding: str = "valid"
    data_format: str = "channels_last"
    name: str | None = None

    _rank: ClassVar[int]
    _kind: ClassVar[str]

    def call(self, inputs: Tensor) -> Tensor:
        rank = self._rank
        inputs.shape.assert_has_rank(rank + 2)
        size = per_axis(self.pool_size, rank, "pool_size")
        strides = size if self.strides is None else per_axis(self.strides, rank, "strides")
        order, pool = layout(self.data_format, max(rank, 2)), _POOLS[self._kind][rank == 3]
        if rank > 1:
            return pool(inputs, size, strides, self.padding.upper(), order)
        images = arrays.expand_dims(inputs, axis := order.index("W"))
        pooled = pool(images, [*size, 1], [*strides, 1], self.padding.upper(), order)
        return arrays.squeeze(pooled, [axis])


class MaxPooling1D(_Pooling):
    """The largest value in each window of sequences."""

    _kind, _rank = "max", 1


class MaxPooling2D(_Pooling):
    """The largest value in each window of images."""

    _kind, _rank = "max", 2


class MaxPooling3D(_Pooling):
    """The largest value in each window of volumes."""

    _kind, _rank = "max", 3


class AveragePooling1D(_Pooling):
    """The mean in each window of sequences."""

    _kind, _rank = "average", 1


class AveragePooling2D(_Pooling):
    """The mean in each window of images."""

    _kind, _rank = "average", 2


class AveragePooling3D(_Pooling):
    """The mean in each window of volumes."""

    _kind, _rank = "average", 3


max_pooling1d = as_function(MaxPooling1D)
max_pooling2d = as_function(MaxPooling2D)
max_pooling3d = as_function(MaxPooling3D)
average_pooling1d = as_function(AveragePooling1D)
average_pooling2d = as_function(AveragePooling2D)
average_pooling3d = as_function(AveragePooling3D)
