"""A whole run: attempt, diagnose, decide, and keep the record."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import sys
import time
from pathlib import Path
from typing import Any

from .._config.options import merged
from .._diagnosis.diagnosis import Diagnosis, Evidence
from .._dialect import BY_NAME
from .._process import exit_status, gpu
from .._process.channel import Message
from .._runs import directory, exactness
from .._runs.record import fall_back_to_checkpoint
from . import policy
from .attempt import Attempt
from .station import SessionGone, Station

_RECORD_SECONDS = 0.5
_FINAL_STATUS = {"crash": "crashed"}


def supervise(station: Station, request: Message) -> None:
    run, is_fit = _Run(station, request), request["job"]["kind"] == "fit"
    try:
        with directory.keeping_room(Path(request["dir"])) if is_fit else contextlib.nullcontext():
            run.record["status"] = run.attempt_until_settled()
    except SessionGone:
        run.record["status"] = "interrupted"
        raise
    except OSError as error:
        what = (
            "The worker was ended, since watching it failed" if station.worker else "Cannot start the worker"
        )
        run.record.update(status="error", error=f"{what}: {error}")
        run.record.pop("last_diagnosis", None)
        station.end_worker()
    finally:
        run.save()
    station.session.send({"type": "finished", "record": run.record})


class _Run:
    def __init__(self, station: Station, request: Message) -> None:
        self._station, self._request = station, request
        self._folder = Path(request["dir"])
        self.record: dict[str, Any] = request["record"]
        self._started, self._saved_at = time.monotonic() - request["elapsed"], 0.0
        self._report: dict[str, Any] = {}
        self._used_up: str | None = request["used_up"]

    def save(self) -> None:
        self._saved_at = time.monotonic()
        # The session gets the record over the channel, so a full disk does not hide the outcome.
        with contextlib.suppress(OSError):
            directory.write_record(self._folder, self.record)

    def attempt_until_settled(self) -> str:
        asked, control = self._request["settings"], self._request["control"]
        changes: dict[str, Any] | None = self._request["cure"]
        failures: list[policy.Failure] = []
        while changes is not None:
            entry, failure = self._attempt(changes)
            if failure is None:
                has_failed = failures or self._request["lost_supervisors"]
                return "recovered" if has_failed and entry["outcome"] == "ok" else str(entry["outcome"])
            failures.append(failure)
            retries = control.get("max_retries", policy.MAX_RETRIES)
            recover = control["on_crash"] == "recover"
            changes = policy.next_changes(failures, asked, retries) if recover else None
            if changes is not None and self._used_up and self.record["checkpoint_epoch"] is None:
                self.record["used_up"], changes = self._used_up, None
            if changes is not None:
                retry = {"type": "retry", "changes": changes, "attempt": entry}
                self._station.session.send({**retry, "epoch": self.record["checkpoint_epoch"]})
        return _FINAL_STATUS.get(entry["outcome"], entry["outcome"])

    def _attempt(self, changes: dict[str, Any]) -> tuple[dict[str, Any], policy.Failure | None]:
        record, self._report = self.record, {}
        number, checkpoint_before = len(record["attempts"]) + 1, record["checkpoint_epoch"]
        settings = merged(self._request["settings"], changes)
        attempt = Attempt(self._station, self._request, settings, number, self._started, self._note)
        record.update(epoch=None, error=None, has_result=False, worker_pid=attempt.worker.pid)
        if not record.get("inexact_because"):
            record["inexact_because"] = exactness.of_settings(self._request["settings"], settings)
        self._station.session.send({"type": "worker", "pid": attempt.worker.pid})
        self.save()
        attempt.run()
        self._used_up = self._used_up or attempt.used_up
        if attempt.worker.channel is None:
            self._take_report(attempt.worker.script_report() or {})
        outcome, diagnosis = self._judge(attempt)
        status = attempt.status
        entry = {
            "attempt": number,
            "outcome": outcome,
            "cause": diagnosis and diagnosis.cause,
            "summary": diagnosis and diagnosis.summary,
            "signal": None if status is None else _ending(status).name,
            "exit_status": status,
            "limit": attempt.limit,
            "epoch": record["epoch"],
            "seconds": round(time.monotonic() - attempt.started, 3),
            "peak_memory": attempt.peak_memory,
            "changes": changes,
        }
        record["attempts"].append(entry)
        ending = [outcome, entry["signal"], f"cause={diagnosis.cause}" if diagnosis else None]
        attempt.log.close(f"attempt {number}: {' '.join(filter(None, ending))}")
        if attempt.done is None:
            record["has_result"] = False
            fall_back_to_checkpoint(self._folder, record)
        is_sound = outcome == "ok" or (attempt.done and not (diagnosis and diagnosis.remedies))
        is_spoilt = attempt.must_end_worker or not is_sound or (attempt.done or {}).get("is_broken")
        if is_spoilt or not self._request["keep_worker"]:
            self._station.end_worker()
        if diagnosis is None:
            return entry, None
        record["diagnosis"] = record["diagnosis"] or dataclasses.asdict(diagnosis)
        record["last_diagnosis"] = dataclasses.asdict(diagnosis)
        if outcome in ("ok", "interrupted"):
            return entry, None
        device = self._report.get("device")
        return entry, policy.Failure(
            changes=changes,
            cause=diagnosis.cause if outcome != "error" or diagnosis.remedies else "error",
            remedies=diagnosis.remedies,
            limit=attempt.limit,
            killed=status is not None and _ending(status).kind == "killed",
            saved_checkpoint=record["checkpoint_epoch"] != checkpoint_before,
            took_steps=attempt.took_steps,
            may_have_gpu=device != "CPU" if device else gpu.may_be_used(attempt.worker.env),
            used_xla="Compiled cluster using XLA" in attempt.log.text or bool(self._report.get("xla")),
        )

    def _judge(self, attempt: Attempt) -> tuple[str, Diagnosis | None]:
        done, status, is_script = attempt.done, attempt.status, attempt.worker.channel is None
        is_import = self.record["kind"] == "import"
        if attempt.interrupted and not (done and done["outcome"] == "ok"):
            return "interrupted", None
        if done and done["outcome"] == "ok":
            return "ok", None
        evidence = Evidence(
            failed=not (is_script and status == self._request["job"].get("success", 0)),
            exit_status=status,
            limit=attempt.limit,
            raised=done is not None,
            killed_for_memory=attempt.killed_for_memory(),
            windows=sys.platform == "win32",
            gpu_present=bool(done and done.get("gpus")) or self._report.get("device") not in (None, "CPU"),
            known_faults=tuple(self._request["known_faults"]),
            in_session=is_import,
        )
        if is_import and not evidence.failed:
            return "ok", None
        diagnosis = self._diagnose(attempt.log.text, evidence)
        if not evidence.failed:
            return "ok", None if diagnosis.cause == "none" else diagnosis
        if attempt.limit:
            return "crash" if attempt.limit == "memory_limit" else "timeout", diagnosis
        if done:
            self.record.update(error=done["error"], error_classes=done["error_classes"])
            return "error", diagnosis
        from .._diagnosis import text

        exited = is_script and not is_import and status is not None and _ending(status).kind == "exit"
        if exited and not text.has_fatal_line(attempt.log.text):
            self.record["error"] = text.last_error(attempt.log.text)
            return "error", self._diagnose(attempt.log.text, evidence._replace(raised=True))
        return "crash", diagnosis

    def _diagnose(self, log: str, evidence: Evidence) -> Diagnosis:
        from .._diagnosis import engine, text

        return engine.diagnose(text.blocks_of(log), evidence, BY_NAME[self._request["dialect"]])

    def _explain_cpu(self, gpus: list[str]) -> None:
        assert self._station.worker
        text = self._station.worker.output.start_up
        if gpus or "Skipping registering GPU" in text or "Ignoring visible gpu" in text:
            diagnosis = self._diagnose(text, Evidence(failed=False, gpu_present=True, gpu_used=False))
            self.record["gpu_skipped"] = dataclasses.asdict(diagnosis)

    def _take_report(self, report: dict[str, Any]) -> None:
        if report:
            self._report = report
            self.record["settings"]["in_effect"] = report["in_effect"]
            self.record["versions"].update(report["versions"])
            self.record.update(device=report["device"], problems=report["problems"])

    def _note(self, message: Message) -> None:
        self._take_report(message.get("report") or {})
        self.record.update(message.get("record", {}))
        if message["type"] == "began":
            self._station.session.send({"type": "device", "device": self.record["device"]})
        if message.get("check_gpu") and message.get("outcome", "ok") == "ok":
            self._explain_cpu(message["gpus"])
        if message.get("what") == "ready":
            self._station.session.send({"type": "ready", "record": copy.deepcopy(self.record)})
        for name, value in message.get("logs", {}).items():
            self.record["history"].setdefault(name, []).append(value)
        if time.monotonic() - self._saved_at > _RECORD_SECONDS:
            self.save()


def _ending(status: int) -> exit_status.Ending:
    return exit_status.describe(status, windows=sys.platform == "win32")
