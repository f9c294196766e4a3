"""Calls a Python or R function, and stores what it returns or raises."""

from __future__ import annotations

import contextlib
import random
from pathlib import Path
from typing import Any

import numpy as np

from .. import _frontend
from .._mirror import parcel, r_code
from .._process.channel import Message
from .._runs import directory
from .._standalone.switches import after_import
from .link import Link, RError


def _seed_everything(seed: int) -> None:
    def seed_keras(keras: Any) -> None:
        if hasattr(getattr(keras, "utils", None), "set_random_seed"):  # Since 2.7.
            keras.utils.set_random_seed(seed)

    random.seed(seed)
    np.random.seed(seed)
    after_import("tensorflow", lambda tf: tf.random.set_seed(seed))
    for name in ("keras", "tf_keras"):
        after_import(name, seed_keras)


def run(job: Message, link: Link) -> None:
    folder = Path(job["dir"])
    call = parcel.load(folder / directory.JOB / parcel.CALL)
    if isinstance(call, r_code.RValue):
        item = None
        if "seed" in job:
            _seed_everything(job["seed"])
            item = parcel.load(folder / directory.JOB / parcel.ITEM)
        outcome = _frontend.current().r.call_function(call.capsule(), item and item.capsule())
        link.emit("saving")
        # Without globals, which would overwrite the user's own on arrival.
        result = r_code.RValue(outcome["box"], "the result", with_globals=False)
        parcel.save(folder / directory.RESULT, result, name="result", strict=not outcome["error"])
        if outcome["error"]:
            raise RError(outcome["error"])
        return
    function, args, kwargs = call
    try:
        value = function(*args, **kwargs)
    except Exception as error:
        with contextlib.suppress(Exception):
            parcel.save(folder / directory.RESULT, error, name="error")
        raise
    link.emit("saving")
    parcel.save(folder / directory.RESULT, value, name="result")
