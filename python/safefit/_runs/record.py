"""The run record, as users see it."""

from __future__ import annotations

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
    of the first failure. `exact` is False where a resumed fit may differ from an unbroken one, and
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
