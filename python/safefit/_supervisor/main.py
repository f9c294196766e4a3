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

import psutil

from .._process import system
from .._process.channel import Message, Peer
from .._runs import directory
from .run import supervise
from .station import SessionGone, Station

# Pruning reads every run's record, which a loop of short calls should not wait for.
_QUIET_SECONDS = 1.0
_RUNS_BETWEEN_PRUNINGS = 50


def main() -> None:
    system.become_supervisor()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    inbox: queue.Queue[tuple[Peer, Message | None]] = queue.Queue()
    scratch = Path(tempfile.mkdtemp(prefix="safefit-"))
    session = Peer(bytes.fromhex(sys.stdin.readline()), inbox, scratch)
    station = Station(session, psutil.Process(int(sys.argv[-1])), inbox)
    print(f"safefit listens at {session.address!a}", flush=True)
    try:
        with contextlib.suppress(SessionGone):
            _serve(station)
    finally:
        station.end_worker()
        station.release_data()
        station.prune()
        shutil.rmtree(scratch, ignore_errors=True)


def _serve(station: Station) -> None:
    idle_since, idle_limit = time.monotonic(), 0.0
    while True:
        sender, message = station.next_message(0.25)
        if sender is station.session and message and message["type"] in ("run", "warm"):
            if message["type"] == "run":
                supervise(station, message)
                _tidy(station, message)
            else:
                with contextlib.suppress(OSError):  # The run that follows reports it.
                    station.worker_for(message["launch"], message["settings"])
            idle_since, idle_limit = time.monotonic(), message["idle_seconds"]
        elif (station.worker or station.spent) and time.monotonic() - idle_since > idle_limit:
            station.end_worker()
            station.release_data()
        if station.unpruned >= _RUNS_BETWEEN_PRUNINGS or time.monotonic() - idle_since > _QUIET_SECONDS:
            station.prune()


def _tidy(station: Station, request: Message) -> None:
    if request["is_in_cache"]:
        # Kept while the worker is warm, so that the next job can link to unchanged data.
        folder = Path(request["dir"])
        if not directory.worth_keeping(folder, request["record"]):
            station.spent.append(folder)
        station.release_data(keep=directory.KEEP_DATA_OF)
        station.unpruned += 1
        station.last_folder = folder
