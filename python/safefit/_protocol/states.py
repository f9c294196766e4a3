"""Every transition of an attempt, as its supervisor sees it. Pure.

1. A worker starts, begins one job, and is done. Until it has begun it can only give its status.
2. After a `Question` it waits for the session, and that time is never a hang.
3. An `Interrupt` ends the waiting. A worker that has begun gets a moment to reach a batch's end, and
   once it is saving, a minute.
4. The session can be behind, so none of its messages is an error. Those for an earlier attempt are dropped.
5. Any other message of the worker's is a fault of ours, and raises.

A death or a limit ends an attempt in any phase. `recovery.py` decides what follows.
"""

from __future__ import annotations

import enum
import functools
from typing import NamedTuple

from .messages import (
    Began,
    Done,
    ForWorker,
    Interrupt,
    Message,
    Progress,
    Question,
    Reply,
    Report,
    Saving,
    Status,
    StepTaken,
)

_SECONDS_TO_REACH_A_BATCH_END = 1.2
_SECONDS_TO_SAVE = 60.0


class ProtocolError(Exception):
    pass


class Phase(enum.Enum):
    STARTING, WORKING, ASKING, SAVING, DONE = range(5)


# The first class that fits decides. None keeps the phase.
_ONCE_BEGUN: dict[type[Message], Phase | None] = {
    Question: Phase.ASKING, Saving: Phase.SAVING, Done: Phase.DONE, Report: None, ForWorker: None,
}  # fmt: skip
_TRANSITIONS: dict[Phase, dict[type[Message], Phase | None]] = {
    Phase.STARTING: {Began: Phase.WORKING, Status: None, ForWorker: None},
    Phase.WORKING: _ONCE_BEGUN,
    Phase.ASKING: {Reply: Phase.WORKING, Interrupt: Phase.WORKING, **_ONCE_BEGUN},
    Phase.SAVING: _ONCE_BEGUN,
    Phase.DONE: {ForWorker: None},
}


class State(NamedTuple):
    number: int
    phase: Phase
    can_save: bool
    took_steps: bool = False
    interrupt: Interrupt | None = None
    kill_at: float | None = None


def is_stale(state: State, message: Message) -> bool:
    return message.attempt not in (None, state.number)


@functools.lru_cache(maxsize=None)
def _next_phase(phase: Phase, kind: type) -> Phase:
    fitting = [later for base, later in _TRANSITIONS[phase].items() if issubclass(kind, base)]
    if not fitting or (kind is Began and phase is not Phase.STARTING):
        raise ProtocolError(f"{kind.__name__} arrived in the phase {phase.name}")
    return fitting[0] or phase


def after(state: State, message: Message, now: float) -> State:
    kind: type = type(message)
    phase = _next_phase(state.phase, kind)
    if isinstance(message, Interrupt) and not state.interrupt:
        can_save = state.can_save and state.phase is not Phase.STARTING
        state = state._replace(interrupt=message, kill_at=now + can_save * _SECONDS_TO_REACH_A_BATCH_END)
    elif isinstance(message, Saving) and state.interrupt:
        state = state._replace(kill_at=now + _SECONDS_TO_SAVE)
    took_steps = isinstance(message, StepTaken) or (isinstance(message, Progress) and message.took_steps)
    return state._replace(phase=phase, took_steps=state.took_steps or took_steps)
