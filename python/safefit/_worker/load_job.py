"""Loads a saved model, to show that a process survives it."""

from __future__ import annotations

import importlib
from pathlib import Path

from .._mirror import parcel
from .._process.channel import Message
from .._runs import directory
from .runtime import Runtime


def run(job: Message, runtime: Runtime) -> None:
    assert runtime.adapter
    (module, name), args, kwargs, custom = parcel.load(Path(job["dir"], directory.JOB, parcel.CALL))
    known = runtime.adapter.custom_objects()
    before = dict(known)
    known.update(custom)
    try:
        getattr(importlib.import_module(module), name)(*args, **kwargs)
    finally:
        known.clear()
        known.update(before)
