"""Weights files: a plain npz, with an array for each variable and one of pickled details."""

from __future__ import annotations

import pickle
from pathlib import Path
from typing import Any, Mapping, NamedTuple

import numpy as np

from . import directory

_DETAILS = "safefit"


class Snapshot(NamedTuple):
    values: dict[int, Any]
    details: dict[str, Any]


def save(path: Path, snapshot: Snapshot, names: Mapping[int, str], *, durable: bool = False) -> None:
    strings = {n: value for n, value in snapshot.values.items() if value.dtype == object}
    arrays = {
        f"{number}:{names[number]}": _portable(value)
        for number, value in snapshot.values.items()
        if number not in strings
    }
    arrays[_DETAILS] = np.frombuffer(pickle.dumps((snapshot.details, strings), 5), np.uint8)
    with directory.replacing(path, durable=durable) as file:
        np.savez(file, **arrays)


def _portable(value: Any) -> Any:
    is_numpys_own = value.dtype.type.__module__ == "numpy"
    return value if is_numpys_own else value.view(f"V{value.dtype.itemsize}")


def load_details(path: Path) -> dict[str, Any]:
    with np.load(path) as file:
        return dict(pickle.loads(file[_DETAILS].tobytes())[0])


def load(path: Path) -> Snapshot:
    with np.load(path) as file:
        details, values = pickle.loads(file[_DETAILS].tobytes())
        values.update({int(k.partition(":")[0]): file[k] for k in file.files if k != _DETAILS})
    return Snapshot(values, details)
