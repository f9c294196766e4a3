"""The process that copies a session's native output to its crash log, and on to where it was going.

It holds nothing back, and it outlives the session, so even last words arrive.
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import signal
import sys
import threading
from pathlib import Path

import psutil

from .._diagnosis import noise
from .._os import system
from .._store import directory
from . import deaths

# The session's orders travel among its output, so that each takes effect at its place in it.
MARK = b"\xff\x00safefit\x00\xff"
CATCH_UP, FORGET, END = b"c", b"f", b"e"
KEPT_BYTES = 512 * 1024


def split(data: bytes) -> tuple[bytes, bytes, bytes]:
    """The output before the first order, that order, and the rest. Half an order stays in the rest."""
    output, mark, rest = data.partition(MARK)
    if mark:
        return (output, rest[:1], rest[1:]) if rest else (output, b"", mark)
    cut = next((size for size in range(len(MARK) - 1, 0, -1) if data.endswith(MARK[:size])), 0)
    return data[: len(data) - cut], b"", data[len(data) - cut :]


class _Scribe:
    def __init__(self, folder: Path, level: str | None) -> None:
        self._folder, self._level = folder, level
        self._log = open(folder / directory.LOG, "a+b", buffering=0)  # noqa: SIM115
        self.has_ended_well = False

    def copy_all(self) -> None:
        rest = b""
        for data in iter(lambda: os.read(0, 1024**2), b""):
            rest, order = rest + data, CATCH_UP
            while order:
                output, order, rest = split(rest)
                self._copy(output)
                if order:
                    self._obey(order)
        self._copy(rest)

    def _copy(self, output: bytes) -> None:
        # A full disk must not cost the user any output.
        with contextlib.suppress(OSError, ValueError):
            self._log.write(output)
            if self._log.tell() > 2 * KEPT_BYTES:
                self._log.seek(-KEPT_BYTES, os.SEEK_END)
                kept = self._log.read()
                self._log.truncate(0)
                self._log.write(kept)
        sys.stderr.buffer.write(noise.without_noise(output, self._level))
        sys.stderr.buffer.flush()

    def _obey(self, order: bytes) -> None:
        if order == FORGET:
            with contextlib.suppress(OSError):
                self._log.truncate(0)
        elif order == END:
            self.has_ended_well = True
            self._log.close()
            shutil.rmtree(self._folder, ignore_errors=True)
        with contextlib.suppress(OSError):
            os.write(1, b".")


def main() -> None:
    # Whatever ends the session must leave this process to pass on its last words.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    folder = Path(sys.argv[-1])
    about = json.loads((folder / deaths.ABOUT).read_bytes())
    scribe, has_copied = _Scribe(folder, about["level"]), threading.Event()

    def watch() -> None:
        # The end of the pipe is not enough: the session's children can keep it open.
        status = None
        with contextlib.suppress(psutil.Error):
            status = system.wait_for_end(psutil.Process(about["pid"]))
        has_copied.wait(0.5)
        if not scribe.has_ended_well:
            deaths.settle(folder, status, just_ended=True)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        scribe.copy_all()
    except OSError:
        os.close(0)  # Nobody reads any more. The session now finds that out, as it would have.
    has_copied.set()
    if not scribe.has_ended_well:
        watcher.join()
