"""Writing files so that a failure loses nothing, and keeping paths inside their folder."""

from tensorgraph.files.commit import check_not_interrupted, replacing_files
from tensorgraph.files.paths import PathLike, followed, inside
from tensorgraph.files.writing import explained, replacing, write_file, write_standard_output

__all__ = [
    "PathLike",
    "check_not_interrupted",
    "explained",
    "followed",
    "inside",
    "replacing",
    "replacing_files",
    "write_file",
    "write_standard_output",
]
