"""Private two-way channels: a Unix socket or a named pipe, behind a random key.

A message is a dict with a "type". It holds built-in values only, so the supervisor can relay it
without importing anything; arrays and models travel inside it as bytes.
"""

from __future__ import annotations

import contextlib
import queue
import threading
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Listener
from pathlib import Path
from typing import Any, Dict

from . import system

Message = Dict[str, Any]


def connect(address: str, key: bytes) -> Any:
    return Client(address, authkey=key)


def has_message(connection: Any, timeout: float) -> bool:
    try:
        return bool(connection.poll(timeout))
    except InterruptedError:  # On Windows, a Ctrl-C whose handler raised nothing.
        return False


class Peer:
    """The supervisor's end of a channel. Its threads mean that no peer can block the supervisor.

    What arrives goes to `inbox` as (peer, message), and None follows the last message.
    """

    def __init__(self, key: bytes, inbox: queue.Queue[tuple[Peer, Message | None]], folder: Path) -> None:
        self._listener = Listener(system.channel_address(folder), authkey=key)
        self._inbox = inbox
        self._outbox: queue.Queue[Message | None] = queue.Queue()
        self._connected = False
        self.address = str(self._listener.address)
        threading.Thread(target=self._receive, daemon=True).start()

    def send(self, message: Message) -> None:
        self._outbox.put(message)

    @property
    def backlog(self) -> int:
        return self._outbox.qsize()

    def close(self) -> None:
        self._outbox.put(None)
        if not self._connected:
            # Wakes the thread that still waits for a peer.
            with contextlib.suppress(OSError):
                Client(self.address).close()

    def _receive(self) -> None:
        with contextlib.suppress(EOFError, OSError, AuthenticationError):
            with self._listener:
                connection = self._listener.accept()
                self._connected = True
            threading.Thread(target=self._transmit, args=(connection,), daemon=True).start()
            while True:
                self._inbox.put((self, connection.recv()))
        self._inbox.put((self, None))

    def _transmit(self, connection: Any) -> None:
        with contextlib.suppress(OSError):
            for message in iter(self._outbox.get, None):
                connection.send(message)
