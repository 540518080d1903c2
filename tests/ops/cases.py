"""Tables whose rows are the arguments of a check."""

import pytest


def case(*arguments, **options):
    return arguments, options


def each(op_types, *inputs, **options):
    """The same case for several ops."""
    return [case(op_type, *inputs, **options) for op_type in op_types.split()]


def on_stock_kernels(row):
    """A case in which oneDNN's kernel gives another shape."""
    return pytest.param(*row, marks=pytest.mark.stock_kernels)


def cases(rows):
    """Run a test on the `arguments` and `options` of each row, named after its first argument."""
    names = [" ".join(getattr(row, "values", row)[0][0].split())[:70] for row in rows]
    return pytest.mark.parametrize(("arguments", "options"), rows, ids=names)


def program(source):
    """A program for `check_program`, from an expression in `api` and inputs `x y z u v w`."""
    return lambda api, *inputs: eval(source, {"api": api, **dict(zip("xyzuvw", inputs))})


def calls(namespace, names, arguments, *inputs, **options):
    """The same call of several functions of a namespace, for `program`."""
    return [case(f"api.{namespace}.{n}({arguments})", *inputs, **options) for n in names.split()]
