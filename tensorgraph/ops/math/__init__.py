"""Elementwise math, reductions, segments, linear algebra and signals."""

from tensorgraph.exports import export_all
from tensorgraph.ops.basics import cast as cast
from tensorgraph.ops.math import bins, signal  # noqa: F401
from tensorgraph.ops.math.binary import (
    add as add,
    add_n as add_n,
    atan2 as atan2,
    div_no_nan as div_no_nan,
    divide as divide,
    floordiv as floordiv,
    floormod as floormod,
    maximum as maximum,
    minimum as minimum,
    mod as mod,
    multiply as multiply,
    pow as pow,
    squared_difference as squared_difference,
    subtract as subtract,
    truediv as truediv,
)
from tensorgraph.ops.math.casts import (
    complex as complex,
    conj as conj,
    imag as imag,
    real as real,
    saturate_cast as saturate_cast,
)
from tensorgraph.ops.math.contractions import einsum as einsum, tensordot as tensordot
from tensorgraph.ops.math.cumulative import cumprod as cumprod, cumsum as cumsum
from tensorgraph.ops.math.linalg import (
    cholesky as cholesky,
    matrix_determinant as matrix_determinant,
    matrix_inverse as matrix_inverse,
    matrix_solve as matrix_solve,
    matrix_triangular_solve as matrix_triangular_solve,
)
from tensorgraph.ops.math.logic import (
    equal as equal,
    greater as greater,
    greater_equal as greater_equal,
    less as less,
    less_equal as less_equal,
    logical_and as logical_and,
    logical_not as logical_not,
    logical_or as logical_or,
    logical_xor as logical_xor,
    not_equal as not_equal,
)
from tensorgraph.ops.math.norms import (
    clip_by_global_norm as clip_by_global_norm,
    clip_by_norm as clip_by_norm,
    clip_by_value as clip_by_value,
    global_norm as global_norm,
    norm as norm,
)
from tensorgraph.ops.math.products import matmul as matmul
from tensorgraph.ops.math.reductions import (
    argmax as argmax,
    argmin as argmin,
    reduce_all as reduce_all,
    reduce_any as reduce_any,
    reduce_logsumexp as reduce_logsumexp,
    reduce_max as reduce_max,
    reduce_mean as reduce_mean,
    reduce_min as reduce_min,
    reduce_prod as reduce_prod,
    reduce_sum as reduce_sum,
)
from tensorgraph.ops.math.segments import (
    segment_max as segment_max,
    segment_mean as segment_mean,
    segment_min as segment_min,
    segment_prod as segment_prod,
    segment_sum as segment_sum,
    unsorted_segment_max as unsorted_segment_max,
    unsorted_segment_mean as unsorted_segment_mean,
    unsorted_segment_min as unsorted_segment_min,
    unsorted_segment_prod as unsorted_segment_prod,
    unsorted_segment_sum as unsorted_segment_sum,
)
from tensorgraph.ops.math.special import (
    digamma as digamma,
    erf as erf,
    erfc as erfc,
    lgamma as lgamma,
)
from tensorgraph.ops.math.unary import (
    abs as abs,
    acos as acos,
    acosh as acosh,
    asin as asin,
    asinh as asinh,
    atan as atan,
    atanh as atanh,
    ceil as ceil,
    cos as cos,
    cosh as cosh,
    exp as exp,
    expm1 as expm1,
    floor as floor,
    is_finite as is_finite,
    is_inf as is_inf,
    is_nan as is_nan,
    log as log,
    log1p as log1p,
    negative as negative,
    reciprocal as reciprocal,
    round as round,
    rsqrt as rsqrt,
    sigmoid as sigmoid,
    sign as sign,
    sin as sin,
    sinh as sinh,
    sqrt as sqrt,
    square as square,
    tan as tan,
    tanh as tanh,
)

export_all(globals())
