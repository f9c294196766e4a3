"""Loads a saved model, to show that a process survives it."""

from __future__ import annotations

import importlib

from .._protocol.messages import Task
from .._store import directory
from .._sync import copy
from .link import Link
from .runtime import Runtime


def run(task: Task, runtime: Runtime, link: Link) -> None:
    (module, name), args, kwargs, custom = copy.load(task.folder / directory.JOB / copy.CALL)
    known = runtime.adapter.custom_objects()
    before = dict(known)
    known.update(custom)
    try:
        getattr(importlib.import_module(module), name)(*args, **kwargs)
    finally:
        known.clear()
        known.update(before)
