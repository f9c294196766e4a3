"""Runs fit, predict or evaluate on the worker's copy of the model."""

from __future__ import annotations

import contextlib
import pickle
from pathlib import Path
from typing import Any

from .._mirror import values
from .._process.channel import Message
from .._runs import data_store, directory, model_files
from . import data, proxies
from .checkpoints import Checkpoints
from .link import Link
from .progress import Progress
from .runtime import Runtime
from .steps_job import Steps
from .twin import Twin

_kept: list[Twin] = []  # The last job's model, with its traced functions.


def run(job: Message, runtime: Runtime, link: Link) -> None:
    folder = Path(job["dir"])
    reused = _kept.pop() if _kept else None
    if not (reused and job["reuse"] and job["reuse"]["run"] == reused.run):
        reused = None
    twin = Twin(folder, runtime, reused, job["reuse"])
    session = proxies.Session(link, twin)
    arguments = data_store.load(folder / directory.JOB, model_files.DATA)
    link.emit("progress", warming_up=True, took_steps=False)
    inputs = data.Inputs(session, job["served"])
    arguments = inputs.open(arguments)
    progress = Progress(twin, link)
    callbacks = [
        proxies.callback(session, item) if isinstance(item, model_files.SessionCallback) else item
        for item in twin.callbacks
        if job["attached"] or not isinstance(item, model_files.SessionCallback)
    ]
    callbacks.append(progress.callback())
    checkpoints = None
    if job["kind"] == "fit":
        checkpoints = Checkpoints(folder, twin, link, progress, inputs)
        callbacks = checkpoints.prepare(arguments, callbacks)
    before = None if checkpoints else values.read(twin.mirror)
    if job["kind"] == "steps":
        if Steps(twin, link, runtime).serve(job["idle_seconds"]):
            _save_result(folder, twin, link, progress, None, finished=True)
            _kept.append(twin)
        return
    method = twin.adapter.own_method(twin.model, job["kind"]) if twin.details["skip_override"] else None
    arguments.update({} if job["kind"] == "adapt" else {"callbacks": callbacks})
    try:
        value = (method or getattr(type(twin.model), job["kind"]))(twin.model, **arguments)
    except Exception:
        # As under fit(), the model keeps the training done so far.
        with contextlib.suppress(Exception):
            _save_result(folder, twin, link, progress, None, finished=False)
        raise
    _save_result(folder, twin, link, progress, None if checkpoints else value, finished=True, since=before)
    _kept.append(twin)


def _save_result(folder: Path, twin: Twin, link: Link, progress: Progress, value: Any, **how: Any) -> None:
    with link.talking:
        link.emit("saving", record={"timing": progress.timing()})
        details = {**progress.details(), "value": pickle.dumps(value, 5)}
        twin.save_result(folder / directory.RESULT, details, **how)
        link.emit("state", record={"has_result": True})
