"""A fit that goes on while the session does other things."""

from __future__ import annotations

import contextlib
import math
import numbers
import time
from typing import Any

import numpy as np

from .. import _frontend
from .._config import parsers
from .._mirror import values
from .._runs import directory
from .._runs.record import Run, to_run
from ..errors import SafefitError
from .job import Job
from .model_job import ModelJob, adapter_of


class BackgroundFit:
    """The handle that `safe_fit_bg()` returns."""

    def __init__(self, model: Any, arguments: dict[str, Any], options: tuple[Any, Any]) -> None:
        self._call = ModelJob(Job("fit", *options), adapter_of(model), model, attached=False)
        self._job = self._call.job
        self._call.pack_and_start(arguments)
        self._sent = self._look_at_model()
        self._outcome: tuple[Any, BaseException | None] | None = None

    def run(self) -> Run:
        """The run's record so far."""
        if not self._job.has_finished():
            with contextlib.suppress(SafefitError):
                record = {**directory.read_record(self._job.folder), "status": "running"}
                return to_run(self._job.folder, record)
        return self._job.run()

    def status(self) -> str:
        return self._job.record["status"] if self._job.has_finished() else "running"

    def history(self) -> dict[str, list[Any]]:
        """The metrics of the epochs that have ended."""
        return self.run().history or {}

    def wait(self, timeout: float | None = None) -> bool:
        """Whether it has ended. Interrupting the wait leaves the training running."""
        if not isinstance(timeout, (numbers.Real, type(None))):
            timeout = parsers.named("timeout", timeout, parsers.seconds)
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while not self._job.has_finished() and time.monotonic() < deadline:
            time.sleep(0.05)
        return self._job.has_finished()

    def cancel(self) -> None:
        """Stop it. `result()` then gives the model the training done so far."""
        self._job.interrupt()
        self.wait()

    def result(self, *, overwrite: bool = False) -> Any:
        """Wait, update the model and return the history, or raise what `safe_fit()` would."""
        overwrite = parsers.named("overwrite", overwrite or False, parsers.flag)
        self.wait()
        if self._outcome is None:
            if not overwrite and self._model_has_changed():
                code = _frontend.current().dialect.overwrite
                raise SafefitError(
                    "The model has changed since this fit started, so it was left as it is.",
                    [(">", f"To replace it with the background fit's, call `{code}`.")],
                )
            self._call.exchange.has_moved = overwrite
            try:
                self._outcome = self._call.collect(accept_interrupted=True), None
            except SafefitError as error:
                self._outcome = None, error
            self._sent = None
        if self._outcome[1]:
            raise self._outcome[1]
        return self._outcome[0]

    def __repr__(self) -> str:
        run = self.run()
        epochs, losses = (run.params or {}).get("epochs"), (run.history or {}).get("loss")
        parts = [
            run.status,
            run.epoch and f"epoch {run.epoch} of {epochs}",
            losses and f"loss {losses[-1]:.4g}",
        ]
        failed = sum(attempt["outcome"] not in ("ok", "interrupted") for attempt in run.attempts)
        parts.append(failed and f"failed attempts: {failed}")
        return f"<safefit background fit: {', '.join(map(str, filter(None, parts)))}>"

    def _look_at_model(self) -> Any:
        adapter, model = self._call.adapter, self._call.model
        state = [np.asarray(v.numpy()) for v in adapter.variables(model)]
        return adapter.describe(model), getattr(model, "optimizer", None), state

    def _model_has_changed(self) -> bool:
        (described, optimizer, state), now = self._sent, self._look_at_model()
        return described != now[0] or optimizer is not now[1] or not all(map(values.same, state, now[2]))
