"""`tf.logging`: Python's logger of the name "tensorflow", which prints to standard error."""

from __future__ import annotations

import logging
import sys
from collections import Counter
from logging import DEBUG, ERROR, FATAL, INFO, WARN

__all__ = ["DEBUG", "ERROR", "FATAL", "INFO", "WARN", "debug", "error", "fatal", "get_verbosity"]
__all__ += ["info", "log", "log_every_n", "log_first_n", "log_if"]
__all__ += ["set_verbosity", "warn", "warning"]

_logger = logging.getLogger("tensorflow")
if not _logger.hasHandlers():
    _logger.addHandler(logging.StreamHandler())
    _logger.handlers[0].setFormatter(logging.Formatter(logging.BASIC_FORMAT))

debug, info, error, fatal = _logger.debug, _logger.info, _logger.error, _logger.critical
warn = warning = _logger.warning
log, set_verbosity, get_verbosity = _logger.log, _logger.setLevel, _logger.getEffectiveLevel


_calls: Counter[tuple[str, int]] = Counter()


def _earlier_calls() -> int:
    """How often the program's line has been here before."""
    frame = sys._getframe(2)
    _calls[line := (frame.f_code.co_filename, frame.f_lineno)] += 1
    return _calls[line] - 1


def log_if(level: int, msg: str, condition: object, *args: object) -> None:
    """`log`, if the condition is true."""
    if condition:
        log(level, msg, *args)


def log_every_n(level: int, msg: str, n: int, *args: object) -> None:
    """`log`, on the first of each `n` calls from one line."""
    log_if(level, msg, _earlier_calls() % n == 0, *args)


def log_first_n(level: int, msg: str, n: int, *args: object) -> None:
    """`log`, on the first `n` calls from one line."""
    log_if(level, msg, _earlier_calls() < n, *args)


def get_logger() -> logging.Logger:
    """The logger behind `tf.logging`."""
    return _logger
