"""Shaping, joining, slicing, gathering and scattering."""

from tensorgraph.exports import export_all
from tensorgraph.ops.arrays.blocks import (
    batch_to_space_nd as batch_to_space_nd,
    depth_to_space as depth_to_space,
    space_to_batch_nd as space_to_batch_nd,
    space_to_depth as space_to_depth,
)
from tensorgraph.ops.arrays.diagonals import (
    diag as diag,
    diag_part as diag_part,
    eye as eye,
    matrix_band_part as matrix_band_part,
    matrix_diag as matrix_diag,
    matrix_diag_part as matrix_diag_part,
    matrix_set_diag as matrix_set_diag,
    matrix_transpose as matrix_transpose,
)
from tensorgraph.ops.arrays.fills import (
    broadcast_to as broadcast_to,
    fill as fill,
    ones as ones,
    ones_like as ones_like,
    tile as tile,
    zeros as zeros,
    zeros_like as zeros_like,
)
from tensorgraph.ops.arrays.gathers import (
    boolean_mask as boolean_mask,
    gather as gather,
    gather_nd as gather_nd,
)
from tensorgraph.ops.arrays.joins import (
    concat as concat,
    dynamic_partition as dynamic_partition,
    dynamic_stitch as dynamic_stitch,
    split as split,
    stack as stack,
    unstack as unstack,
)
from tensorgraph.ops.arrays.padding import pad as pad
from tensorgraph.ops.arrays.ranges import (
    one_hot as one_hot,
    range as range,
    sequence_mask as sequence_mask,
)
from tensorgraph.ops.arrays.reshapes import (
    bitcast as bitcast,
    expand_dims as expand_dims,
    invert_permutation as invert_permutation,
    reshape as reshape,
    reverse as reverse,
    reverse_sequence as reverse_sequence,
    roll as roll,
    squeeze as squeeze,
    transpose as transpose,
)
from tensorgraph.ops.arrays.scatters import (
    scatter_nd as scatter_nd,
    tensor_scatter_nd_add as tensor_scatter_nd_add,
    tensor_scatter_nd_sub as tensor_scatter_nd_sub,
    tensor_scatter_nd_update as tensor_scatter_nd_update,
)
from tensorgraph.ops.arrays.searches import (
    setdiff1d as setdiff1d,
    unique as unique,
    unique_with_counts as unique_with_counts,
    where as where,
    where_v2 as where_v2,
)
from tensorgraph.ops.arrays.sizes import (
    broadcast_dynamic_shape as broadcast_dynamic_shape,
    ensure_shape as ensure_shape,
    rank as rank,
    shape as shape,
    shape_n as shape_n,
    size as size,
)
from tensorgraph.ops.arrays.slices import slice as slice, strided_slice as strided_slice

export_all(globals())
