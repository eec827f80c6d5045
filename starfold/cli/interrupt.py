"""Ctrl-C that works while a kernel runs, which Python itself would wait for."""

import atexit
import os
import signal
import socket
import threading
import time

_GRACE_SECONDS = 1.0


def exit_promptly_on_interrupt() -> None:
    """After Ctrl-C, give the command a moment to tidy up, then end the process regardless."""
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.fileno(), warn_on_full_buffer=False)

    interrupted = threading.Event()

    def end_if_interrupted() -> None:
        if interrupted.is_set():
            os._exit(128 + signal.SIGINT)

    def watch() -> None:
        with receiver, sender:
            while signal.SIGINT not in receiver.recv(1):
                pass
            interrupted.set()
            time.sleep(_GRACE_SECONDS)
            from multiprocessing import active_children

            for worker in active_children():
                worker.terminate()
            end_if_interrupted()

    atexit.register(end_if_interrupted)  # tearing down the libraries is slow, and stops the watch
    threading.Thread(target=watch, name="starfold-interrupt", daemon=True).start()
