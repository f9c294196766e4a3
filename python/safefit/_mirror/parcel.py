"""A one-way copy of any value, models included, in one file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from .._runs import snapshot
from . import values
from .mirror import Mirror

CALL = "call.npz"
ITEM = "item.npz"  # For one run of many: the arguments that are its own.


def save(path: Path, value: Any, *, name: str, strict: bool = True) -> Mirror:
    mirror = Mirror(strict=strict)
    details = {"value": mirror.send(value, name=name)}
    snapshot.save(path, snapshot.Snapshot(values.read(mirror), details), values.names(mirror))
    return mirror


def load(path: Path) -> Any:
    stored, mirror = snapshot.load(path), Mirror()
    value = mirror.receive(stored.details["value"])
    values.write(mirror, stored.values)
    return value
