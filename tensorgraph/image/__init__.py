"""Decoding, resizing, cropping and recolouring images."""

from tensorgraph.exports import export_all
from tensorgraph.ops.image.boxes import non_max_suppression as non_max_suppression
from tensorgraph.ops.image.codecs import (
    decode_jpeg as decode_jpeg,
    decode_png as decode_png,
    encode_jpeg as encode_jpeg,
    encode_png as encode_png,
)
from tensorgraph.ops.image.colors import hsv_to_rgb as hsv_to_rgb, rgb_to_hsv as rgb_to_hsv
from tensorgraph.ops.image.resampling import (
    crop_and_resize as crop_and_resize,
    resize_area as resize_area,
    resize_bicubic as resize_bicubic,
    resize_bilinear as resize_bilinear,
    resize_nearest_neighbor as resize_nearest_neighbor,
)

export_all(globals())
