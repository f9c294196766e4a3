"""The session's end of its crash log: where native error output goes, and what the session is doing.

Standard error is led through the scribe, a process that outlives the session. Order is kept thus:
- Where standard output has the same destination, it goes through the same pipe.
- A terminal is led there only while TensorFlow starts, since programs that find a pipe in its place
  behave otherwise. Python's own output waits meanwhile until the scribe has caught up.
"""

from __future__ import annotations

import atexit
import contextlib
import faulthandler
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, Iterator

import psutil

from .. import _frontend
from .._calls import memory
from .._client.supervisor import launcher
from .._os import system
from .._store import directory
from . import deaths, scribe

# These raise and handle memory faults as part of their normal work.
_USES_FAULTS = re.compile(r"libjvm|libjulia")


class _Journal:
    def __init__(self) -> None:
        frontend = _frontend.current()
        self.pid, self._lock = os.getpid(), threading.RLock()
        self._is_terminal = os.isatty(2)
        is_shared = not self._is_terminal and system.have_one_destination(1, 2)
        self._real = {number: os.dup(number) for number in ((1, 2) if is_shared else (2,))}
        deaths.parent().mkdir(parents=True, exist_ok=True, mode=0o700)
        self._folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=deaths.parent()))
        about = {
            "pid": self.pid,
            "created": psutil.Process().create_time(),
            "host": platform.node(),
            "dialect": frontend.dialect.name,
            "level": frontend.log_level(),
        }
        self._doing = open(self._folder / deaths.DOING, "wb", buffering=0)  # noqa: SIM115
        self._stack = open(self._folder / deaths.STACK, "wb", buffering=0)  # noqa: SIM115
        with directory.replacing(self._folder / deaths.ABOUT) as file:
            file.write(json.dumps(about).encode())
        self._scribe = subprocess.Popen(
            [*launcher("scribe"), str(self._folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._real[2],
            bufsize=0,
            cwd=Path(sys.executable).anchor,
            **system.spawn_options(keep_console=self._is_terminal),
        )
        self._activity: dict[str, Any] = {}
        self._records_signals = not faulthandler.is_enabled()
        if self._records_signals:
            is_taken = frontend.recovers_from_faults() or _USES_FAULTS.search(str(system.loaded_libraries()))
            system.record_fatal_signals(self._stack, except_memory_faults=bool(is_taken))
        if not self._is_terminal:
            self._divert()

    def _divert(self) -> None:
        assert self._scribe.stdin
        if self._scribe.poll() is None:
            for number in self._real:
                os.dup2(self._scribe.stdin.fileno(), number)

    def _restore(self) -> None:
        assert self._scribe.stdin
        for number, real in self._real.items():
            # Whoever has redirected it since then will put it back themselves.
            if system.have_one_destination(number, self._scribe.stdin.fileno()):
                os.dup2(real, number)

    def tell(self, order: bytes) -> None:
        """Returns once the scribe has dealt with it, and with all that was written before."""
        assert self._scribe.stdin
        assert self._scribe.stdout
        with self._lock:
            if self._scribe.poll() is None:
                with contextlib.suppress(OSError):
                    self._scribe.stdin.write(scribe.MARK + order)
                    if self._scribe.stdout.read(1):
                        return
            self._restore()

    @contextlib.contextmanager
    def doing(self, what: str, circumstances: Any, is_start_up: bool) -> Iterator[None]:
        outer = self._activity
        self._note(outer if outer.get("is_start_up") else {
            "what": what, "circumstances": circumstances, "is_start_up": is_start_up
        })  # fmt: skip
        try:
            with contextlib.ExitStack() as stack:
                if is_start_up and not outer.get("is_start_up"):
                    stack.callback(self.tell, scribe.CATCH_UP)
                    if self._is_terminal:
                        stack.enter_context(self._terminal_diverted())
                yield
        finally:
            self._note(outer)

    def _note(self, activity: dict[str, Any]) -> None:
        self._activity = activity
        with contextlib.suppress(OSError):
            self._doing.seek(0)
            self._doing.write(json.dumps(activity).encode() + b"\n")

    @contextlib.contextmanager
    def _terminal_diverted(self) -> Iterator[None]:
        streams = sys.stdout, sys.stderr
        ordered = sys.stdout, sys.stderr = _InOrder(sys.stdout, self), _InOrder(sys.stderr, self)
        self._divert()
        try:
            yield
        finally:
            self._restore()
            for name, stream, stand_in in zip(("stdout", "stderr"), streams, ordered):
                stand_in.journal = None
                if getattr(sys, name) is stand_in:
                    setattr(sys, name, stream)

    @contextlib.contextmanager
    def standing_aside(self) -> Iterator[None]:
        with self._lock:
            self._restore()
            self.tell(scribe.CATCH_UP)
            try:
                yield
            finally:
                self._divert()

    def close(self) -> None:
        if self._records_signals:
            faulthandler.disable()
        self._doing.close()
        self._stack.close()
        self._restore()
        self.tell(scribe.END)


class _InOrder:
    """Stands for `sys.stdout` or `sys.stderr`. A logger that is made meanwhile keeps it for good."""

    def __init__(self, stream: Any, journal: _Journal) -> None:
        self._stream = stream
        self._is_terminal = bool(stream and stream.isatty())
        self.journal: _Journal | None = journal

    def write(self, text: str) -> Any:
        with self.journal.standing_aside() if self.journal else contextlib.nullcontext():
            count = self._stream.write(text)
            self._stream.flush()
        return count

    def isatty(self) -> bool:
        return self._is_terminal

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


_open: list[_Journal] = []


def is_open() -> bool:
    """A forked child must leave its parent's alone."""
    return bool(_open) and _open[0].pid == os.getpid()


def start() -> None:
    if not _open:
        try:
            _open.append(_Journal())
        except OSError as error:
            _frontend.current().say(f"safefit: this session has no crash log. {error}")
        else:
            memory.current().after_failure = _forget


def doing(what: str, circumstances: Any = None, *, is_start_up: bool = False) -> Any:
    """`circumstances` are those of an import that must not be repeated if the session dies here."""
    return _open[0].doing(what, circumstances, is_start_up) if is_open() else contextlib.nullcontext()


def _forget() -> None:
    """A worker's last words, once shown, must not be taken for the session's own."""
    if is_open():
        _open[0].tell(scribe.FORGET)


@atexit.register
def close() -> None:
    if is_open():
        _open.pop().close()
