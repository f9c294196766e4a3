"""Stand-ins for the callbacks that stay in the user's session."""

from __future__ import annotations

import functools
import pickle
import threading
from typing import Any

from .._mirror import values
from .._runs.model_files import SessionCallback
from .link import Link
from .progress import keras_callback
from .twin import Twin

_STOP_FLAGS = ("stop_training", "stop_evaluating", "stop_predicting")


class Session:
    def __init__(self, link: Link, twin: Twin) -> None:
        self._link, self.twin = link, twin
        self._batch_hooks = 0

    def ask(self, *, with_changes: bool = False, **fields: Any) -> Any:
        """Run something in the session, which sees the model as it is now and may change it."""
        twin = self.twin
        with self._link.talking:
            outgoing = twin.changes_for_session(look=with_changes)
            reply = self._link.request(
                self._fetch, look=with_changes, random=twin.randomness.changes(), **outgoing, **fields
            )
            twin.take_changes(reply["changes"])
            changed = pickle.loads(reply["values"])
            if changed:
                twin.adapter.settle(twin.model)
                values.write(twin.mirror, changed)
            twin.randomness.apply(reply["random"])
        return pickle.loads(reply["result"])

    def _fetch(self, numbers: list[int] | None) -> bytes:
        if threading.current_thread() is threading.main_thread():
            self.twin.adapter.settle(self.twin.model)
        return pickle.dumps(values.read(self.twin.mirror, numbers), 5)

    def hook(self, item: SessionCallback, proxy: Any, name: str, *args: Any, logs: Any = None) -> None:
        takes_index = "batch" in name or "epoch" in name
        if len(args) > takes_index:
            args, logs = args[:-1], args[-1]
        model = self.twin.model
        # A traced step reads no attributes, so after the first batch only variables can matter.
        self._batch_hooks += "batch" in name
        look = "batch" not in name or self._batch_hooks <= 2 * len(self.twin.callbacks) or model.run_eagerly
        flags = {flag: getattr(model, flag, False) for flag in _STOP_FLAGS}
        new_logs, new_flags = self.ask(
            with_changes=bool(look) and not item.is_viewer,
            what="hook",
            position=item.position,
            hook=name,
            args=args,
            resumed=self.twin.resumed is not None,
            payload=pickle.dumps((logs, flags, proxy.params), 5),
        )
        if logs is not None and new_logs is not None:
            logs.clear()
            logs.update(new_logs)
        vars(model).update({flag: value for flag, value in new_flags.items() if value != flags[flag]})


def callback(session: Session, item: SessionCallback) -> Any:
    proxy = keras_callback(session.twin)
    vars(proxy).update({n: functools.partial(session.hook, item, proxy, n) for n in item.hooks})
    return proxy
