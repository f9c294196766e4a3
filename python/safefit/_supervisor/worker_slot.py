"""What a supervisor holds between runs: its session, and at most one worker."""

from __future__ import annotations

import queue
import time
from pathlib import Path
from typing import Any, Mapping

import psutil

from .._installation import repairs
from .._os import system
from .._os.channel import Peer
from .._protocol.messages import Launch, Message, Quit
from .._store import retention
from .worker_process import WorkerProcess

_SESSION_CHECK_SECONDS = 0.25
# Pruning reads every run's record, which a loop of short calls should not wait for.
_QUIET_SECONDS = 1.0
_RUNS_BETWEEN_PRUNINGS = 50


class SessionGone(Exception):
    pass


class WorkerSlot:
    def __init__(
        self,
        session: Peer,
        session_process: psutil.Process,
        inbox: queue.Queue[tuple[Peer, Message | None]],
    ) -> None:
        self.session = session
        self.worker: WorkerProcess | None = None
        self.spent: list[Path] = []
        self.unpruned = 0
        self.last_folder: Path | None = None
        self._session_process = session_process
        self._inbox = inbox
        self._checked_at = 0.0

    def next_message(self, timeout: float) -> tuple[Peer | None, Message | None]:
        # The channel alone is not proof: a forked child of the session can keep it open.
        if time.monotonic() - self._checked_at > _SESSION_CHECK_SECONDS:
            self._checked_at = time.monotonic()
            if not system.is_running(self._session_process):
                raise SessionGone
        try:
            sender, message = self._inbox.get(timeout=timeout)
        except queue.Empty:
            return None, None
        if sender is self.session and (message is None or isinstance(message, Quit)):
            raise SessionGone
        return sender, message

    def worker_for(self, launch: Launch, settings: Mapping[str, Any]) -> WorkerProcess:
        env = repairs.environment_for(launch, settings)
        if not (self.worker and self.worker.can_take(launch, settings, env)):
            self.end_worker()
            self.worker = WorkerProcess(launch, settings, env, self._inbox)
        self.worker.take(launch, settings, env)
        return self.worker

    def end_worker(self) -> None:
        worker, self.worker = self.worker, None
        if worker:
            worker.end()
            worker.discard_files()

    def prune_if_due(self, idle_seconds: float) -> None:
        if self.unpruned >= _RUNS_BETWEEN_PRUNINGS or idle_seconds > _QUIET_SECONDS:
            self.prune()

    def prune(self) -> None:
        if self.unpruned and self.last_folder:
            self.unpruned = 0
            retention.prune(spare=[self.last_folder, *self.spent])

    def release_data(self, keep: int = 0) -> None:
        while len(self.spent) > keep:
            retention.drop_job_unless_in_use(self.spent.pop(0))
