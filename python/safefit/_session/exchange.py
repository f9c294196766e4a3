"""Keeps the user's model in step with the worker's, and runs the code that stayed in the session."""

from __future__ import annotations

import contextlib
import pickle
import threading
from pathlib import Path
from typing import Any, Callable, Iterator

from .._adapters import Adapter
from .._mirror import values
from .._mirror.mirror import Mirror
from .._mirror.randomness import Randomness
from .._process.channel import Message
from .._runs import exactness
from .._runs.snapshot import Snapshot, load
from ..errors import SafefitError
from .data import Source
from .job import Job
from .replay import Replay

_SINGLE_FETCHES = 4
_SEEN_ONCE = ("on_train_begin", "on_epoch_begin", "on_epoch_end")


class LazyValues:
    """Fetches a variable from the worker when the user's code first touches it.

    Most callbacks read only the logs or the learning rate, and copying a whole model for each of
    them would cost more than the training.
    """

    def __init__(self, job: Job, adapter: Adapter, mirror: Mirror) -> None:
        self._job, self._adapter, self._mirror = job, adapter, mirror
        self._fetched: values.Values = {}
        self._asked: set[int] = set()
        self._lock, self._is_open = threading.RLock(), True
        self._known = set(mirror.variables)
        self.lost_worker = False

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        with self._adapter.watch_variables(self._on_variable, self.fetch_all):
            try:
                yield
            finally:
                with self._lock:
                    self._is_open = False

    def fetch_all(self) -> None:
        self._fetch(self._known)

    def changed(self) -> values.Values:
        now = values.read(self._mirror, self._asked | (self._mirror.variables.keys() - self._known))
        return {n: value for n, value in now.items() if not values.same(value, self._fetched.get(n))}

    def _on_variable(self, variable: Any) -> None:
        number = self._mirror.number_of(variable)
        if number is not None:
            self._fetch({number} if len(self._asked) < _SINGLE_FETCHES else self._known, number)

    def _fetch(self, numbers: set[int], needed: int | None = None) -> None:
        with self._lock:  # The user's code may read from several threads.
            if self._is_open and needed not in self._asked and numbers - self._asked:
                self._take(numbers - self._asked)

    def _take(self, wanted: set[int]) -> None:
        self._asked |= wanted
        payload = self._job.fetch(sorted(wanted))
        if payload is None:
            # The worker is gone. The attempt that follows asks again, from its checkpoint.
            self._is_open, self.lost_worker = False, True
            raise ConnectionError("The worker died while this callback was reading the model.")
        fetched = pickle.loads(payload)
        self._fetched.update(fetched)
        with self._adapter.outside_any_trace():
            values.write(self._mirror, fetched)


class Exchange:
    def __init__(
        self,
        job: Job,
        adapter: Adapter,
        model: Any,
        mirror: Mirror,
        callbacks: list[Any],
        sources: dict[str, Source],
    ) -> None:
        self._job, self._adapter, self._model = job, adapter, model
        self._base, self.mirror = mirror.copy(), mirror
        self._callbacks, self._sources = callbacks, sources
        self.randomness = Randomness(adapter, with_r=mirror.holds_r_code)
        self.has_moved = self.has_edited = False
        self._introduced: set[int] = set()
        self._replies: dict[tuple[int, str, Any], Message] = {}
        self.repeats_matter = False
        self._replay, self._attempt = Replay(), 0

    def serve(self, request: Message) -> Message | None:
        self._follow(request["origin"], [request["changes"]])
        self.randomness.apply(request["random"])
        return self._serve_hook(request) if request["what"] == "hook" else self._serve_data(request)

    def _serve_hook(self, request: Message) -> Message | None:
        key = (request["position"], request["hook"], request["args"])
        if request["hook"] == "on_train_begin" and request["resumed"] and key in self._replies:
            return {**self._replies[key], "values": pickle.dumps({}), "random": {}}
        if key in self._replies:
            return self._replies[key]
        reply, changed = self._run(request, lambda: self._call_hook(request))
        if reply and request["hook"] in _SEEN_ONCE:
            self._remember(key, reply, changed)
        elif reply:
            self.repeats_matter |= bool(changed or reply["changes"])
        return reply

    def _serve_data(self, request: Message) -> Message | None:
        question = name, action, argument = request["name"], request["action"], request["argument"]
        if request["attempt"] != self._attempt:
            self._attempt = request["attempt"]
            self._replay.start_attempt(request["batches_done"])
            if self._replay.forgotten and request["batches_done"] is None:
                self._job.doubt(exactness.READ_TWICE)
        reply = self._replay.answer_to(question)
        if reply:
            self.randomness.apply(reply["random"])
            return reply
        reply, changed = self._run(request, lambda: self._sources[name].serve(action, argument))
        if reply is None and not self._sources[name].can_be_read_again:
            raise SafefitError(f"The worker died while `{name}` was reading the model, which has ended it.")
        if reply:
            self._replay.remember(question, reply)
        self.repeats_matter |= bool(changed)
        lost = (n for n in sorted(self._replay.forgotten) if not self._sources[n].can_be_read_again)
        self._job.used_up = next(lost, None)
        return reply

    def _run(self, request: Message, code: Callable[[], Any]) -> tuple[Message | None, values.Values]:
        """The reply, or None if the worker has died meanwhile, and the variables that `code` changed."""
        lazy = LazyValues(self._job, self._adapter, self.mirror)
        try:
            with lazy.watching():
                result = code()
                # Another thread may read the model after the hook has returned.
                if "batch" not in request.get("hook", "batch") and threading.active_count() > 1:
                    lazy.fetch_all()
        except BaseException:
            # On its way through R the exception may have become any other.
            if lazy.lost_worker:
                return None, {}
            raise
        changes = self.mirror.send() if request["look"] else b""
        self.has_moved |= bool(changes)
        self.has_edited |= bool(changes)
        changed = lazy.changed()
        reply = {
            "changes": changes,
            "values": pickle.dumps(changed, 5),
            "random": self.randomness.changes(),
            "result": pickle.dumps(result, 5),
        }
        return reply, changed

    def _remember(self, key: Any, reply: Message, changed: values.Values) -> None:
        """A later attempt gets the same answer, and the callback does not see the epoch twice."""
        lasting = {n: value for n, value in changed.items() if n in self._base.variables}
        self.repeats_matter |= bool(reply["changes"]) or len(lasting) < len(changed)
        self._replies[key] = {**reply, "changes": b"", "values": pickle.dumps(lasting, 5)}
        position, hook, args = key
        stale = (position, hook, (args[0] - 2,)) if args else None
        if stale in self._replies:
            self._replies[stale] = {**self._replies[stale], "values": pickle.dumps({}), "random": {}}

    def _call_hook(self, request: Message) -> tuple[Any, dict[str, Any]]:
        logs, flags, params = pickle.loads(request["payload"])
        callback, model = self._callbacks[request["position"]], self._model
        if request["position"] not in self._introduced:
            self._introduced.add(request["position"])
            callback.set_model(model)
            callback.set_params(params)
        vars(model).update(flags)
        getattr(callback, request["hook"])(*request["args"], logs)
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
        if (self._introduced or self._sources) and sent.exists():
            values.write(self.mirror, load(sent).values)

    def take(self, snapshot: Snapshot, *, with_globals: bool) -> None:
        """Give the model the state in a checkpoint or a result."""
        details = snapshot.details
        state_of_keras = self._follow(details.get("origin", []), details["changes"])
        try:
            values.write(self.mirror, snapshot.values)
        except KeyboardInterrupt:
            values.write(self.mirror, snapshot.values)  # Half a model is worse than a late stop.
            raise
        if with_globals:
            self._adapter.adopt_globals(state_of_keras)
            self.randomness.apply(details["random"])
            self._move_shuffles_on(details.get("shuffles", {}))

    def _move_shuffles_on(self, passes: dict[str, int]) -> None:
        if any(source.has_been_shuffled() for source in self._sources.values()):
            self._job.doubt(exactness.SHARED_SHUFFLE)
        for source in self._sources.values():
            source.set_passes(passes)
