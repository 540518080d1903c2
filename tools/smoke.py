"""Install our wheel on the oldest and the newest of all that it allows, and try it there.

Both environments are made afresh by micromamba, with a Python from conda-forge.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tensorgraph.runtime.locate_library import VARIABLE, locate

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
# These need no `import tensorflow`.
TESTS = [f"tests/test_{name}.py" for name in ("smoke", "docs", "samples", "datasets")]


def run(*command: str | Path, **variables: str) -> str:
    """The output of a command, which sees none of this environment's packages or libraries."""
    inherited = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", VARIABLE)}
    done = subprocess.run(
        command, cwd=ROOT, env=inherited | variables, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"Failed: {' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


def lowest(requirements: list[str]) -> list[str]:
    return [requirement.replace(">=", "==", 1) for requirement in requirements]


def create(prefix: Path, python_spec: str) -> Path:
    """A new environment's Python."""
    channel = "--override-channels", "--channel", "conda-forge"
    run("micromamba", "create", "--yes", "--prefix", prefix, *channel, python_spec, "pip")
    return prefix / "bin" / "python"


def install(python: Path, *arguments: str | Path) -> None:
    run(python, "-m", "pip", "install", "--no-compile", *arguments)


def test(python: Path, **variables: str) -> str:
    # -P and the empty `pythonpath` keep the clone off the path, so that the wheel is what runs.
    options = "-q", "-o", "pythonpath=", "-p", "no:cacheprovider"
    report = run(python, "-P", "-m", "pytest", *options, *TESTS, **variables)
    return f"{run(python, '--version').strip()}: {report.splitlines()[-1]}"


def try_oldest(python: Path, wheel: Path) -> str:
    install(python, wheel, *lowest(PROJECT["dependencies"]), "pytest", "hypothesis")
    # Without its dependencies, TensorFlow cannot be imported.
    install(python, "--no-deps", *lowest(PROJECT["optional-dependencies"]["run"]))
    return f"Lowest versions, {test(python)}"


def try_newest(python: Path, wheel: Path) -> str:
    install(python, f"{wheel}[run]", "pytest", "hypothesis")
    run(python, "samples/demo.py")
    # TensorFlow may have no wheel for this Python, but its C library works with any.
    return f"Newest versions, {test(python, **{VARIABLE: locate().path})}"


def main() -> None:
    if not shutil.which("micromamba"):
        sys.exit("The smoke test gets its Pythons with micromamba, which is not on the PATH.")
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor() as pool:
        folder = Path(name)
        # setuptools would pack the files that an earlier build left there.
        shutil.rmtree(ROOT / "build" / "lib", ignore_errors=True)
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ".")
        (wheel,) = folder.glob("*.whl")
        oldest_python = "python" + PROJECT["requires-python"].removeprefix(">")
        jobs = [
            pool.submit(try_oldest, create(folder / "oldest", oldest_python), wheel),
            pool.submit(try_newest, create(folder / "newest", "python"), wheel),
        ]
        for job in jobs:
            print(job.result())


if __name__ == "__main__":
    main()
