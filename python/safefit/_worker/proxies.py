"""Stand-ins for the callbacks that stay in the user's session."""

from __future__ import annotations

import functools
import pickle
import threading
from typing import Any, Callable

from .._protocol.messages import CallHook, Changes, Question
from .._protocol.stand_ins import SessionCallback
from .._sync import values
from .._sync.worker_copy import WorkerCopy
from .link import Link
from .progress import keras_callback

_STOP_FLAGS = ("stop_training", "stop_evaluating", "stop_predicting")


class Session:
    def __init__(self, link: Link, copy: WorkerCopy) -> None:
        self._link, self.copy = link, copy
        self._batch_hooks = 0

    def ask(self, question: Callable[[Changes], Question], *, look: bool = False) -> Any:
        """Run something in the session, which sees the model as it is now and may change it."""
        copy = self.copy
        with self._link.talking:
            answer = self._link.ask(question(copy.changes_for_session(look=look)), self._fetch)
            copy.take_changes(answer.objects)
            if answer.values:
                copy.adapter.backend.settle(copy.model)
                values.write(copy.mirror, values.unpacked(answer.values))
            copy.randomness.apply(answer.random)
        return pickle.loads(answer.result)

    def _fetch(self, numbers: list[int]) -> bytes:
        if threading.current_thread() is threading.main_thread():
            self.copy.adapter.backend.settle(self.copy.model)
        return values.packed(values.read(self.copy.mirror, numbers))

    def hook(self, item: SessionCallback, proxy: Any, name: str, *args: Any, logs: Any = None) -> None:
        takes_index = "batch" in name or "epoch" in name
        if len(args) > takes_index:
            args, logs = args[:-1], args[-1]
        model = self.copy.model
        # A traced step reads no attributes, so after the first batch only variables can matter.
        self._batch_hooks += "batch" in name
        is_eager = model.run_eagerly or self.copy.adapter.backend.is_eager
        look = "batch" not in name or self._batch_hooks <= 2 * len(self.copy.callbacks) or is_eager
        flags = {flag: getattr(model, flag, False) for flag in _STOP_FLAGS}
        payload, is_resumed = pickle.dumps((logs, flags, proxy.params), 5), self.copy.resumed is not None
        new_logs, new_flags = self.ask(
            lambda changes: CallHook(changes, item.position, name, args, is_resumed, payload),
            look=bool(look) and not item.is_viewer,
        )
        if logs is not None and new_logs is not None:
            logs.clear()
            logs.update(new_logs)
        vars(model).update({flag: value for flag, value in new_flags.items() if value != flags[flag]})


def callback(session: Session, item: SessionCallback) -> Any:
    proxy = keras_callback(session.copy, _safefit_name=item.name)
    vars(proxy).update({n: functools.partial(session.hook, item, proxy, n) for n in item.hooks})
    return proxy
