"""The library reads TF_ENABLE_ONEDNN_OPTS once, so the other setting needs a process of its own."""

import subprocess
import sys

from tests.conftest import HAS_ONEDNN
from tests.runtime.children import ROOT, environment


def passes_with_the_other_setting(*arguments):
    child = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments],
        cwd=ROOT,
        env=environment(TF_ENABLE_ONEDNN_OPTS=int(not HAS_ONEDNN)),
        capture_output=True,
        text=True,
    )
    assert child.returncode == 0, child.stdout[-8000:]


def test_the_runtime_with_the_other_kernels():
    # Compiling an op and starting workers take long, and run no kernel that oneDNN replaces.
    passes_with_the_other_setting("tests/runtime", "-k", "not a_compiled_op and not two_workers")
    if HAS_ONEDNN:
        passes_with_the_other_setting("tests/ops/nn", "-m", "stock_kernels")
