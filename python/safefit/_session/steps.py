"""Loops of `train_on_batch()` and its kind, in one job that stays open between the calls.

A step is too short to pay for sending a model, so the worker runs ahead of the session:
- The two are *level* when the session's variables hold what the worker's do.
- While the worker is ahead, any use of those variables in the session first brings it level.
- Objects are compared only for a step that Keras may trace, since a traced one reads variables alone.
- The steps since they were last level are kept, and a new worker repeats them.
"""

from __future__ import annotations

import contextlib
import pickle
import threading
from typing import Any, Iterator, Mapping, NamedTuple, Sequence

from .. import _frontend
from .._adapters import Adapter
from .._config.project_file import resolve
from .._mirror import values
from .._process.channel import Message, await_briefly
from .._r.objects import converted_call
from .._runs import exactness
from ..errors import SafefitError, SafefitWarning
from . import data, messages, pool
from .job import Job
from .model_job import ModelJob, adapter_of
from .structure import seed_identity

_MAX_MODELS = 8  # The job keeps each one alive.
_MAX_KEPT_BYTES = 64 * 1024**2
_POLL_SECONDS = 0.05


class _Step(NamedTuple):
    kind: str
    model: Any
    arguments: bytes
    signature: Any  # Equal for steps that share a trace. None for one that is always compared.


class _NewWorker(Exception):
    """The last one died, and this one has only what the job began with."""


class _JobEnded(Exception):
    """Outside `Steps._talking`, this means that the worker was left idle, and ended the job in order."""


def can_take(kind: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    """A prediction amid steps joins their job, since ending that would lose the other models' traces."""
    if pool.current().steps is None or kind not in ("predict", "evaluate") or len(args) > 2:
        return False
    given = list(_leaves([args, kwargs]))
    is_small = sum(getattr(leaf, "nbytes", 0) for leaf in given) < _MAX_KEPT_BYTES
    return is_small and not kwargs.get("callbacks") and not any(map(data.describe, given))


def run(kind: str, model: Any, args: Sequence[Any], kwargs: Mapping[str, Any], options: Any) -> Any:
    session = pool.current()
    args, kwargs = converted_call(args, kwargs)
    try:
        arguments = pickle.dumps((args, kwargs), 5)
    except Exception as error:
        raise SafefitError(
            f"The arguments of `{kind}()` cannot be sent to the worker.", [("x", f"{error}.")]
        ) from None
    shapes = tuple(map(_shape, _leaves([args, kwargs])))
    step = _Step(kind, model, arguments, (kind, id(model), shapes) if kind.endswith("_on_batch") else None)
    while True:
        if session.steps and not session.steps.is_open_to(model):
            session.end_steps()
        if session.steps is None:
            session.steps = Steps(adapter_of(model), model, options)
        with contextlib.suppress(_JobEnded):
            return session.steps.run(step)


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping):
        value = [*value, *value.values()]
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from _leaves(item)
    else:
        yield value


def _shape(leaf: Any) -> Any:
    if hasattr(leaf, "shape"):
        return tuple(leaf.shape), str(getattr(leaf, "dtype", ""))
    return leaf if isinstance(leaf, (str, bool)) else type(leaf)


class Steps:
    def __init__(self, adapter: Adapter, model: Any, options: Any) -> None:
        self._adapter, self._options = adapter, options
        self._lock, self._is_busy = threading.RLock(), False
        self._watch = contextlib.ExitStack()
        self._compiled = {id(model): (model, adapter.compilation(model))}
        self._ahead: list[_Step] = []
        self._to_repeat: list[_Step] = []
        self._answer: Message | None = None
        self._after_error: bytes | None = None
        self._has_begun = self._has_edited = self._hides_random_state = False
        self._job = job = Job("steps", *resolve(*options))
        self._call = ModelJob(job, adapter, model)
        self._call.pack_and_start({}, skip_override=True)
        self._exchange = self._call.exchange
        self._first_mirror = self._exchange.mirror.copy()
        job.serve, job.collect, job.take_values = self._take_answer, self._wind_up, self._take_pushed
        self._forget_worker()
        self._agreed = values.read(self._exchange.mirror)

    def _forget_worker(self) -> None:
        self._agreed, self._seed = {}, None
        self._traced: set[Any] = set()
        self._sent = self._level_at = 0

    def is_open_to(self, model: Any) -> bool:
        known = self._compiled.get(id(model))
        if known:
            return known[1] is self._adapter.compilation(model)
        is_same_keras = adapter_of(model) is self._adapter
        if not is_same_keras or len(self._compiled) >= _MAX_MODELS:
            return False
        trial = self._exchange.mirror.copy()
        trial.send(model)
        return self._job.supervisor.hosts_r or not trial.holds_r_code

    def run(self, step: _Step) -> Any:
        self._compiled.setdefault(id(step.model), (step.model, self._adapter.compilation(step.model)))
        with self._talking(step.kind):
            result, has_recovered = self._surviving(lambda: self._step(step))
        if has_recovered:
            self.end()  # Which warns, and keeps the cure.
        return result

    def end(self) -> None:
        """Leaves the worker warm, as after any other job."""
        if self._is_busy:
            return
        with contextlib.suppress(_JobEnded):
            with self._talking():
                self._surviving(self._say_goodbye)
            self._job.wait()
            self._exchange.has_edited = self._has_edited
            self._leave()
            if self._job.record.get("has_result"):
                self._call.collect()
            else:
                self._job.conclude()

    def _say_goodbye(self) -> None:
        self._level()
        self._job.reply({"call": None, "end": True, **self._outgoing(None, look=True)})

    def _on_use(self, variable: Any = None) -> None:
        if variable is None or self._exchange.mirror.number_of(variable) is not None:
            with self._lock:
                if self._ahead and not self._is_busy:
                    with contextlib.suppress(_JobEnded), self._talking():
                        self._surviving(self._level)

    @contextlib.contextmanager
    def _talking(self, kind: str | None = None) -> Iterator[None]:
        with self._lock:
            self._is_busy = True
            try:
                yield
            except _JobEnded:
                self._job.record["step"] = kind or "train_on_batch"
                self._wind_up()
                self._job.conclude()
                raise
            except BaseException as error:
                self._job.stop(error)
                self._wind_up()
                raise
            finally:
                self._is_busy = False

    def _surviving(self, action: Any) -> tuple[Any, bool]:
        """`action()`, again if its worker dies. Also whether one did."""
        has_recovered = False
        while True:
            try:
                if not self._has_begun:
                    self._await()
                while self._to_repeat:
                    self._step(self._to_repeat[0])
                    del self._to_repeat[0]
                return action(), has_recovered
            except _NewWorker:
                has_recovered, self._to_repeat = True, self._start_over([*self._ahead, *self._to_repeat])

    def _start_over(self, lost: list[_Step]) -> list[_Step]:
        """The steps to repeat. The session's model is as it was before them."""
        if lost and (self._has_edited or self._exchange.mirror.changes()):
            # They would be traced anew, from a model that is no longer as it was then.
            self._warn_of_loss(lost)
            self._job.doubt("some steps were lost")
            lost = []
        elif self._hides_random_state:
            self._job.doubt(exactness.LOST_COUNTER)
        self._exchange.mirror, self._after_error = self._first_mirror.copy(), None
        self._exchange.randomness.forget()
        self._set_ahead([])
        self._forget_worker()
        return lost

    def _step(self, step: _Step) -> Any:
        # During a callback, the model is another worker's, and may have moved on.
        is_shared = any(job.is_awaited for job in pool.current().open_jobs())
        look = (
            step.signature not in self._traced or self._seed is not seed_identity(self._adapter) or is_shared
        )
        if look:
            self._level()
        number = self._exchange.mirror.number_of(step.model)
        outgoing = {} if self._ahead else self._outgoing(step.model if number is None else None, look=look)
        is_full = len(self._ahead) * len(step.arguments) > _MAX_KEPT_BYTES
        call = step.kind, self._exchange.mirror.number_of(step.model), step.arguments
        self._sent += 1
        answer = self._ask({"call": call, "wants_values": look or is_full, **outgoing})
        if "values" not in answer:
            self._set_ahead([*self._ahead, step])
        if look:
            self._seed = seed_identity(self._adapter)
            self._hides_random_state |= answer["hides_random_state"]
            if step.signature and answer["is_pure_graph"]:
                self._traced.add(step.signature)
        return pickle.loads(answer["result"])

    def _level(self) -> None:
        if self._ahead:
            self._ask({"call": None, "wants_values": True})

    def _outgoing(self, new_model: Any, *, look: bool) -> Message:
        """What the session has changed since the two were level."""
        mirror, outgoing = self._exchange.mirror, {}
        if look:
            self._has_edited |= bool(self._traced and mirror.changes())
            custom = {k: v for k, v in self._adapter.custom_objects().items() if mirror.number_of(v)}
            changes = mirror.send((new_model, self._adapter.read_globals(), custom))
            reseeded = self._seed is not None and self._seed is not seed_identity(self._adapter)
            outgoing = {
                "changes": changes,
                "random": self._exchange.randomness.changes(),
                "reseeded": reseeded,
            }
        now = values.read(mirror)
        changed = {n: value for n, value in now.items() if not values.same(value, self._agreed.get(n))}
        self._agreed = now
        return {**outgoing, "values": pickle.dumps(changed, 5)}

    def _ask(self, order: Message) -> Message:
        self._job.reply({**order, "is_quick": True})
        with contextlib.suppress(OSError):  # A lost supervisor shows at the next read.
            await_briefly(self._job.supervisor.connection)
        answer = self._await()
        if "changes" in answer:
            self._adapter.adopt_globals(self._exchange.mirror.receive(answer["changes"]))
            self._exchange.randomness.apply(answer["random"])
        if "values" in answer:
            self._take_values(answer["values"], self._sent)
        return answer

    def _await(self) -> Message:
        while self._answer is None:
            if self._job.is_over:
                raise _JobEnded
            self._job.poll(_POLL_SECONDS)
        answer, self._answer = self._answer, None
        if answer["what"] == "ready":
            has_begun, self._has_begun = self._has_begun, True
            if has_begun or answer["attempt"] > 1:
                raise _NewWorker
        return answer

    def _take_answer(self, request: Message) -> None:
        self._answer = request

    def _take_pushed(self, message: Message) -> None:
        """The worker sends its values unasked when it is left idle, or stopped."""
        if message["after_error"]:
            self._after_error = message["values"]  # Half a step, which only counts if there is no retry.
            return
        with self._lock:
            was_busy, self._is_busy = self._is_busy, True
            try:
                self._take_values(message["values"], message["steps"])
            finally:
                self._is_busy = was_busy

    def _take_values(self, payload: bytes, steps: int) -> None:
        mirror = self._exchange.mirror
        fetched = {n: value for n, value in pickle.loads(payload).items() if n in mirror.variables}
        with self._adapter.outside_any_trace():
            try:
                values.write(mirror, fetched)
            except KeyboardInterrupt:
                values.write(mirror, fetched)  # Half a model is worse than a late stop.
                raise
            self._agreed.update(values.read(mirror, fetched))
        self._set_ahead(self._ahead[steps - self._level_at :])
        self._level_at = steps

    def _set_ahead(self, steps: list[_Step]) -> None:
        if steps and not self._ahead:
            self._watch.enter_context(self._adapter.watch_variables(self._on_use, self._on_use))
        elif not steps:
            self._watch.close()
        self._ahead = steps

    def _leave(self) -> None:
        self._set_ahead([])
        if pool.current().steps is self:
            pool.current().steps = None

    def _wind_up(self) -> None:
        """After an end that the session did not ask for."""
        if self._after_error:
            self._take_values(self._after_error, self._sent)
        lost = [*self._ahead, *self._to_repeat]
        self._leave()
        self._job.close()
        self._warn_of_loss(lost)

    def _warn_of_loss(self, lost: list[_Step]) -> None:
        count = sum(step.kind == "train_on_batch" for step in lost)
        if count:
            _frontend.current().warn(SafefitWarning(messages.lost_steps(count), run=self._job.run()))
