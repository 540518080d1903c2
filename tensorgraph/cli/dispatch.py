"""Choosing the command, and turning errors into messages and exit statuses.

A command is a module in `commands` with a docstring for its help, an `EXAMPLE`,
`add_arguments(parser)`, and `run(args)`, which returns the exit status or None for success.
"""

from __future__ import annotations

import argparse
import importlib
import os
import pkgutil
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from tensorgraph.cli import commands
from tensorgraph.cli.terminal import note, say
from tensorgraph.errors import Error, LibraryError, Notice, suggest
from tensorgraph.runtime.library import library_info
from tensorgraph.version import __version__

ERROR = 2
_INTERRUPTED = 130
_CLOSED_PIPE = 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Error(f"{message}. See `{self.prog} --help`.")


def _parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="tensorgraph",
        description="Read, check, edit, draw, write and run TensorFlow graphs.",
        epilog="Each command takes any kind of graph file or model folder, and has its own --help.",
    )
    parser.add_argument("--version", action="store_true", help="show the version and the library")
    choices = parser.add_subparsers(title="commands", metavar="COMMAND")
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    if argv and not argv[0].startswith("-") and argv[0] not in names:
        hint = suggest(argv[0], names) or f" The commands are {', '.join(names)}."
        raise Error(f"There is no command {argv[0]!r}.{hint} See `tensorgraph --help`.")
    # Only the chosen command is imported, so that it starts quickly.
    for name in [argv[0]] if argv and argv[0] in names else names:
        module = importlib.import_module(f"{commands.__name__}.{name}")
        description = module.__doc__ or ""
        examples = "".join(f"\n  {line.strip()}" for line in module.EXAMPLE.strip().splitlines())
        command = choices.add_parser(
            name,
            help=description.partition("\n")[0],
            description=description,
            epilog=f"example:{examples}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        module.add_arguments(command)
        command.set_defaults(command=module.run, parser=command)
    return parser


def _library() -> str:
    try:
        library = library_info()
    except LibraryError as error:
        return f"libtensorflow: none. {error}"
    return f"libtensorflow {library.version} at {library.path} (from {library.origin})"


def _dispatch(argv: Sequence[str]) -> int:
    parser = _parser(argv)
    args, extra = parser.parse_known_args(argv)
    if extra:
        getattr(args, "parser", parser).error(f"unrecognized arguments: {' '.join(extra)}")
    if args.version:
        say(f"tensorgraph {__version__}\n{_library()}")
        return 0
    if "command" not in args:
        parser.print_help(sys.stderr)
        return ERROR
    return args.command(args) or 0


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:  # Closed by the caller, as a service may.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", Notice)
            warnings.showwarning = lambda message, *where: note(f"note: {message}")
            status = _dispatch(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        _drop_output()
        return _CLOSED_PIPE
    except KeyboardInterrupt:
        return _INTERRUPTED
    except Error as error:
        note(f"error: {error}")
    except MemoryError:
        note("error: There is not enough memory for this.")
    except OSError as error:
        note(f"error: Cannot use {error.filename or 'standard output'}: {error.strerror or error}.")
        if error.filename is None:
            _drop_output()
    return ERROR


def _drop_output() -> None:
    """Python would otherwise try again to flush at exit, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
