"""Every error and warning that tensorgraph raises on purpose."""

from __future__ import annotations

import difflib
import operator
from collections.abc import Iterable
from itertools import islice
from typing import ClassVar, SupportsIndex


class Error(Exception):
    """The base of every error raised on purpose."""

    @property
    def message(self) -> str:
        """The text of the error."""
        return str(self)

    def __str__(self) -> str:
        # Not the inherited one: KeyError's would quote the text.
        return str(self.args[0]) if self.args else ""


class Notice(UserWarning):
    """Something that the user should know about work that did succeed."""


class FileError(Error, OSError):
    """A file cannot be opened, read or written."""


class FormatError(Error, ValueError):
    """A file's content is not what it should be."""


class LimitError(FormatError):
    """Input is past one of the documented limits."""


class GraphError(Error, ValueError):
    """An op cannot be built, or a graph cannot be edited, as asked."""


class ShapeError(GraphError):
    """Shapes contradict each other, or what an op needs."""


class DTypeError(GraphError, TypeError):
    """A value or tensor is of the wrong type."""


class UnknownNameError(GraphError, KeyError):
    """Nothing goes by the given name."""


class LibraryError(Error):
    """libtensorflow is missing, or cannot be used in this process."""


class OpError(Error):
    """A status returned by libtensorflow. There is one subclass for each status code."""

    error_code: ClassVar[int] = 2


class CancelledError(OpError):
    """The run was cancelled."""

    error_code = 1


class UnknownError(OpError):
    """A failure that fits no other code."""

    error_code = 2


class InvalidArgumentError(OpError):
    """A feed, an attr or an op's input is wrong."""

    error_code = 3


class DeadlineExceededError(OpError):
    """The run took longer than its timeout."""

    error_code = 4


class NotFoundError(OpError):
    """An op, kernel, file or resource does not exist."""

    error_code = 5


class AlreadyExistsError(OpError):
    """What was to be created exists."""

    error_code = 6


class PermissionDeniedError(OpError):
    """The process may not do this."""

    error_code = 7


class ResourceExhaustedError(OpError):
    """Memory or disk ran out."""

    error_code = 8


class FailedPreconditionError(OpError):
    """Something had to happen first, such as initializing a variable."""

    error_code = 9


class AbortedError(OpError):
    """The run gave way to a concurrent one."""

    error_code = 10


class OutOfRangeError(OpError):
    """An iterator or queue reached its end."""

    error_code = 11


class UnimplementedError(OpError):
    """The library does not support this."""

    error_code = 12


class InternalError(OpError):
    """One of the library's own invariants broke."""

    error_code = 13


class UnavailableError(OpError):
    """A worker cannot be reached."""

    error_code = 14


class DataLossError(OpError):
    """Stored data is corrupt."""

    error_code = 15


class UnauthenticatedError(OpError):
    """Credentials are missing or wrong."""

    error_code = 16


# The public names are the classes above.
__all__ = sorted(
    name
    for name, value in globals().items()
    if isinstance(value, type) and issubclass(value, Exception)
)

_MOST_CANDIDATES = 50_000
_LONGEST_NAME = 300


def suggest(name: object, choices: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the choices nearest to `name`; or nothing."""
    wanted = str(name)[:_LONGEST_NAME].lower()
    by_lower = {choice.lower(): choice for choice in islice(choices, _MOST_CANDIDATES)}
    in_a_scope = [key for key in by_lower if key.endswith(f"/{wanted}")]
    nearest = in_a_scope[:3] or difflib.get_close_matches(wanted, by_lower)
    offers = " or ".join(repr(by_lower[key]) for key in nearest)
    return f" Did you mean {offers}?" if offers else ""


def as_integer(value: SupportsIndex, role: str) -> int:
    """`value` as an int, or an error that starts with `role`."""
    try:
        return operator.index(value)
    except TypeError:
        raise DTypeError(f"{role} must be a Python integer, but is {value!r}.") from None


def listed(names: Iterable[str], most: int = 8) -> str:
    """Quoted names for a message, cut short where there are many."""
    every = list(names)
    more = f" and {len(every) - most} more" if len(every) > most else ""
    return ", ".join(map(repr, every[:most])) + more if every else "none"
