"""A model's pickled objects, and whether a warm worker still has them, traced."""

from __future__ import annotations

import operator
from typing import Any, NamedTuple

from .._adapters import Adapter, tf_private
from .._mirror.mirror import Mirror
from .stored_values import StoredValues


class Structure:
    def __init__(self, adapter: Adapter, model: Any) -> None:
        self._adapter = adapter
        self._roots = model, adapter.seed_generator()
        self.mirror = Mirror()
        self.data = self.mirror.send(self._roots)
        self.description = adapter.describe(model)

    def has_roots_of(self, model: Any) -> bool:
        return all(map(operator.is_, self._roots, (model, self._adapter.seed_generator())))

    def is_current(self, model: Any) -> bool:
        """True only where that can be known without pickling again."""
        return self.has_roots_of(model) and self.mirror.sees_everything and not self.mirror.changes()


class Kept(NamedTuple):
    """The model as the last job left it. `mirror` numbers its objects as that worker does."""

    run: str
    structure: Structure
    mirror: Mirror
    seed_identity: Any
    stored: StoredValues


def seed_identity(adapter: Adapter) -> Any:
    return tf_private.seed_identity() if adapter.backend == "tensorflow" else None


def prepare(adapter: Adapter, model: Any, kept: Kept | None) -> tuple[Structure, dict[str, Any] | None]:
    """The structure to send, and how the worker's own copy can stand in for it, if it can."""
    is_unchanged = kept is not None and kept.structure.is_current(model)
    structure = kept.structure if kept and is_unchanged else Structure(adapter, model)
    if kept is None or kept.structure.data != structure.data or kept.mirror.number_of(model) is None:
        return structure, None
    numbers = kept.mirror.numbers_of(structure.mirror.nodes)
    # Equal pickles show equal contents, and an unchanged mirror shows the same objects.
    if not is_unchanged and kept.mirror.changes(number for number in numbers if number is not None):
        return structure, None
    reseeded = kept.seed_identity is not seed_identity(adapter)
    return structure, {"run": kept.run, "numbers": numbers, "reseeded": reseeded}
