"""Calls a Python or R function, and stores what it returns or raises."""

from __future__ import annotations

import contextlib
import random
from pathlib import Path
from typing import Any

import numpy as np

from .. import _frontend
from .._graph import paths
from .._protocol.messages import Saving, Task, Warned
from .._standalone.switches import after_import
from .._store import directory
from .._sync import copy, r_code, values
from .link import Link, RError
from .runtime import Runtime

_MOST_NAMED = 5


def _seed_everything(seed: int) -> None:
    def seed_keras(keras: Any) -> None:
        if hasattr(getattr(keras, "utils", None), "set_random_seed"):  # Since 2.7.
            keras.utils.set_random_seed(seed)

    random.seed(seed)
    np.random.seed(seed)
    after_import("tensorflow", lambda tf: tf.random.set_seed(seed))
    for name in ("keras", "tf_keras"):
        after_import(name, seed_keras)


def run(task: Task, runtime: Runtime, link: Link) -> None:
    folder = task.folder
    call = copy.load(folder / directory.JOB / copy.CALL)
    if isinstance(call, r_code.RValue):
        item = None
        if task.seed is not None:
            _seed_everything(task.seed)
            item = copy.load(folder / directory.JOB / copy.ITEM)
        outcome = _frontend.r_host().call_function(call.capsule(), item and item.capsule())
        link.tell(Saving())
        # Without globals, which would overwrite the user's own on arrival.
        result = r_code.RValue(outcome["box"], "the result", with_globals=False)
        _deliver(link, folder, result, warns=not outcome["error"])
        if outcome["error"]:
            raise RError(outcome["error"])
        return
    function, args, kwargs = call
    try:
        value = function(*args, **kwargs)
    except Exception as error:
        with contextlib.suppress(Exception):
            _deliver(link, folder, error, warns=False)
        raise
    link.tell(Saving())
    _deliver(link, folder, value, warns=True)


def _deliver(link: Link, folder: Path, value: Any, *, warns: bool) -> None:
    """The work is done, so one part that cannot travel must not cost all the rest."""
    contents, mirror = copy.pack(value, name="result", strict=False)
    for lost in mirror.left_behind[:_MOST_NAMED] if warns else ():
        where = paths.describe(lost.culprit, (value,), "result") or "a part of its value"
        link.tell(
            Warned(f"The function ran, but {where} is {lost.description}, which cannot leave the worker.")
        )
    link.deliver(folder, contents, values.names(mirror))
