"""The `SaveV2` and `RestoreV2` ops of a saver."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tensorgraph.builder import build, build_all, build_op
from tensorgraph.builder.scopes import control_dependencies, device, op_scope
from tensorgraph.builder.variable_access import build_assignment, build_read
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.variables import declared
from tensorgraph.model.startup import add_table_import
from tensorgraph.ops.basics import constant, group, identity, placeholder_with_default
from tensorgraph.proto.model_pb2 import SaverDef
from tensorgraph.variables.variable import at_top_level


def add_saver(
    variables: Mapping[str, Operation],
    name: str | None = None,
    tables: Sequence[Operation] = (),
    *,
    reshape: bool = False,
    default_prefix: str = "model",
) -> tuple[SaverDef, dict[Operation, tuple[Tensor, Operation]]]:
    """Build the ops. Also returns, for each variable, its read and its assignment."""
    names = sorted(variables)
    ops = [variables[key] for key in names]
    with at_top_level((ops or tables)[0].graph), device(None), op_scope(name, "save") as scope:
        filename = placeholder_with_default(
            constant(default_prefix, name="filename"), (), name="Const"
        )
        reads = list(map(build_read, ops))
        contents = [tensor for table in tables for tensor in _export(table)]
        names += [key for table in tables for key in table_keys(table.name)]
        whole = [""] * len(names)
        with control_dependencies([build_op("SaveV2", filename, names, whole, reads + contents)]):
            saved = identity(filename, name="control_dependency")
        types = [declared(op)[0] for op in ops] + [tensor.dtype for tensor in contents]
        values = build_all("RestoreV2", filename, names, whole, dtypes=types)
        if reshape:
            values[: len(ops)] = map(_reshaped, ops, values)
        # No variable changes unless all values fit, which the assignments would not check.
        values = [*map(_checked, ops, values), *values[len(ops) :]]
        with control_dependencies([group(values, name="all_fit")]):
            values = list(map(identity, values))
        assignments = list(map(_assignment, ops, values))
        pairs = zip(tables, values[len(ops) :: 2], values[len(ops) + 1 :: 2])
        imports = [add_table_import(table, [k, v], f"{scope}import") for table, k, v in pairs]
        restore = group([*assignments, *imports], name="restore_all")
    saver_def = SaverDef(
        filename_tensor_name=filename.name,
        save_tensor_name=saved.name,
        restore_op_name=restore.name,
        version=SaverDef.V2,
    )
    return saver_def, dict(zip(ops, zip(reads, assignments)))


def table_keys(name: str) -> tuple[str, str]:
    """What a checkpoint stores the keys and the values of a mutable table under."""
    return f"{name}-keys", f"{name}-values"


def _export(table: Operation) -> list[Tensor]:
    op_type = "LookupTableExport" if table.output().is_ref else "LookupTableExportV2"
    keys, values = table.get_attr("key_dtype"), table.get_attr("value_dtype")
    return build_all(op_type, table.output(), Tkeys=keys, Tvalues=values)


def _reshaped(variable: Operation, value: Tensor) -> Tensor:
    shape = declared(variable)[1]
    return build("Reshape", value, shape) if shape.is_fully_defined() else value


def _checked(variable: Operation, value: Tensor) -> Tensor:
    shape = declared(variable)[1]
    return build("EnsureShape", value, shape=shape, name=f"{variable.name}/restored")


def _assignment(variable: Operation, value: Tensor) -> Operation:
    return build_assignment(variable, value, keeps_shape=declared(variable)[1].is_fully_defined())
