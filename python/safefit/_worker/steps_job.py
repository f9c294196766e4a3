"""Takes single steps as the session asks for them. `_session/steps.py` has the rules."""

from __future__ import annotations

import contextlib
import os
import pickle
import time
from typing import Any

from .._adapters import tf_private
from .._mirror import values
from .._process.channel import Message
from .checkpoints import is_due
from .link import Interrupted, Link
from .progress import Progress
from .runtime import Runtime
from .twin import Twin

_QUIET_SECONDS = 1.0
_FUNCTIONS = {"train": "train_function", "test": "test_function", "predict": "predict_function"}


class Steps:
    def __init__(self, twin: Twin, link: Link, runtime: Runtime) -> None:
        self._twin, self._link, self._runtime = twin, link, runtime
        self._models = [twin.model]
        self._agreed = values.read(twin.mirror)
        self._steps = self._level_at = 0
        self._cost, self._sent_at = 0.0, time.monotonic()

    def serve(self, idle_seconds: float) -> bool:
        """Whether the session ended it. After `idle_seconds` away, its model may be the newer one."""
        self._twin.changes_for_session(look=False)
        self._link.emit("request", what="ready", report=self._runtime.report(), **self._runtime.gpu_facts())
        said = (-1, 0, 0)
        try:
            while True:
                order = self._link.next_reply(max(_QUIET_SECONDS, 20 * self._cost))
                if order is None:
                    self._push(after_error=False)
                    order = self._link.next_reply(idle_seconds)
                if order is None:
                    return False
                self._follow(order)
                if order.get("end"):
                    return True
                answer = self._answer(order)
                # It may overtake nothing: no other message, and no output that the supervisor has to copy.
                before, said = said, (self._link.count + 1, os.fstat(1).st_size, os.fstat(2).st_size)
                is_quick = said == (before[0] + 1, *before[1:])
                self._link.emit("request", what="step", is_quick=is_quick, **answer)
        except Exception as error:
            with contextlib.suppress(Exception):
                self._push(after_error=not isinstance(error, Interrupted))
            raise

    def _follow(self, order: Message) -> None:
        twin = self._twin
        if "changes" in order:
            _, state_of_keras, custom = twin.take_changes(order["changes"])
            twin.adapter.write_globals(state_of_keras)
            twin.adapter.custom_objects().update(custom)
            if order["reseeded"]:
                tf_private.forget_kernels()
            twin.randomness.apply(order["random"])
        if "values" in order:
            changed = pickle.loads(order["values"])
            values.write(twin.mirror, changed)
            self._agreed.update(values.read(twin.mirror, changed))

    def _answer(self, order: Message) -> Message:
        twin, answer = self._twin, {}
        if order["call"]:
            kind, number, arguments = order["call"]
            model = twin.mirror.nodes[number]
            if not any(model is known for known in self._models):
                self._models.append(model)
                twin.apply_settings(model, self._runtime)
            args, kwargs = pickle.loads(arguments)
            if not kind.endswith("_on_batch"):
                kwargs["callbacks"] = [Progress(twin, self._link).callback()]
            result = getattr(twin.adapter.model_class, kind)(model, *args, **kwargs)
            answer["result"] = pickle.dumps(result, 5)
            self._steps += 1
            if "changes" in order:
                answer.update(self._after_tracing(model, kind))
        if order["wants_values"] or is_due(self._cost, time.monotonic() - self._sent_at):
            answer["values"] = self._changed_values()
        return answer

    def _after_tracing(self, model: Any, kind: str) -> dict[str, Any]:
        twin = self._twin
        with twin.overrides.lifted():
            changes = twin.send(twin.mirror, twin.adapter.read_globals())
        twin.check_first_step()
        function = getattr(model, _FUNCTIONS.get(kind.partition("_")[0], "test_function"))
        return {
            "changes": changes,
            "random": twin.randomness.changes(),
            "is_pure_graph": not twin.adapter.calls_python(model, function),
            "hides_random_state": twin.adapter.hides_random_state(model),
        }

    def _changed_values(self) -> bytes:
        started, now = time.monotonic(), values.read(self._twin.mirror)
        changed = {n: value for n, value in now.items() if not values.same(value, self._agreed.get(n))}
        payload = pickle.dumps(changed, 5)
        self._agreed, self._level_at, self._sent_at = now, self._steps, time.monotonic()
        self._cost = 4 * (self._sent_at - started)  # It is also relayed, unpickled and written.
        return payload

    def _push(self, *, after_error: bool) -> None:
        if self._steps != self._level_at:
            self._link.emit(
                "pushed", values=self._changed_values(), steps=self._steps, after_error=after_error
            )
