"""Runs the probes in order, and reports each finding as soon as it is made."""

from __future__ import annotations

import dataclasses
import json
import sys
import tempfile
from pathlib import Path
from typing import Any, Iterator, Mapping

from .. import _frontend, _standalone
from .._diagnosis import engine, text
from .._diagnosis.diagnosis import Diagnosis, Evidence
from .._session import code_job, pool
from .._session.job import Job
from .._standalone import dependencies
from ..errors import SafefitError
from . import findings, requirements
from .findings import Finding

_PROBE = str(Path(_standalone.__file__).with_name("probe.py"))
_MODELS = ("dense", "convolutional", "recurrent", "XLA")
_PROBE_SECONDS = 600


@dataclasses.dataclass(frozen=True)
class Checkup:
    """What the doctor found. `ok` means that no finding is a failure."""

    findings: list[Finding]
    ok: bool

    def __str__(self) -> str:
        failures = sum(finding.status == "fail" for finding in self.findings)
        warnings = sum(finding.status == "warn" for finding in self.findings)
        return f"Checks: {len(self.findings)}. Failures: {failures}. Warnings: {warnings}."


def examine(python: Any, settings: Mapping[str, Any], *, show: bool = True) -> Checkup:
    session = pool.current()
    session.end_steps()
    if any(job.may_hold_gpu for job in session.busy_jobs()):
        raise SafefitError("A run of this session is using the GPU.", [(">", "Wait for it, or cancel it.")])
    found = []
    session.known_faults = []
    with tempfile.TemporaryDirectory(prefix="safefit-") as folder:
        for finding in _Examination(code_job.interpreter(python), settings, Path(folder)).findings():
            found.append(finding)
            if show:
                _frontend.current().write("stdout", f"{finding}\n")
    checkup = _checkup(found)
    if python is None:
        remember(found)
    return checkup


def _checkup(found: list[Finding]) -> Checkup:
    return Checkup(found, ok=all(finding.status != "fail" for finding in found))


def remember(found: list[Finding]) -> None:
    """For later reports, and to lead the suspects of later crashes."""
    causes = [f.cause for f in found if f.status == "fail" and f.cause and f.cause != "unknown"]
    pool.current().known_faults, pool.current().last_checkup = list(dict.fromkeys(causes)), _checkup(found)


class _Examination:
    def __init__(self, python: str, settings: Mapping[str, Any], folder: Path) -> None:
        self._python, self._folder = python, folder
        self._settings = {name: value for name, value in settings.items() if name != "device"}
        self._dialect = _frontend.current().dialect
        self._facts: dict[str, Any] = {}

    def _probe(
        self, *arguments: str, python: str | None = None, **settings: Any
    ) -> tuple[dict[str, Any], Job]:
        answers = self._folder / "answers"
        answers.write_text("")
        command = [python or self._python, _PROBE, arguments[0], str(answers), *arguments[1:]]
        control = {"run_dir": str(self._folder), "timeout": _PROBE_SECONDS}
        job = code_job.finish_script(command, ({**self._settings, **settings}, control), quiet=True)
        job.close()
        if job.failure:
            raise job.failure
        return dict(map(json.loads, answers.read_text().splitlines())), job

    def _failure(self, check: str, job: Job) -> Finding:
        if "last_diagnosis" not in job.record:
            fix = "Check that it is a working Python."
            return Finding(
                check, "fail", job.record["error"] or "It gave no answer.", "python-environment", fix
            )
        diagnosis = Diagnosis(**job.record["last_diagnosis"])
        return findings.failure(
            check, job.record["attempts"][-1], diagnosis, job.record["error"], self._facts
        )

    def findings(self) -> Iterator[Finding]:
        facts, job = self._probe("system")
        if "has_tensorflow" not in facts:
            yield self._failure("Python", job)
            return
        self._facts = facts
        yield from findings.installation(facts, self._dialect)
        for stage in ("nvidia", "driver", "opencl"):
            if stage == "nvidia":  # It needs safefit's own packages.
                answers, job = self._probe(stage, *dependencies.in_use(), python=sys.executable)
            else:
                answers, job = self._probe(stage)
            facts.update(answers)
            if job.record["status"] != "ok" and stage == "driver":
                yield self._failure("Driver", job)
        yield from findings.hardware(facts)
        if facts["has_tensorflow"]:
            yield from self._cuda(facts) if findings.gpus(facts) else ()
            yield from findings.once(self._training(facts))

    def _cuda(self, facts: dict[str, Any]) -> Iterator[Finding]:
        needs = requirements.of(findings.tensorflow_version(facts) or "0")
        if needs:
            names = requirements.library_names(needs, windows=facts["system"]["name"] == "Windows")
            answers, job = self._probe("libraries", *names)
            facts.update(answers)
            if job.record["status"] != "ok":
                yield self._failure("CUDA libraries", job)
        yield from findings.cuda(facts, needs, self._dialect)

    def _training(self, facts: dict[str, Any]) -> Iterator[Finding]:
        is_tensorflow_1 = (findings.tensorflow_version(facts) or "").startswith("1.")
        models = _MODELS[:3] if is_tensorflow_1 else _MODELS
        answers, job = self._probe("tensorflow", "GPU", *models)
        if "imported" not in answers:
            yield self._failure("Importing TensorFlow", job)
            return
        yield Finding("Importing TensorFlow", "ok", answers["imported"])
        if "devices" in answers:
            evidence = Evidence(failed=False, gpu_present=True, gpu_used=False)
            skipped = engine.diagnose(text.blocks_of_file(Path(job.run().log)), evidence, self._dialect)
            yield from findings.devices(
                answers["devices"], has_gpu=bool(findings.gpus(facts)), skipped=skipped
            )
        else:
            failure = self._failure("Devices", job)
            yield failure
            if failure.cause == "bad-setting":  # It would end every other probe too.
                return
        if any(device["type"] == "GPU" for device in answers.get("devices", ())):
            yield from self._train_each("GPU", list(models), (answers, job))
        yield from self._train_each("CPU", list(models), None)

    def _train_each(self, device: str, models: list[str], first: Any) -> Iterator[Finding]:
        """One worker trains them all, and after a death a new one takes those that are left."""
        settings = {"device": "cpu"} if device == "CPU" else {}
        while models:
            answers, job = first or self._probe("tensorflow", device, *models, **settings)
            first = None
            while models:
                model = models.pop(0)
                check = f"{model[0].upper()}{model[1:]} model on the {device}"
                if model not in answers:
                    yield self._failure(check, job)
                    break
                yield Finding(check, "ok", "It trains.")
