"""Ctrl-C during a run.

Python acts on a signal only between bytecodes, so never while the main thread is in the library.
It does write the signal's number to a socket at once, and there a thread of ours waits for it.
"""

from __future__ import annotations

import os
import selectors
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache

# A run that ends this soon after Ctrl-C is not cancelled, which would close its session.
GRACE_SECONDS = 1.0


class _Call:
    def __init__(self, cancel: Callable[[], None]) -> None:
        self.cancel = cancel
        self.running = threading.Lock()
        self.running.acquire()


class _Watcher:
    def __init__(self) -> None:
        # On Windows, a pipe will not do.
        self._reader, self._writer = socket.socketpair()
        self._reader.setblocking(False)
        self._writer.setblocking(False)
        self._reading = threading.Lock()
        self._call: _Call | None = None
        self._previous = -1
        threading.Thread(target=self._watch, name="tensorgraph-interrupts", daemon=True).start()

    def _watch(self) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._reader, selectors.EVENT_READ)
            while True:
                selector.select()
                self._cancel_on_ctrl_c()

    def _cancel_on_ctrl_c(self) -> None:
        with self._reading:
            call, numbers = self._call, self._take_signals()
        # A handler of the program's own may well mean to go on with the session.
        raises = signal.getsignal(signal.SIGINT) is signal.default_int_handler
        is_ctrl_c = raises and signal.SIGINT in numbers
        if call and is_ctrl_c and not call.running.acquire(timeout=GRACE_SECONDS):
            call.cancel()

    def _take_signals(self) -> bytes:
        numbers = b""
        with suppress(OSError):
            numbers = self._reader.recv(4096)
            if self._previous not in (-1, self._writer.fileno()):
                os.write(self._previous, numbers)  # An event loop was listening there.
        return numbers

    def call(
        self,
        cancel: Callable[[], None],
        function: Callable[..., None],
        arguments: tuple[object, ...],
    ) -> None:
        call = self._call = _Call(cancel)
        try:
            try:
                self._previous = signal.set_wakeup_fd(self._writer.fileno())
                return function(*arguments)
            finally:
                signal.set_wakeup_fd(self._previous)
        except KeyboardInterrupt:
            # If the thread has not yet seen this Ctrl-C, it must not take it for the next run's.
            with self._reading:
                self._take_signals()
            raise
        finally:
            self._call = None
            call.running.release()


_watcher = cache(_Watcher)


def interruptible(
    cancel: Callable[[], None], function: Callable[..., None], *arguments: object
) -> None:
    """Call `function`. If it outlasts a Ctrl-C, another thread calls `cancel` to end it."""
    if threading.current_thread() is not threading.main_thread():
        return function(*arguments)
    return _watcher().call(cancel, function, arguments)
