"""Keeps the user's model in step with the worker's, and runs the code that stayed in the session."""

from __future__ import annotations

import dataclasses
import pickle
import threading
from pathlib import Path
from typing import Any, Callable, Protocol

from .._graph.mirror import Mirror
from .._keras import Adapter
from .._protocol import exactness
from .._protocol.messages import Answer, CallHook, ReadData
from .._store.snapshot import Snapshot, load
from ..errors import SafefitError
from . import values
from .lazy_values import LazyValues
from .randomness import Randomness
from .replay import Replay
from .session_data import Source

_SEEN_ONCE = ("on_train_begin", "on_epoch_begin", "on_epoch_end")


class Line(Protocol):
    """The call that a copy takes part in."""

    used_up: str | None

    def fetch(self, numbers: list[int]) -> bytes | None: ...

    def doubt(self, reason: str | None) -> None: ...


class SessionCopy:
    def __init__(
        self,
        line: Line,
        adapter: Adapter,
        model: Any,
        mirror: Mirror,
        callbacks: list[Any],
        sources: dict[str, Source],
    ) -> None:
        self._line, self._adapter, self._model = line, adapter, model
        self._base, self.mirror = mirror.copy(), mirror
        self._callbacks, self.sources = callbacks, sources
        self.randomness = Randomness(adapter, with_r=mirror.holds_foreign_code)
        self.has_moved = self.has_edited = self.repeats_matter = False
        self._introduced: set[int] = set()
        self._answers: dict[tuple[int, str, Any], Answer] = {}
        self._replay = Replay()
        self._attempt: int | None = None

    def answer(self, question: CallHook | ReadData) -> Answer | None:
        """None if the worker has died meanwhile."""
        self._follow(question.changes.origin, [question.changes.objects or b""])
        self.randomness.apply(question.changes.random)
        return self._serve_hook(question) if isinstance(question, CallHook) else self._serve_data(question)

    def _serve_hook(self, question: CallHook) -> Answer | None:
        key = question.position, question.hook, question.args
        if key in self._answers:
            has_state = question.hook == "on_train_begin" and question.is_resumed
            return Answer(self._answers[key].result) if has_state else self._answers[key]
        answer, changed = self._run(question, lambda: self._call_hook(question))
        if answer and question.hook in _SEEN_ONCE:
            self._remember(key, answer, changed)
        elif answer:
            self.repeats_matter |= bool(changed or answer.objects)
        return answer

    def _serve_data(self, question: ReadData) -> Answer | None:
        key = name, action, argument = question.name, question.action, question.argument
        if question.attempt != self._attempt:
            self._attempt = question.attempt
            self._replay.start_attempt(question.batches_done)
            if self._replay.forgotten and question.batches_done is None:
                self._line.doubt(exactness.READ_TWICE)
        answer = self._replay.answer_to(key)
        if answer:
            self.randomness.apply(answer.random)
            return answer
        answer, changed = self._run(question, lambda: self.sources[name].serve(action, argument))
        if answer is None and not self.sources[name].can_be_read_again:
            raise SafefitError(f"The worker died while `{name}` was reading the model, which has ended it.")
        if answer:
            self._replay.remember(key, answer)
        self.repeats_matter |= bool(changed)
        lost = (n for n in sorted(self._replay.forgotten) if not self.sources[n].can_be_read_again)
        self._line.used_up = next(lost, None)
        return answer

    def _run(
        self, question: CallHook | ReadData, code: Callable[[], Any]
    ) -> tuple[Answer | None, values.Values]:
        """Also gives the variables that `code` changed."""
        lazy = LazyValues(self._line.fetch, self._adapter.backend, self.mirror)
        try:
            with lazy.watching():
                result = code()
                # Another thread may read the model after the hook has returned.
                is_between_epochs = isinstance(question, CallHook) and "batch" not in question.hook
                if is_between_epochs and threading.active_count() > 1:
                    lazy.fetch_all()
        except BaseException:
            # On its way through R the exception may have become any other.
            if lazy.lost_worker:
                return None, {}
            raise
        objects = b"" if question.changes.objects is None else self.mirror.send()
        self.has_moved |= bool(objects)
        self.has_edited |= bool(objects)
        changed = lazy.changed()
        return Answer(
            pickle.dumps(result, 5), objects, values.packed(changed), self.randomness.changes()
        ), changed

    def _remember(self, key: Any, answer: Answer, changed: values.Values) -> None:
        """A later attempt gets the same answer, and the callback does not see the epoch twice."""
        lasting = {n: value for n, value in changed.items() if n in self._base.variables}
        self.repeats_matter |= bool(answer.objects) or len(lasting) < len(changed)
        self._answers[key] = dataclasses.replace(answer, objects=b"", values=values.packed(lasting))
        position, hook, args = key
        stale = (position, hook, (args[0] - 2,)) if args else None
        if stale in self._answers:
            self._answers[stale] = Answer(self._answers[stale].result)

    def _call_hook(self, question: CallHook) -> tuple[Any, dict[str, Any]]:
        logs, flags, params = pickle.loads(question.payload)
        callback, model = self._callbacks[question.position], self._model
        if question.position not in self._introduced:
            self._introduced.add(question.position)
            callback.set_model(model)
            callback.set_params(params)
        vars(model).update(flags)
        getattr(callback, question.hook)(*question.args, logs)
        return logs, {flag: bool(getattr(model, flag)) for flag in flags}

    def _follow(self, origin: list[bytes] | None, changes: list[bytes]) -> Any:
        """`origin` is given when the worker has started over, from the job or from a checkpoint."""
        if origin is not None:
            if self.has_moved:
                self._base.revert()
            self.mirror = self._base.copy()
        root = None
        for message in filter(None, [*(origin or ()), *changes]):
            self.has_moved = True
            root = self.mirror.receive(message)
        return root

    def undo(self, sent: Path) -> None:
        """With no checkpoint, drop what callbacks saw of the training that was lost."""
        self._follow([], [])
        if (self._introduced or self.sources) and sent.exists():
            values.write(self.mirror, load(sent).values)

    def take(self, snapshot: Snapshot, *, with_globals: bool) -> None:
        """Give the model the state in a checkpoint or a result."""
        details = snapshot.details
        state_of_keras = self._follow(details.get("origin", []), details["changes"])
        values.write_all(self.mirror, snapshot.values)
        if with_globals:
            self._adapter.adopt_globals(state_of_keras)
            self.randomness.apply(details["random"])
            self._move_shuffles_on(details.get("shuffles", {}))

    def _move_shuffles_on(self, passes: dict[str, int]) -> None:
        if any(source.has_been_shuffled() for source in self.sources.values()):
            self._line.doubt(exactness.SHARED_SHUFFLE)
        for source in self.sources.values():
            source.set_passes(passes)
