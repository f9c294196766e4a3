"""One run as the session sees it: hand it to a supervisor, then poll on the calling thread."""

from __future__ import annotations

import contextlib
import io
import math
import shutil
import threading
import time
from pathlib import Path
from typing import IO, Any, Callable, Iterator, Mapping

import psutil

from .. import _frontend
from .._adapters import session_state
from .._config import options
from .._process import channel, environment, gpu
from .._process.channel import Message
from .._runs import directory
from .._runs.record import Run, fall_back_to_checkpoint, lost_attempt, new_record, to_run
from .._supervisor import limits, policy
from ..errors import SafefitError
from . import launch as launches
from . import messages, pool

_POLL_SECONDS = 0.05
MODEL_KINDS = ("fit", "predict", "evaluate", "adapt", "steps", "load")


class Job:
    """`quiet` jobs (probes, trials) print nothing, keep no cure and are not the last run."""

    def __init__(
        self,
        kind: str,
        settings: Mapping[str, Any],
        control: Mapping[str, Any],
        *,
        quiet: bool = False,
        existing: tuple[Path, directory.Lock, dict[str, Any]] | None = None,
    ) -> None:
        device = session_state.chosen_device() if kind in MODEL_KINDS else None
        if device and settings.get("device", "auto") == "auto":
            settings = {**settings, "device": device}
        self.kind, self.settings, self.quiet = kind, dict(settings), quiet
        self.control = {"on_crash": "recover" if kind in MODEL_KINDS else "stop", **control}
        self.serve: Callable[[Message], Message | None] | None = None
        self.take_values: Callable[[Message], None] | None = None
        self._doubt: str | None = None
        self.used_up: str | None = None  # An input that cannot be read from its beginning again.
        self.unsaved_result: bytes | None = None
        self._serving = 0
        self._thread, self._reading = threading.get_ident(), threading.RLock()
        self._request: Message = {}
        self._unread: list[Message] = []
        self._started = self._silence = 0.0
        self.failure: BaseException | None = None
        self.collect: Callable[[], Any] = self.close
        self.announce_device = self.is_awaited = False
        self.idle_seconds = pool.idle_seconds()
        self._is_new = existing is None
        self.is_over = self._mid_message = self._mid_line = self._has_warned = False
        self._pool = pool.current()
        self._pool.end_steps()
        keeps_cure = not quiet and self.control["on_crash"] == "recover"
        self.cure = {
            name: value
            for name, value in (self._pool.cure if keeps_cure else {}).items()
            if policy.leaves_alone({name: value}, settings)
        }
        self._share_gpu()
        if existing:
            self.folder, self._lock, self.record = existing
        else:
            self.folder, self._lock = directory.create(self.control.get("run_dir"))
            self.record = new_record(kind, settings, self.control)
        self.supervisor = self._pool.idle_supervisor(self)

    def _share_gpu(self) -> None:
        env = environment.for_worker(_frontend.current().environment(), self.settings)
        self.may_hold_gpu = gpu.may_be_used(env)
        if self.may_hold_gpu and any(job.may_hold_gpu for job in self._pool.busy_jobs()):
            if self.settings.get("device", "auto") != "auto":
                raise SafefitError(
                    "Another run of this session is using the GPU.",
                    [(">", "Wait for it, cancel it, or run this one on the CPU.")],
                )
            _frontend.current().say("safefit: another run is using the GPU, so this one uses the CPU.")
            self.settings["device"], self.may_hold_gpu = "cpu", False

    @contextlib.contextmanager
    def packing(self) -> Iterator[Path]:
        """Nothing stays on disk of a job that could not be packed."""
        try:
            with directory.explain_write_errors(self.folder.parent):
                yield self.folder / directory.JOB
                directory.write_record(self.folder, self.record)
        except BaseException:
            self._pool.release(self)
            self._lock.close()
            if self._is_new:
                shutil.rmtree(self.folder, ignore_errors=True)
            raise

    def host_r(self, is_needed: bool) -> None:
        """A worker inside Rscript can do plain jobs too, which saves starting another."""
        if is_needed and not self.supervisor.hosts_r:
            self.supervisor.hosts_r = True
            if not self.quiet:
                _frontend.current().say(messages.STARTING_R)

    def say_once(self, text: str, *, unless: str | None = None) -> None:
        """In this session. `unless` is a reason for doubt that would say the same."""
        is_said = unless and unless == self.record.get("inexact_because")
        if not (self.quiet or is_said) and self._pool.is_news(text):
            _frontend.current().say(text)

    def doubt(self, reason: str | None) -> None:
        """Say why the result may not be what Keras itself would give, if there is a reason."""
        self._doubt = self._doubt or reason
        if self.is_over and self._doubt and not self.record.get("inexact_because"):
            self.amend(inexact_because=self._doubt)

    def result_file(self) -> Path | IO[bytes]:
        return io.BytesIO(self.unsaved_result) if self.unsaved_result else self.folder / directory.RESULT

    def warm(self, launch: Mapping[str, Any]) -> None:
        """Let the worker start while the job is still being packed."""
        settings = options.merged(self.settings, self.cure)
        message = {"launch": launch, "settings": settings, "idle_seconds": self.idle_seconds}
        self.send({"type": "warm", **message})

    def start(self, launch: Mapping[str, Any], *, echo: tuple[str, ...], **job: Any) -> None:
        frontend = _frontend.current()
        if self.cure:
            frontend.say(messages.keeping_cure(self.cure, frontend.dialect))
        self._started = time.monotonic()
        self._request = {
            "type": "run",
            "dir": str(self.folder),
            "launch": launch,
            "job": {"kind": self.kind, "idle_seconds": self.idle_seconds, **launches.job_context(), **job},
            "settings": self.settings,
            "cure": self.cure,
            "control": self.control,
            "has_steps": self.kind in MODEL_KINDS,
            "keep_worker": self.kind in MODEL_KINDS and not self.quiet,
            "is_in_cache": "run_dir" not in self.control and self.folder.parent == directory.default_parent(),
            "echo": () if self.quiet else echo,
            "dialect": frontend.dialect.name,
            "known_faults": self._pool.known_faults,
            "idle_seconds": self.idle_seconds,
            "lost_supervisors": 0,
        }
        self._hand_over()
        if job.get("attached") is False or self.kind == "steps":  # Nobody waits for these.
            self._pool.release(self)

    def _hand_over(self) -> None:
        self.supervisor.job, self._silence = self, 0.0
        elapsed = time.monotonic() - self._started
        self.send({**self._request, "record": self.record, "elapsed": elapsed, "used_up": self.used_up})

    def send(self, message: Message) -> None:
        # A lost supervisor shows at the next read.
        self._mid_message = True
        with contextlib.suppress(OSError):
            self.supervisor.connection.send(message)
        self._mid_message = False

    def receive(self, timeout: float) -> Message | None:
        """Raises EOFError if the supervisor has gone, or has stopped showing signs of life."""
        connection = self.supervisor.connection
        if not channel.has_message(connection, timeout):
            self._silence += timeout  # Not by the clock, which also runs while the machine sleeps.
            if limits.is_supervisor_stuck(self.control, time.monotonic() - self._started, self._silence):
                raise EOFError
            return None
        self._mid_message = True
        message: Message = connection.recv()
        self._mid_message, self._silence = False, 0.0
        return message

    def has_finished(self) -> bool:
        """Reads the messages of a job that nobody else will."""
        is_unattended = self._thread == threading.get_ident() or self._request["job"].get("attached") is False
        if is_unattended and self._reading.acquire(blocking=False):
            try:
                while not (self.is_over or self.is_awaited) and self.poll(0):
                    pass
            finally:
                self._reading.release()
        return self.is_over

    def poll(self, timeout: float) -> bool:
        try:
            message = self._unread.pop(0) if self._unread else self.receive(timeout)
        except (EOFError, OSError):
            self._replace_supervisor()
            return False
        if message:
            self.handle(message)
        return message is not None

    def wait(self) -> None:
        """Until the run ends. An interrupt, or an error in the user's code, is kept in `failure`."""
        self.is_awaited = True
        while not self.is_over:
            try:
                while not self.is_over:
                    self.poll(_POLL_SECONDS)
            except BaseException as error:
                # A second Ctrl-C, or one that cut a message in two, does not wait for the worker.
                if self._mid_message or (self.failure and isinstance(error, KeyboardInterrupt)):
                    self._lose_supervisor("interrupted")
                self.failure = self.failure or error
                self.interrupt()

    def stop(self, failure: BaseException) -> None:
        if self._mid_message:
            self._lose_supervisor("interrupted")
        self.failure = failure
        self.interrupt()
        self.wait()

    def abandon(self) -> None:
        self.stop(KeyboardInterrupt())
        with contextlib.suppress(KeyboardInterrupt):
            self.collect()

    def interrupt(self) -> None:
        if not self.is_over:
            # Whoever presses Stop wants the GPU back. A callback's error is no such wish.
            wants_gpu = self.may_hold_gpu and not isinstance(self.failure, Exception)
            self.send({"type": "interrupt", "end_worker": wants_gpu or self.failure is None})

    def handle(self, message: Message) -> None:
        frontend, kind = _frontend.current(), message["type"]
        if kind == "output" and message["text"]:
            self._mid_line = not message["text"].endswith("\n")
            frontend.write(message["stream"], message["text"])
        elif kind == "note" and not self.quiet:
            frontend.write("stderr", message["text"])
        elif kind == "request" and self.serve and not self.failure:
            self._serving = message["attempt"]
            reply = self.serve(message)
            if reply is not None:
                self.reply(reply)
        elif kind == "pushed" and self.take_values:
            self.take_values(message)
        elif kind == "result":
            self.unsaved_result = message["data"]
        elif kind == "ready":
            self._warn_early(message["record"])
        elif kind == "worker":
            with contextlib.suppress(psutil.Error):
                self.supervisor.worker = psutil.Process(message["pid"])
        elif kind == "device" and message["device"]:
            self.may_hold_gpu = message["device"] != "CPU"
            if self.announce_device and self._pool.is_news(f"device {message['device']}"):
                frontend.say(f"safefit: running on the {message['device']}.")
        elif kind == "retry":
            self._request["cure"], self.unsaved_result = message["changes"], None
            if not self.quiet:
                self._end_line()
                frontend.say(messages.retrying(message, frontend.dialect))
        elif kind == "finished":
            self._finish(message["record"])

    def reply(self, fields: Message) -> None:
        self.send({"type": "reply", "attempt": self._serving, "used_up": self.used_up, **fields})

    def _warn_early(self, record: dict[str, Any]) -> None:
        """For a job that stays open, whose end may be long after the call."""
        self.record = record
        self._pool.last_run = self.run()
        frontend = _frontend.current()
        for warning in messages.warnings_of(record, self.run(), frontend.dialect, self._pool.is_news):
            frontend.warn(warning)
        self._has_warned = True

    def fetch(self, numbers: list[int]) -> bytes | None:
        """From inside `serve`, read variables of the worker. None if it has died meanwhile."""
        self.send({"type": "fetch", "attempt": self._serving, "numbers": numbers})
        # What else arrives has to wait, since this may not be a thread on which R can be called.
        while not any(message["type"] in ("retry", "finished") for message in self._unread):
            try:
                message = self.receive(_POLL_SECONDS)
            except (EOFError, OSError):
                break
            if message and message["type"] == "fetched":
                return bytes(message["values"])
            self._unread += [message] if message else []
        return None

    def _end_line(self) -> None:
        if self._mid_line:
            self._mid_line = False
            _frontend.current().write("stdout", "\n")

    def _replace_supervisor(self) -> None:
        """Its worker has gone with it, so this is a kill like any other."""
        is_late = time.monotonic() - self._started > self.control.get("timeout", math.inf)
        self._drop_supervisor(at_once=True)
        attempt = lost_attempt(self.record, self._request["cure"], is_late=is_late)
        self.record["attempts"].append(attempt)
        diagnosis = messages.lost_supervisor(_frontend.current().dialect, is_late=is_late)
        self.record["diagnosis"] = self.record["diagnosis"] or diagnosis
        self._request["lost_supervisors"] += 1
        can_retry = self._request["lost_supervisors"] <= self.control.get("max_retries", policy.MAX_RETRIES)
        can_retry &= self.control["on_crash"] == "recover" and not (is_late or self.failure)
        if self.used_up and self.record["checkpoint_epoch"] is None:
            self.record["used_up"], can_retry = self.used_up, False
        if not can_retry:
            self._give_up("timeout" if is_late else "crashed")
            return
        epoch, hosts_r = self.record["checkpoint_epoch"], self.supervisor.hosts_r
        self.handle({"type": "retry", "changes": attempt["changes"], "attempt": attempt, "epoch": epoch})
        self.supervisor = self._pool.idle_supervisor(self)
        self.supervisor.hosts_r = hosts_r
        self._hand_over()

    def _lose_supervisor(self, status: str) -> None:
        self._drop_supervisor(at_once=False)
        self._give_up(status)

    def _drop_supervisor(self, *, at_once: bool) -> None:
        self._pool.discard(self.supervisor, at_once=at_once)
        self._mid_message = False
        with contextlib.suppress(SafefitError):
            self.record = directory.read_record(self.folder)
        self.record["has_result"] = False
        fall_back_to_checkpoint(self.folder, self.record)

    def _give_up(self, status: str) -> None:
        self.amend(status=status, supervisor_lost=self.supervisor.last_words()[-2000:])
        self._finish(self.record)

    def _finish(self, record: dict[str, Any]) -> None:
        self.record, self.is_over = record, True
        self.supervisor.job = None
        self.doubt(None)
        self.supervisor.recent_job_folders.append(self.folder / directory.JOB)
        if record["status"] not in directory.SUCCEEDED:
            self._end_line()
        if record["diagnosis"]:
            self._pool.after_failure()

    def amend(self, **fields: Any) -> None:
        self.record.update(fields)
        with contextlib.suppress(OSError):
            directory.write_record(self.folder, self.record)

    def run(self) -> Run:
        return to_run(self.folder, self.record)

    def close(self) -> Run:
        """Call once the result has been read from the folder."""
        self._lock.close()
        self._pool.release(self)
        if not self.quiet:
            self._pool.last_run = self.run()
        return self.run()

    def conclude(self, cause: BaseException | None = None) -> None:
        """Raise or warn as the outcome requires."""
        run, frontend = self.close(), _frontend.current()
        if self.failure:
            if self.kind == "fit" and not (self.quiet or isinstance(self.failure, Exception)):
                frontend.say(messages.interrupted(self.record, frontend.dialect))
            raise self.failure
        unsaid = {**self.record, "problems": []} if self._has_warned else self.record
        for warning in messages.warnings_of(unsaid, run, frontend.dialect, self._pool.is_news):
            frontend.warn(warning)
        if run.status == "ok" and run.inexact_because:
            self.say_once(messages.inexact(run))
        if run.status == "recovered" and self.kind in MODEL_KINDS and policy.has_shown_cure(run.attempts):
            self._pool.cure = options.merged(self._pool.cure, run.attempts[-1]["changes"])
        if run.status not in directory.SUCCEEDED:
            raise messages.error_of(self.record, run, frontend.dialect) from cause
