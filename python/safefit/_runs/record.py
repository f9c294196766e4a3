"""The run record, as users see it."""

from __future__ import annotations

import contextlib
import dataclasses
import platform
import time
from pathlib import Path
from typing import Any, Mapping

from .._diagnosis.diagnosis import Diagnosis
from .._version import VERSION
from . import directory


@dataclasses.dataclass(frozen=True)
class Run:
    """One call under supervision, with every attempt that it took.

    `status` is running, ok, recovered, crashed, error, timeout or interrupted. `diagnosis` is that
    of the first failure. `exact` is False where the result may differ from plain Keras', and
    `inexact_because` then says why.
    """

    kind: str
    status: str
    attempts: list[dict[str, Any]]
    diagnosis: Diagnosis | None
    settings: dict[str, dict[str, Any]]
    device: str | None
    history: dict[str, list[Any]] | None
    params: dict[str, Any] | None
    epoch: int | None
    checkpoint_epoch: int | None
    exact: bool
    inexact_because: str | None
    versions: dict[str, str]
    log: str
    dir: str


def new_record(kind: str, settings: Mapping[str, Any], control: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "format": directory.FORMAT,
        "kind": kind,
        "status": "running",
        "started": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
        "versions": {"safefit": VERSION, "python": platform.python_version(), "system": platform.platform()},
        "settings": {"asked": dict(settings), "in_effect": {}},
        "control": dict(control),
        "attempts": [],
        **dict.fromkeys(("diagnosis", "device", "epoch", "checkpoint_epoch", "history", "error")),
    }


def lost_attempt(record: Mapping[str, Any], changes: Mapping[str, Any], *, is_late: bool) -> dict[str, Any]:
    """The entry of an attempt whose supervisor did not live to write one."""
    # The record is saved only now and then, and the checkpoint can be further on.
    epoch = max(record["epoch"] or 0, record["checkpoint_epoch"] or 0) or None
    return {
        **dict.fromkeys(("signal", "exit_status")),
        "attempt": len(record["attempts"]) + 1,
        "outcome": "timeout" if is_late else "crash",
        "cause": "time-limit" if is_late else "killed",
        "summary": "The process that supervises it was ended, or stopped.",
        "limit": "timeout" if is_late else None,
        "epoch": epoch,
        "seconds": 0.0,
        "peak_memory": 0,
        "changes": dict(changes),
    }


def fall_back_to_checkpoint(folder: Path, record: dict[str, Any]) -> None:
    """The file is the truth: a worker can die between writing it and saying so."""
    record.update(history=record["history"] and {}, checkpoint_epoch=None)
    if (folder / directory.CHECKPOINT).exists():
        from . import snapshot

        with contextlib.suppress(Exception):  # Whoever loads it next says that it is damaged.
            details = snapshot.load_details(folder / directory.CHECKPOINT)
            record.update(history=details["plain_history"], checkpoint_epoch=details["epoch"])


def to_run(folder: Path, record: Mapping[str, Any]) -> Run:
    stored = {field.name: record.get(field.name) for field in dataclasses.fields(Run)}
    stored.update(
        diagnosis=record.get("diagnosis") and Diagnosis(**record["diagnosis"]),
        history=_with_numbers(record.get("history")),
        exact=not record.get("inexact_because"),
        log=str(folder / directory.LOG),
        dir=str(folder),
    )
    return Run(**stored)  # type: ignore[arg-type]


def _with_numbers(history: Any) -> Any:
    if isinstance(history, dict):
        return {name: _with_numbers(values) for name, values in history.items()}
    if isinstance(history, list):
        return [_with_numbers(value) for value in history]
    return float(history) if history in ("NaN", "Infinity", "-Infinity") else history
