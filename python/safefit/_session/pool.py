"""The supervisors that this process has started, and what it remembers between calls."""

from __future__ import annotations

import ast
import atexit
import collections
import contextlib
import os
import subprocess
import sys
import threading
import weakref
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable

import psutil

from .. import _frontend
from .._process import channel, system
from .._runs import directory
from .._runs.record import Run
from .._standalone import dependencies
from ..errors import SafefitError

if TYPE_CHECKING:
    from .structure import WarmModels

_LAUNCHER = str(Path(__file__).parents[1] / "_launch.py")


def launcher(role: str) -> list[str]:
    return [sys.executable, _LAUNCHER, *dependencies.in_use(), role]


class Supervisor:
    def __init__(self) -> None:
        key = os.urandom(32)
        self._process = subprocess.Popen(
            [*launcher("supervisor"), str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=Path(sys.executable).anchor,  # Windows cannot remove a folder that a process works in.
            **system.spawn_options(),
        )
        assert self._process.stdin
        with contextlib.suppress(OSError), self._process.stdin:
            self._process.stdin.write(f"{key.hex()}\n".encode())
        self.connection = channel.connect(self._read_address(), key)
        self.job: Any = None
        self.hosts_r = False
        self.worker: psutil.Process | None = None
        self._models: WarmModels | None = None
        self.recent_job_folders: collections.deque[Path] = collections.deque(maxlen=directory.KEEP_DATA_OF)

    @property
    def models(self) -> WarmModels:
        from .structure import WarmModels  # It needs NumPy, and running a script does not.

        self._models = self._models or WarmModels()
        return self._models

    def is_free(self) -> bool:
        return self.job is None or bool(self.job.has_finished())

    def _read_address(self) -> str:
        assert self._process.stdout
        printed = []
        for line in self._process.stdout:
            if line.startswith(b"safefit listens at "):
                return str(ast.literal_eval(line.decode().split(" at ", 1)[1]))
            printed.append((" ", line.decode(errors="replace").rstrip()))
        raise SafefitError(f"The supervisor process did not start with {sys.executable}.", printed[-5:])

    def is_alive(self) -> bool:
        return not self.connection.closed and self._process.poll() is None

    def last_words(self) -> str:
        assert self._process.stdout
        return "" if self._process.poll() is None else self._process.stdout.read().decode(errors="replace")

    def close(self, *, at_once: bool = False) -> None:
        # The id of a worker that ended long ago may be another process's by now.
        was_alive_recently = self.job is not None or bool(self.worker and self.worker.is_running())
        with contextlib.suppress(OSError):
            self.connection.send({"type": "quit"})
        self.connection.close()
        try:
            self._process.wait(0 if at_once else 8)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        if self.worker and was_alive_recently and self._process.returncode != 0:
            system.kill_group(self.worker.pid)
            with contextlib.suppress(psutil.Error):
                for process in (*self.worker.children(recursive=True), self.worker):
                    process.kill()
        self._models = None

    def __del__(self) -> None:
        if self._process.stdout:
            self._process.stdout.close()


class Pool:
    def __init__(self) -> None:
        self.pid = os.getpid()
        self.supervisors: list[Supervisor] = []
        self._lock = threading.RLock()
        # From before a job is packed until its result has been taken, no other thread may have it.
        self._leases: weakref.WeakKeyDictionary[Any, tuple[Supervisor, int]] = weakref.WeakKeyDictionary()
        self.last_run: Run | None = None
        self.cure: dict[str, Any] = {}
        self.known_faults: list[str] = []
        self.last_checkup: Any = None
        self.already_said: set[str] = set()
        self.has_heard_of_death = False
        self.steps: Any = None  # The open job of single steps, if there is one.
        self.after_failure: Callable[[], None] = lambda: None

    def end_steps(self) -> None:
        if self.steps:
            self.steps.end()

    def _idle(self) -> list[Supervisor]:
        leased = [one for one, thread in self._leases.values() if thread != threading.get_ident()]
        return [one for one in list(self.supervisors) if one not in leased and one.is_free()]

    def idle_supervisor(self, holder: Any = None) -> Supervisor:
        """Any other idle one is ended, so that no worker keeps a GPU from the next."""
        with self._lock:
            idle = self._idle()
            chosen = next((s for s in idle if s.is_alive()), None)
            for other in idle:
                if other is not chosen:
                    self.discard(other)
            if chosen is None:
                chosen = Supervisor()
                self.supervisors.append(chosen)
            if holder:
                self._leases[holder] = chosen, threading.get_ident()
            return chosen

    def release(self, holder: Any) -> None:
        with self._lock:
            self._leases.pop(holder, None)

    def open_jobs(self) -> list[Any]:
        """Unlike `busy_jobs`, this reads no messages."""
        return [supervisor.job for supervisor in self.supervisors if supervisor.job]

    def busy_jobs(self) -> list[Any]:
        return [s.job for s in list(self.supervisors) if s.job and not s.job.has_finished()]

    def discard(self, supervisor: Supervisor, *, at_once: bool = False) -> None:
        supervisor.close(at_once=at_once)
        if supervisor in self.supervisors:
            self.supervisors.remove(supervisor)

    def stop_idle(self) -> int:
        self.end_steps()
        with self._lock:
            idle = self._idle()
            running = sum(bool(s.worker and s.worker.is_running()) for s in idle)
            for supervisor in idle:
                self.discard(supervisor)
        self.cure = {}
        self.already_said.clear()
        return running

    def is_news(self, key: str) -> bool:
        is_new = key not in self.already_said
        self.already_said.add(key)
        return is_new


_pool = Pool()


def current() -> Pool:
    """A forked child starts with none, since it cannot share its parent's channels."""
    global _pool
    if _pool.pid != os.getpid():
        _pool = Pool()
    return _pool


def idle_seconds() -> float:
    from .._config import parsers

    text = _frontend.current().environment().get("SAFEFIT_IDLE_TIMEOUT", "300")
    try:
        return parsers.seconds(text)
    except ValueError as error:
        raise SafefitError(f"SAFEFIT_IDLE_TIMEOUT must be {error}, not {text!r}.") from None


@atexit.register
def _close_all() -> None:
    for supervisor in list(current().supervisors):
        current().discard(supervisor)
