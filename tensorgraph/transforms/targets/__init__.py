"""Targets: the programs that a graph is handed to, what each refuses, and the rewrites for it."""

from tensorgraph.graph.hooks import hooks
from tensorgraph.transforms.targets.table import find_target

hooks.target_faults = lambda subject, name: find_target(name).faults(subject)
