"""Private two-way channels: a Unix socket or a named pipe, behind a random key."""

from __future__ import annotations

import contextlib
import queue
import threading
import time
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Listener
from pathlib import Path
from typing import Any, Callable

from . import system

Message = Any  # `_protocol/messages.py` has them.
_BRIEF_SECONDS = 0.005


def connect(address: str, key: bytes) -> Any:
    return Client(address, authkey=key)


def has_message(connection: Any, timeout: float) -> bool:
    try:
        return bool(connection.poll(timeout))
    except InterruptedError:  # On Windows, a Ctrl-C whose handler raised nothing.
        return False


def await_briefly(connection: Any) -> None:
    """For a message that is due at once. Falling asleep and waking can take longer than a small step."""
    deadline = time.perf_counter() + _BRIEF_SECONDS
    while time.perf_counter() < deadline and not has_message(connection, 0):
        system.yield_processor()


class Peer:
    """The supervisor's end of a channel. Its threads mean that no peer can block the supervisor.

    What arrives goes to `inbox` as (peer, message), and None follows the last message.
    """

    def __init__(self, key: bytes, inbox: queue.Queue[tuple[Peer, Message | None]], folder: Path) -> None:
        self._listener = Listener(system.channel_address(folder), authkey=key)
        self._inbox = inbox
        self._outbox: queue.Queue[Message | None] = queue.Queue()
        self._connection: Any = None
        self._sending = threading.Lock()
        # Offered each message on the thread that read it. One that it takes does not reach the inbox.
        self.shortcut: Callable[[Message], bool] = lambda message: False
        self.address = str(self._listener.address)
        threading.Thread(target=self._receive, daemon=True).start()

    def send(self, message: Message) -> None:
        self._outbox.put(message)

    def send_now(self, message: Message) -> None:
        """Not for the main thread, since it can block. It passes what `send` has queued."""
        with self._sending, contextlib.suppress(OSError):
            self._connection.send(message)

    @property
    def backlog(self) -> int:
        return self._outbox.qsize()

    def close(self) -> None:
        self._outbox.put(None)
        if self._connection is None:
            # Wakes the thread that still waits for a peer.
            with contextlib.suppress(OSError):
                Client(self.address).close()

    def _receive(self) -> None:
        with contextlib.suppress(EOFError, OSError, AuthenticationError):
            with self._listener:
                self._connection = self._listener.accept()
            threading.Thread(target=self._transmit, daemon=True).start()
            while True:
                message = self._connection.recv()
                if not self.shortcut(message):
                    self._inbox.put((self, message))
        self._inbox.put((self, None))

    def _transmit(self) -> None:
        for message in iter(self._outbox.get, None):
            self.send_now(message)
