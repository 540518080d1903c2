"""Saving GraphML beside the first release, and drawing layers beside starting up."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks import models
from benchmarks.measure import Work, compare, in_a_process

_RELEASE = "b96d0ac"
_CHECKOUT = Path(__file__).resolve().parent.parent


def _unpack_release(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    command = ["git", "-C", str(_CHECKOUT), "archive", _RELEASE, "tensorgraph"]
    subprocess.run(["tar", "-xC", folder], input=subprocess.check_output(command), check=True)


def _save(checkout: Path, source: Path, target: Path) -> Work:
    sys.path.insert(0, str(checkout))
    import tensorgraph as tg

    assert Path(tg.__file__).is_relative_to(checkout / "tensorgraph")
    return lambda: tg.save(tg.load(source), target)


def main() -> None:
    meta, release = models.inception_meta_graph(), models.made(_RELEASE, _unpack_release)
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs, tiny = (
            Path(scratch, n) for n in ("new.graphml", "old.graphml", "tiny.pbtxt")
        )
        compare(
            "Load the InceptionV3 MetaGraph and save it as GraphML",
            partial(_save, _CHECKOUT, meta, ours),
            {_RELEASE: partial(_save, release, meta, theirs)},
            rounds=2,
        )
        print(
            f"  {ours.stat().st_size / 1e6:.0f} MB; {_RELEASE} {theirs.stat().st_size / 1e6:.0f} MB"
        )
        tiny.write_text('node { name: "x" op: "NoOp" }')
        commands = [("draw", models.exported("ResNet50"), f"{scratch}/a.svg"), ("inspect", tiny)]
        rounds = [
            [in_a_process("-m", "tensorgraph", *map(str, command)).seconds for command in commands]
            for _ in range(5)
        ]
    draw, floor = map(min, zip(*rounds))
    print(f"Draw ResNet50, whole process: {draw:.2f} s, {draw / floor:.1f} times a trivial inspect")


if __name__ == "__main__":
    main()
