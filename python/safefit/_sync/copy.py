"""A one-way copy of any value, models included, in one file."""

from __future__ import annotations

from pathlib import Path
from typing import IO, Any

from .._graph.mirror import Mirror
from .._store import snapshot
from . import values

CALL = "call.npz"
ITEM = "item.npz"  # For one run of many: the arguments that are its own.


def pack(value: Any, *, name: str, strict: bool = True) -> tuple[snapshot.Snapshot, Mirror]:
    mirror = Mirror(strict=strict, is_one_way=True)
    details = {"value": mirror.send(value, name=name)}
    return snapshot.Snapshot(values.read(mirror), details), mirror


def save(path: Path, value: Any, *, name: str, strict: bool = True) -> Mirror:
    contents, mirror = pack(value, name=name, strict=strict)
    snapshot.save(path, contents, values.names(mirror))
    return mirror


def load(file: Path | IO[bytes]) -> Any:
    stored, mirror = snapshot.load(file), Mirror(is_one_way=True)
    value = mirror.receive(stored.details["value"])
    values.write(mirror, stored.values)
    return value
