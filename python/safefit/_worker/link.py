"""The worker's end of the channel, for the length of one job."""

from __future__ import annotations

import io
import threading
from pathlib import Path
from typing import Any, Callable, Mapping

from .._process.channel import Message, await_briefly
from .._runs import directory, snapshot

_LONGEST_POLL_SECONDS = 1e6  # The system counts milliseconds in 32 bits.


class Interrupted(Exception):
    """The session wants the job to stop."""


class RError(Exception):
    """An R condition, by its message."""


class Link:
    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self._sending = threading.Lock()
        # Data is pulled from TensorFlow's threads, and each must get its own reply.
        self.talking = threading.RLock()
        self.interrupted = self._closed = False
        self._warnings: list[str] = []
        self.count = 0  # Of the messages sent.

    def emit(self, kind: str, **fields: Any) -> None:
        with self._sending:
            self.count += 1
            if not self._closed:
                self._connection.send({"type": kind, **fields})

    def warn(self, text: str) -> None:
        if text not in self._warnings:
            self._warnings.append(text)
            self.emit("state", record={"warnings": self._warnings})

    def doubt(self, reason: str | None) -> None:
        """Say why the result may not be what Keras itself would give, if there is a reason."""
        if reason:
            self.emit("state", record={"inexact_because": reason})

    def deliver(self, folder: Path, result: snapshot.Snapshot, names: Mapping[int, str]) -> None:
        """Through the channel if it cannot be stored, so that a full disk loses no work."""
        try:
            snapshot.save(folder / directory.RESULT, result, names)
        except OSError:
            file = io.BytesIO()
            snapshot.write(file, result, names)
            self.emit("result", data=file.getvalue())
        self.emit("state", record={"has_result": True})

    def check_for_interrupt(self) -> None:
        if self.talking.acquire(blocking=False):
            try:
                while self._connection.poll():
                    self.interrupted |= self._connection.recv()["type"] == "interrupt"
            finally:
                self.talking.release()
        if self.interrupted:
            raise Interrupted

    def request(self, fetch: Callable[[Any], bytes], **fields: Any) -> Message:
        """Ask the session for something. While it works, it can `fetch` variables from here."""
        with self.talking:
            if not (self.interrupted or self._closed):
                self.emit("request", **fields)
            while not (self.interrupted or self._closed):
                message: Message = self._connection.recv()
                if message["type"] == "reply":
                    return message
                if message["type"] == "fetch":
                    self.emit("fetched", values=fetch(message["numbers"]))
                self.interrupted = message["type"] == "interrupt"
            raise Interrupted

    def next_reply(self, timeout: float) -> Message | None:
        """For a request that the session answers in its own time."""
        await_briefly(self._connection)
        if not self._connection.poll(min(timeout, _LONGEST_POLL_SECONDS)):
            return None
        message: Message = self._connection.recv()
        self.interrupted = message["type"] == "interrupt"
        if self.interrupted:
            raise Interrupted
        return message

    def finish(self, **fields: Any) -> None:
        """Threads that still read ahead are cut off, so that they cannot disturb the next job."""
        with self.talking:
            self.emit("done", **fields)
            self._closed = True
