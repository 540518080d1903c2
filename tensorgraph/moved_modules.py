"""The former names of modules, which the pickles of released versions refer to."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_MOVED = {
    "graph.model": "model.model",
    "graph.signature": "model.signature",
    "ops.gradient": "ops.rules.gradients",
    "training": "variables",
    "training.control": "control_flow",
    "training.control.tensor_array": "control_flow.tensor_array",
    "training.initializers": "variables.initializers",
    "training.optimizer": "train.optimizer",
    "training.optimizers": "train.optimizers",
    "training.saver": "train.saver",
    "training.sharing": "variables.variable_scope",
    "training.variables": "variables.variable",
}


class _Importer:
    """Python asks this last, so only for a module that does not exist."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, former = name.partition(".")
        if package != __package__ or former not in _MOVED:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        current = import_module(f".{_MOVED[module.__name__.partition('.')[2]]}", __package__)
        vars(module)["__getattr__"] = lambda name: getattr(current, name)


sys.meta_path.append(_Importer())
