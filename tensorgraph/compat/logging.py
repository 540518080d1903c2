"""`tf.logging`: Python's logger of the name "tensorflow", which prints to standard error."""

from __future__ import annotations

import logging
from logging import DEBUG, ERROR, FATAL, INFO, WARN

__all__ = ["DEBUG", "ERROR", "FATAL", "INFO", "WARN", "debug", "error", "fatal", "get_verbosity"]
__all__ += ["info", "log", "set_verbosity", "warn", "warning"]

_logger = logging.getLogger("tensorflow")
if not _logger.hasHandlers():
    _logger.addHandler(logging.StreamHandler())
    _logger.handlers[0].setFormatter(logging.Formatter(logging.BASIC_FORMAT))

debug, info, error, fatal = _logger.debug, _logger.info, _logger.error, _logger.critical
warn = warning = _logger.warning
log, set_verbosity, get_verbosity = _logger.log, _logger.setLevel, _logger.getEffectiveLevel


def get_logger() -> logging.Logger:
    """The logger behind `tf.logging`."""
    return _logger
