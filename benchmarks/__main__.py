"""`python -m benchmarks [NAME ...]`: run all or the named benchmarks, each in a new process."""

import os
import subprocess
import sys

NAMES = (
    "core",
    "pbtxt",
    "yaml_format",
    "session",
    "freeze",
    "drawing",
    "layout",
    "explorer",
    "optimize",
    "scale",
)


def main() -> int:
    chosen = sys.argv[1:] or NAMES
    if unknown := set(chosen) - set(NAMES):
        sys.exit(f"There is no benchmark {min(unknown)!r}. Choose from {', '.join(NAMES)}.")
    environment = {"TF_CPP_MIN_LOG_LEVEL": "3", **os.environ}
    failures = 0
    for name in chosen:
        print(f"\n== {name}", flush=True)
        command = [sys.executable, "-m", f"benchmarks.{name}"]
        failures += subprocess.run(command, env=environment, check=False).returncode != 0
    return failures


sys.exit(main())
