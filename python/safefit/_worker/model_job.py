"""Runs fit, predict or evaluate on the worker's copy of the model."""

from __future__ import annotations

import pickle
from pathlib import Path
from typing import Any

from .._adapters import tf_private
from .._mirror import values
from .._process.channel import Message
from .._runs import data_store, directory, exactness, model_files
from . import data, proxies
from .checkpoints import Checkpoints
from .link import Link
from .progress import Progress
from .runtime import Runtime
from .steps_job import Steps
from .twin import ModelMismatch, Twin

_kept: dict[str, Twin] = {}  # Models with their traced functions, by the run that last used them.


def run(job: Message, runtime: Runtime, link: Link) -> None:
    folder = Path(job["dir"])
    reused = _kept.pop(job["reuse"]["run"], None) if job["reuse"] else None
    for name in _kept.keys() - set(job["keep"]):
        del _kept[name]
    if job["reseeded"]:
        tf_private.forget_kernels()
    twin = Twin(folder, runtime, link, reused, job["reuse"])
    link.emit("state", record={"reused": reused is not None})
    session = proxies.Session(link, twin)
    arguments = data_store.load(folder / directory.JOB, model_files.DATA)
    link.emit("progress", warming_up=True, took_steps=False)
    inputs = data.Inputs(session, job["served"])
    link.doubt(exactness.of_inputs(arguments, job["served"], is_resumed=twin.resumed is not None))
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

    def deliver(value: Any = None, **how: Any) -> None:
        with link.talking:
            link.emit("saving", record={"timing": progress.timing(), "draws": _draws(twin, job["kind"])})
            details = {**progress.details(), "value": pickle.dumps(value, 5), "shuffles": inputs.passes()}
            link.deliver(folder, *twin.result(details, **how))

    if job["kind"] == "steps":
        if Steps(twin, link, runtime).serve(job["idle_seconds"]):
            deliver(finished=True)
            _kept[twin.run] = twin
        return
    method = twin.adapter.own_method(twin.model, job["kind"]) if twin.details["skip_override"] else None
    arguments.update({} if job["kind"] == "adapt" else {"callbacks": callbacks})
    try:
        value = (method or getattr(type(twin.model), job["kind"]))(twin.model, **arguments)
    except ModelMismatch:
        raise
    except Exception:
        try:  # As under fit(), the model keeps the training done so far.
            deliver(finished=False)
        except Exception as error:
            link.warn(f"The training since the last checkpoint could not be brought back: {error}")
        raise
    deliver(None if checkpoints else value, finished=True, since=before)
    _kept[twin.run] = twin


def _draws(twin: Twin, kind: str) -> list[str]:
    """The traces that this job has used, and whose seeded random operations count their draws."""
    used = tf_private.TRACES.get(kind, ())
    for name in used:
        function = getattr(twin.model, name, None)
        if name not in twin.draws and function:
            twin.draws[name] = tf_private.counts_draws(function)
    return [name for name in used if twin.draws.get(name)]
