"""Rules that express an op by older or plainer ones, with the same meaning.

In each, `y` is the first output of the op that a target refuses.
"""

from tensorgraph.transforms.targets.lowerings import (
    arithmetic as arithmetic,
    arrays as arrays,
    control_flow as control_flow,
    einsum as einsum,
    resizes as resizes,
    windows as windows,
)
from tensorgraph.transforms.targets.lowerings.registry import LOWERINGS as LOWERINGS
