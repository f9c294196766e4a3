"""A model's pickled objects, and whether a warm worker still has them, traced."""

from __future__ import annotations

import operator
from typing import Any, NamedTuple

from .._graph.mirror import Mirror
from .._keras import Adapter
from .._protocol.messages import Reuse, Task
from .stored_values import StoredValues

_MOST_OTHERS = 3


class Structure:
    def __init__(self, adapter: Adapter, model: Any) -> None:
        self._adapter, self.model = adapter, model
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
    stored: StoredValues
    counts_draws: bool


class WarmModels:
    """What a worker holds: the last model, and a few others whose traces count their random draws."""

    def __init__(self) -> None:
        self.kept: list[Kept] = []
        self._latest: Kept | None = None
        self._seed: Any = None

    def nearest(self, model: Any) -> Kept | None:
        return next((kept for kept in self.kept if kept.structure.model is model), self._latest)

    def begin_job(self, adapter: Adapter, model: Any, reuse: Reuse | None, task: Task) -> None:
        """Put in `task` what the worker must know of its models."""
        task.reuse = reuse and reuse._replace(is_latest=bool(self._latest and reuse.run == self._latest.run))
        others = [kept for kept in self.kept if kept.counts_draws and kept.structure.model is not model]
        self.kept, self._latest = others[-_MOST_OTHERS:], None
        task.keep = tuple(kept.run for kept in self.kept)
        seed, self._seed = self._seed, adapter.backend.seed_identity()
        task.is_reseeded = seed is not self._seed

    def add(self, kept: Kept) -> None:
        self.kept, self._latest = [*self.kept, kept], kept

    def note_other_code(self) -> None:
        """R code brings globals, which the last model may share."""
        self._latest = None


def prepare(adapter: Adapter, model: Any, kept: Kept | None) -> tuple[Structure, Reuse | None]:
    """The structure to send, and how the worker's own copy can stand in for it, if it can."""
    is_unchanged = kept is not None and kept.structure.is_current(model)
    structure = kept.structure if kept and is_unchanged else Structure(adapter, model)
    if kept is None or kept.structure.data != structure.data or kept.mirror.number_of(model) is None:
        return structure, None
    numbers = kept.mirror.numbers_of(structure.mirror.nodes)
    # Equal pickles show equal contents, and an unchanged mirror shows the same objects.
    if not is_unchanged and kept.mirror.changes(number for number in numbers if number is not None):
        return structure, None
    return structure, Reuse(kept.run, numbers)
