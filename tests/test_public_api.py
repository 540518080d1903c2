import subprocess
import sys
from pathlib import Path

import pytest

import tensorgraph as tg
from tools import public_api

ROOT = Path(__file__).parent.parent


def python(program):
    return subprocess.run(
        [sys.executable, "-c", program], cwd=ROOT, check=True, capture_output=True, text=True
    ).stdout


def test_the_surface_is_the_pinned_one():
    # See tools/public_api.py before changing the pin.
    pinned = set(public_api.PIN.read_text(encoding="utf-8").splitlines())
    surface = set(public_api.surface())
    assert surface - pinned == set()
    for old in pinned - surface:
        assert any(public_api.still_holds(old, line) for line in surface), old


@pytest.mark.parametrize(
    ("line", "holds"),
    [
        ("f(a, b=1, c=(), *, d=None, e=2)", True),
        ("f(a=None, b=1, *, e=2)", True),
        ("f(a, b=2, *, e=2)", False),
        ("f(b=1, a=None, *, e=2)", False),
        ("f(a, b=1, *, d, e=2)", False),
        ("f(a, b=1)", False),
        ("g(a, b=1, *, e=2)", False),
    ],
)
def test_a_function_may_only_gain_defaults_and_optional_parameters(line, holds):
    assert public_api.still_holds("f(a, b=1, *, e=2)", line) is holds


def test_the_generated_pages_are_current():
    # In a new process, since other tests register ops and rules.
    program = "from tools.generate_docs import *\n"
    program += "print([p for p in PAGES if text_of(p) != (DOCS / p).read_text(encoding='utf-8')])"
    assert python(program) == "[]\n", "run `make docs`"


def test_every_function_is_documented():
    public = [(name, getattr(tg, name)) for name in dir(tg)]
    for module in [value for _, value in public if isinstance(value, type(tg))]:
        public += public_api.members(module)
    functions = {name: value for name, value in public if type(value).__name__ == "function"}
    assert len(functions) > 250
    assert [name for name, function in functions.items() if not function.__doc__] == []


def test_a_star_import_gives_all_names_but_those_of_standard_modules():
    namespace = {}
    exec("from tensorgraph import *", namespace)
    assert sorted(namespace.keys() - {"__builtins__"} | {"io", "math", "random", "signal"}) == dir(
        tg
    )
    assert "math" not in namespace
    assert {"Session", "reshape", "train"} <= namespace.keys()
    assert {"export_all", "graph", "ops", "sizes"}.isdisjoint(namespace)


def test_importing_loads_nothing_heavy():
    loaded = python("import sys, tensorgraph; print(*sys.modules)").split()
    heavy = {"tensorflow", "yaml", "lxml", "rich", "ml_dtypes", "tensorgraph.runtime"}
    assert heavy.isdisjoint(loaded)
    assert {f"tensorgraph.{name}" for name in ("image", "math", "nn")}.isdisjoint(loaded)


def test_a_command_loads_only_what_it_uses():
    program = "import sys, tensorgraph.cli.commands.{}; print(*sys.modules)"
    unused = {"ml_dtypes", "tensorgraph.views"}
    assert unused.isdisjoint(python(program.format("freeze")).split())
    assert (unused | {"tensorgraph.transforms"}).isdisjoint(
        python(program.format("inspect")).split()
    )


def test_conveniences_load_their_package():
    program = "import tensorgraph as tg; x = tg.placeholder('float32', name='x')\n"
    assert python(program + "print(tg.tanh(x).to_math())") == "tanh(x)\n"
