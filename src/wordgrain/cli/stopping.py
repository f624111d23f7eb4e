"""Ending the process soon after Ctrl-C, a hang-up or a request to terminate, even while compiled code is busy."""

import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress

from wordgrain.io.drafts import discard_drafts

_SECONDS_TO_UNWIND = 1.0
_NAMES = ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGXCPU", "SIGUSR1", "SIGUSR2", "SIGALRM")
_ENDING = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]


def _watch(signals: socket.socket, _: socket.socket) -> None:
    """Wait for a signal to end. The second socket is passed only to keep it open."""
    while (number := signals.recv(1)[0]) not in (signal.SIGINT, *_ENDING):
        pass
    time.sleep(_SECONDS_TO_UNWIND)
    discard_drafts()
    if os.isatty(2):
        with suppress(OSError):
            os.write(2, b"\x1b[?25h\n")  # A progress bar hides the cursor.
    os._exit(128 + number)


def stop_promptly() -> None:
    """Python raises its exception only between its own steps, so a thread ends the process if that takes long."""
    while (spare := os.open(os.devnull, os.O_RDONLY)) <= 2:  # No file of ours may take a closed stream's number.
        pass
    os.close(spare)
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.fileno())
    for ending in _ENDING:
        if signal.getsignal(ending) == signal.SIG_DFL:  # Under nohup, a hang-up stays ignored.
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    threading.Thread(target=_watch, args=(receiver, sender), daemon=True).start()
