"""The values of a mirror's variables, keyed by node number."""

from __future__ import annotations

from typing import Any, Dict, Iterable

from .._adapters import objects
from .mirror import Mirror

Values = Dict[int, Any]


def read(mirror: Mirror, numbers: Iterable[int] | None = None) -> Values:
    chosen = mirror.variables if numbers is None else numbers
    values = {number: objects.read_value(mirror.variables[number]) for number in chosen}
    return {number: value for number, value in values.items() if value is not None}


def write(mirror: Mirror, values: Values) -> None:
    for number, value in values.items():
        objects.write_value(mirror.variables[number], value)


def names(mirror: Mirror) -> dict[int, str]:
    return {number: objects.variable_name(v) for number, v in mirror.variables.items()}


def same(a: Any, b: Any) -> bool:
    if a is None or b is None or a.shape != b.shape:
        return a is b
    if a.dtype == object:
        return bool((a == b).all())
    return bool(a.__array_interface__ == b.__array_interface__ or a.tobytes() == b.tobytes())
