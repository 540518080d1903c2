"""The colours and shapes that every kind of output shares."""

from __future__ import annotations

from tensorgraph.analysis.roles import Role
from tensorgraph.layout.scene import Look

DATA_COLOR = "#52606D"
INTERNAL_COLOR = "#A995CC"
CONTROL_COLOR = "#9AA5B1"

# In the order of the legend, with each role's name there.
ROLES = {
    Role.PLACEHOLDER: ("placeholder", Look("ellipse", "#D5F0D9", "#3F9B55")),
    Role.VARIABLE: ("variable", Look("parallelogram", "#FDE5C8", "#D9892B")),
    Role.CONSTANT: ("constant", Look("rectangle", "#ECEFF2", "#9AA5B1")),
    Role.COMPUTATION: ("computation", Look("roundrectangle", "#D9E9FB", "#4A86C8")),
    Role.CONTROL_FLOW: ("control flow", Look("hexagon", "#FCF3C5", "#BFA024")),
    Role.INTERNAL: ("gradient, internal", Look("roundrectangle", "#EDE6F7", "#A48BCF")),
    Role.OUTPUT: ("output", Look("octagon", "#FAD9D7", "#CF5149")),
    Role.MISSING: ("missing", Look("rectangle", "#FFFFFF", "#E12D39", 2)),
    Role.MIXED: ("collapsed scope", Look("roundrectangle", "#BFD8F4", "#2F639E", 2)),
}
LOOKS = {role: look for role, (_, look) in ROLES.items()}
SCOPE_LOOKS = (
    Look("roundrectangle", "#F5F7FA", "#CBD2D9"),
    Look("roundrectangle", "#FFFFFF", "#CBD2D9"),
)
FUNCTION_LOOK = Look("roundrectangle", "#F2FAF9", "#7CC4BC")
LEGEND_LOOK = Look("roundrectangle", "#FFFFFF", "#E4E7EB")
REPEAT_LOOK = Look("roundrectangle", "#F5F7FA", "#7B8794")
OUTPUT_LOOK = Look("ellipse", "#FFFFFF", "#616E7C")

# Of layers, in the order of the legend.
FAMILIES = {
    "input": Look("ellipse", "#FFFFFF", "#616E7C"),
    "convolution": Look("roundrectangle", "#D9E9FB", "#4A86C8"),
    "dense": Look("roundrectangle", "#E4DEF7", "#8068C4"),
    "attention": Look("roundrectangle", "#FDE2C4", "#D9822B"),
    "recurrent": Look("roundrectangle", "#FBDDE8", "#C95C88"),
    "embedding": Look("roundrectangle", "#F9DAD6", "#CF5F52"),
    "normalization": Look("roundrectangle", "#ECF3CF", "#93A63A"),
    "activation": Look("roundrectangle", "#F3E6D8", "#B08A5E"),
    "pooling": Look("roundrectangle", "#D5F0D9", "#3F9B55"),
    "resizing": Look("roundrectangle", "#D2F0EE", "#35A098"),
    "merge": Look("roundrectangle", "#FCF3C5", "#BFA024"),
    "dropout": Look("roundrectangle", "#F0EBF0", "#9E8E9E"),
    "reshaping": Look("roundrectangle", "#E4E9EF", "#8795A5"),
    "control flow": Look("hexagon", "#FFF9E0", "#BFA024"),
    "op": Look("rectangle", "#F7F8FA", "#9AA5B1"),
}
