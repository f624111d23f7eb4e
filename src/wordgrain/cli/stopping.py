"""Ending the process soon after Ctrl-C or a request to terminate, even while compiled code is busy."""

import os
import signal
import socket
import sys
import threading
import time

from wordgrain.io.drafts import discard_drafts

_SECONDS_TO_UNWIND = 1.0


def _watch(signals: socket.socket, _: socket.socket) -> None:
    """The second socket is only kept open."""
    while (number := signals.recv(1)[0]) not in (signal.SIGINT, signal.SIGTERM):
        pass
    time.sleep(_SECONDS_TO_UNWIND)
    discard_drafts()
    if sys.stderr.isatty():
        os.write(2, b"\x1b[?25h\n")  # A progress bar hides the cursor.
    os._exit(128 + number)


def stop_promptly() -> None:
    """Python raises its exception only between its own steps, so a thread ends the process if that takes long."""
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.fileno())
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    threading.Thread(target=_watch, args=(receiver, sender), daemon=True).start()
