"""One attempt at a job: relay messages, copy output and enforce limits until it ends."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any, Callable, Mapping

import psutil

from .._diagnosis import noise
from .._process import system
from .._process.channel import Message
from .._runs import directory
from . import limits
from .output import STREAMS, AttemptLog
from .station import Station

_TICK_SECONDS = 0.04
_USAGE_SECONDS = 0.2
_MAX_BACKLOG = 16
_SECONDS_TO_REACH_A_BATCH_END = 1.2
_SECONDS_TO_SAVE = 60.0
_SECONDS_TO_DIE = 1.0


class Attempt:
    def __init__(
        self,
        station: Station,
        request: Message,
        settings: Mapping[str, Any],
        number: int,
        run_started: float,
        on_event: Callable[[Message], None],
    ) -> None:
        self._station, self._request, self._on_event = station, request, on_event
        self._run_started, self._number = run_started, number
        self._kind = request["job"]["kind"]
        self.started = time.monotonic()
        self.log = AttemptLog(Path(request["dir"]) / directory.LOG, f"attempt {number}")
        self.worker = station.worker_for(request["launch"], settings)
        self.done: Message | None = None
        self.status: int | None = None
        self.limit: str | None = None
        self.interrupted = self.must_end_worker = False
        self.peak_memory = 0
        self.took_steps = self._is_memory_short = False
        self.used_up: str | None = None
        self.pace = limits.Pace(starting=self.worker.channel is not None)
        self._oom_kills = system.out_of_memory_kills()
        self._kill_at: float | None = None
        self._awaiting_session = False
        self._starting = self.worker.channel is not None
        self._ticked_at = self._measured_at = self._beat_at = self.started
        self._cpu_seconds = self._memory = 0.0

    def run(self) -> None:
        if self.worker.has_run_a_job:
            self.log.add(self.worker.output.earlier_lines())
        if self.worker.channel:
            job = {"dir": self._request["dir"], "cwd": self._request["launch"]["cwd"]}
            self.worker.channel.shortcut = self._station.session.shortcut = self._relay_step
            self.worker.channel.send({"type": "job", "env": self.worker.env, **job, **self._request["job"]})
        while self.done is None and self.status is None and self.limit is None:
            self._listen(_TICK_SECONDS)
            if time.monotonic() - self._ticked_at >= _TICK_SECONDS and not self._tick():
                break
        if self.done is None:
            self.worker.end()
        while self._copy_output() or (self._is_held_up() and not self.interrupted):
            self._listen(0.001)
        self.worker.output.remember(self.log.text)
        self.worker.has_run_a_job = True

    def _relay_step(self, message: Message) -> bool:
        """Waking the main thread and a sender for each single step would take longer than the step."""
        if not message.get("is_quick") or self.done or self.status is not None:
            return False
        if message["type"] == "request":
            self._awaiting_session = self.took_steps = True
            self._station.session.send_now({**message, "attempt": self._number})
        elif message["attempt"] == self._number and self.worker.channel:
            self._begin_step()
            self.worker.channel.send_now(message)
        return True

    def _begin_step(self) -> None:
        """Each is a call of its own, and any may compile."""
        self._run_started = time.monotonic()
        self.pace.progress(warming_up=True)
        self._awaiting_session = False

    def killed_for_memory(self) -> bool:
        return self._is_memory_short or system.out_of_memory_kills() > self._oom_kills

    def _listen(self, timeout: float) -> bool:
        sender, message = self._station.next_message(timeout)
        if sender is self._station.session and message:
            self._from_session(message)
        elif sender and sender is self.worker.channel and message:
            self._from_worker(message)
        return sender is not None

    def _from_session(self, message: Message) -> None:
        if message.get("attempt", self._number) != self._number:
            return  # Meant for a worker that has died since it asked.
        if message["type"] == "interrupt" and not self.interrupted:
            self.interrupted, self.must_end_worker = True, message["end_worker"]
            can_save = self._request["has_steps"] and not self._starting
            self._kill_at = time.monotonic() + can_save * _SECONDS_TO_REACH_A_BATCH_END
        self.used_up = message.get("used_up") or self.used_up
        if message["type"] in ("reply", "interrupt"):
            if self._kind == "steps":
                self._begin_step()
            self._awaiting_session = False
        if self.worker.channel:
            self.worker.channel.send(message)

    def _from_worker(self, message: Message) -> None:
        kind = message["type"]
        if kind == "progress":
            self.pace.progress(warming_up=message["warming_up"])
            self.took_steps |= message["took_steps"]
        else:
            # What the worker printed before this message must reach the user before it does.
            self._copy_output()
        if kind == "began":
            self._starting = False
            self.pace = limits.Pace(
                starting=self._request["has_steps"], silent=self._kind in ("adapt", "load")
            )
            if not self.worker.has_run_a_job:
                self.worker.output.start_up = self.log.text
        elif kind == "saving":
            self.pace.progress(warming_up=True)
            self._kill_at = self._kill_at and time.monotonic() + _SECONDS_TO_SAVE
        elif kind == "done":
            self.done = message
        self._on_event(message)
        if kind in ("request", "fetched", "pushed", "note", "result"):
            self._awaiting_session |= kind == "request"
            self.took_steps |= message.get("what") == "step"
            self._station.session.send({**message, "attempt": self._number})

    def _is_held_up(self) -> bool:
        """Output then waits in its file, until the session has shown what it has been sent."""
        return bool(self._request["echo"]) and self._station.session.backlog >= _MAX_BACKLOG

    def _copy_output(self) -> bool:
        """Whether there was any."""
        echo = () if self.interrupted and self._is_held_up() else self._request["echo"]
        is_held_up = bool(echo) and self._is_held_up()
        pieces = [] if is_held_up else list(self.worker.output.read(only_the_end=set(STREAMS) - set(echo)))
        for stream, text in pieces:
            self.log.add(text, stream)
            if stream in echo:
                if stream == "stderr":
                    text = noise.without_noise(text.encode(), self._request["job"]["log_level"]).decode()
                self._station.session.send({"type": "output", "stream": stream, "text": text})
        if (pieces or is_held_up) and not self._request["has_steps"]:
            self.pace.progress(warming_up=False)
        return any(stream in echo for stream, _ in pieces)

    def _tick(self) -> bool:
        now, cpu_before = time.monotonic(), self._cpu_seconds
        self.status = self.worker.status()
        if self.status is not None:
            deadline = now + _SECONDS_TO_DIE
            while self.done is None and time.monotonic() < deadline and self._listen(0.01):
                pass
            return False
        self._copy_output()
        self.worker.output.free_disk()
        if now - self._measured_at >= _USAGE_SECONDS:
            self._measured_at = now
            self._memory, self._cpu_seconds = self.worker.usage()
            self.peak_memory = max(self.peak_memory, int(self._memory))
            system_memory = psutil.virtual_memory()
            self._is_memory_short = limits.looks_like_memory_kill(
                self._memory, system_memory.available, system_memory.total
            )
        if now - self._beat_at > limits.HEARTBEAT_SECONDS and not self._station.session.backlog:
            self._beat_at = now
            self._station.session.send({"type": "alive"})
        if not self._awaiting_session:
            self.pace.wait(now - self._ticked_at, max(0.0, self._cpu_seconds - cpu_before))
        self._ticked_at = now
        self.limit = limits.exceeded(
            self._request["control"],
            0.0 if self._kind == "steps" and self._awaiting_session else now - self._run_started,
            int(self._memory),
            self.pace,
            has_steps=self._request["has_steps"],
        )
        return self._kill_at is None or now < self._kill_at
