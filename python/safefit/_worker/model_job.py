"""Runs one of a model's methods on the worker's copy of it."""

from __future__ import annotations

import functools
import pickle
from typing import Any

from .._protocol import exactness, messages
from .._protocol.messages import Task
from .._protocol.stand_ins import SessionCallback
from .._store import data_store, directory, model_files
from .._sync import values
from .._sync.callbacks import redirect
from .._sync.worker_copy import ModelMismatch, WorkerCopy
from . import data, proxies
from .checkpoints import Checkpoints
from .link import Link
from .progress import Progress, keras_callback
from .runtime import Runtime

_kept: dict[str, WorkerCopy] = {}  # Models with their traced functions, by the run that last used them.


class ModelJob:
    def __init__(self, task: Task, runtime: Runtime, link: Link) -> None:
        self._task, self._link = task, link
        reused = _kept.pop(task.reuse.run, None) if task.reuse else None
        for name in _kept.keys() - set(task.keep):
            del _kept[name]
        if task.is_reseeded:
            runtime.adapter.backend.restart_draws()
        self._is_reused = reused is not None
        self.copy = copy = WorkerCopy(task.folder, runtime.adapter, link.tell, reused, task.reuse)
        if not reused and task.operation.owner == "model":
            runtime.apply_settings(copy, copy.model)
        runtime.uses_xla = bool(getattr(copy.model, "_jit_compile", False))
        if task.operation.takes_callbacks:
            runtime.loops.begin(runtime.adapter, copy.details["max_steps"])
        link.tell(messages.Progress(is_warming_up=True))
        self.session = proxies.Session(link, copy)
        self.inputs, self.progress = data.Inputs(self.session, task.served), Progress(copy, link)

    def deliver(self, value: Any = None, *, finished: bool, since: values.Values | None = None) -> None:
        with self._link.talking:
            self._link.tell(messages.Saving(self.progress.timing(), self._draws(), self._is_reused))
            details = {"value": pickle.dumps(value, 5), "shuffles": self.inputs.passes()}
            result = self.copy.result({**self.progress.details(), **details}, finished=finished, since=since)
            self._link.deliver(self._task.folder, *result)
        if finished:
            _kept[self.copy.run] = self.copy

    def _draws(self) -> list[str]:
        """The traces that this job has used, and whose seeded random operations count their draws."""
        copy, used = self.copy, self._task.operation.traces
        for name in used:
            function = getattr(copy.model, name)
            if name not in copy.draws and function:
                copy.draws[name] = copy.adapter.backend.counts_draws(function)
        return [name for name in used if copy.draws.get(name)]


def run(task: Task, runtime: Runtime, link: Link) -> None:
    job, operation = ModelJob(task, runtime, link), task.operation
    copy = job.copy
    arguments = data_store.load(task.folder / directory.JOB, model_files.DATA)
    link.doubt(exactness.of_inputs(arguments, task.served, is_resumed=copy.resumed is not None))
    arguments = job.inputs.open(arguments)
    for outlet in task.outlets:
        writer = copy.callbacks[outlet.position]
        copy.overrides.make(writer, functools.partial(redirect, writer, outlet))
    callbacks = [
        proxies.callback(job.session, item) if isinstance(item, SessionCallback) else item
        for item in copy.callbacks
        if task.is_attached or not isinstance(item, SessionCallback)
    ]
    callbacks.append(job.progress.callback())
    if copy.adapter.backend.strategy():
        ends = dict.fromkeys(("on_train_end", "on_test_end", "on_predict_end"), job.inputs.wait_for_readers)
        callbacks.append(keras_callback(copy, **ends))
    if operation.checkpoints:
        callbacks = Checkpoints(task, copy, link, job.progress, job.inputs).prepare(arguments, callbacks)
    arguments.update({"callbacks": callbacks} if operation.takes_callbacks else {})
    before = None if operation.checkpoints else values.read(copy.mirror)
    method = copy.adapter.own_method(copy.model, operation.kind) if copy.details["skip_override"] else None
    try:
        value = (method or getattr(type(copy.model), operation.kind))(copy.model, **arguments)
    except ModelMismatch:
        raise
    except Exception:
        try:  # As under fit(), the model keeps the training done so far.
            job.deliver(finished=False)
        except Exception as error:
            link.tell(
                messages.Warned(f"The training since the last checkpoint could not be brought back: {error}")
            )
        raise
    job.deliver(None if operation.checkpoints else value, finished=True, since=before)
