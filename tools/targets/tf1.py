"""The op list and the CPU kernels of the real TensorFlow 1.15."""

import gzip
import subprocess
from pathlib import Path

from tensorgraph.proto.config_pb2 import KernelList
from tensorgraph.proto.graph_pb2 import OpList
from tensorgraph.transforms.targets.facts import TF1_KERNELS, TF1_OPS

_PRINT_LISTS = """
import tensorflow as tf
from tensorflow.python import pywrap_tensorflow as api
assert tf.__version__ == "1.15.5", tf.__version__
for buffer in api.TF_GetAllOpList(), api.TF_GetAllRegisteredKernels():
    print(api.TF_GetBuffer(buffer).hex())
"""


def write_lists(python: Path) -> None:
    """`python` is an interpreter that has TensorFlow 1.15.5."""
    printed = subprocess.run([python, "-c", _PRINT_LISTS], capture_output=True, check=True).stdout
    op_bytes, kernel_bytes = map(bytes.fromhex, printed.decode().split())
    ops = sorted(OpList.FromString(op_bytes).op, key=lambda op: op.name)
    for op in ops:
        op.summary = op.description = ""
    kernels = KernelList.FromString(kernel_bytes).kernel
    on_cpu = [kernel for kernel in kernels if kernel.device_type in ("CPU", "DEFAULT")]
    on_cpu.sort(key=lambda kernel: kernel.SerializeToString())
    for path, message in (TF1_OPS, OpList(op=ops)), (TF1_KERNELS, KernelList(kernel=on_cpu)):
        path.write_bytes(gzip.compress(message.SerializeToString(), mtime=0))
