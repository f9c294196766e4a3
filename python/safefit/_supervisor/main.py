"""The supervisor's life: serve one session, and leave nothing behind when it goes."""

from __future__ import annotations

import contextlib
import queue
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Iterator

import psutil

from .._os import system
from .._os.channel import Message, Peer
from .._protocol import messages
from .._store import retention
from . import run
from .worker_slot import SessionGone, WorkerSlot


def main() -> None:
    with serving_session() as (slot, _):
        serve(slot)


@contextlib.contextmanager
def serving_session() -> Iterator[tuple[WorkerSlot, queue.Queue[Any]]]:
    system.become_supervisor()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    inbox: queue.Queue[tuple[Peer, Message | None]] = queue.Queue()
    scratch = Path(tempfile.mkdtemp(prefix="safefit-"))
    session = Peer(bytes.fromhex(sys.stdin.readline()), inbox, scratch)
    slot = WorkerSlot(session, psutil.Process(int(sys.argv[-1])), inbox)
    print(f"safefit listens at {session.address!a}", flush=True)
    try:
        with contextlib.suppress(SessionGone):
            yield slot, inbox
    finally:
        slot.end_worker()
        slot.release_data()
        slot.prune()
        shutil.rmtree(scratch, ignore_errors=True)


def serve(slot: WorkerSlot) -> None:
    idle_since, idle_limit = time.monotonic(), 0.0
    while True:
        _, message = slot.next_message(0.25)  # Between runs, a worker's messages and those for it are stale.
        if isinstance(message, messages.Start):
            run.supervise(slot, message)
            tidy(slot, message)
            idle_since, idle_limit = time.monotonic(), message.task.idle_seconds
        elif isinstance(message, messages.Warm):
            with contextlib.suppress(OSError):  # The run that follows reports it.
                slot.worker_for(message.launch, message.settings)
            idle_since, idle_limit = time.monotonic(), message.idle_seconds
        elif isinstance(message, messages.Rewrite):
            run.save(message.folder, message.record)
            slot.session.send(messages.Finished(message.record))
        elif (slot.worker or slot.spent) and time.monotonic() - idle_since > idle_limit:
            slot.end_worker()
            slot.release_data()
        slot.prune_if_due(time.monotonic() - idle_since)


def tidy(slot: WorkerSlot, start: messages.Start) -> None:
    if start.is_in_cache:
        # Kept while the worker is warm, so that the next job can link to unchanged data.
        if not retention.worth_keeping(start.task.folder, start.record):
            slot.spent.append(start.task.folder)
        slot.release_data(keep=retention.KEEP_DATA_OF)
        slot.unpruned += 1
        slot.last_folder = start.task.folder
