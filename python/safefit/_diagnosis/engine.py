"""From evidence to a diagnosis. Pure."""

from __future__ import annotations

import re
from typing import Any, Iterable

from .._dialect import Dialect
from .._process import exit_status
from . import text
from .diagnosis import Diagnosis, Evidence
from .rules import Findings, Rule, all_rules, knowledge, scan

_STATUS_IN_LOG = re.compile(r"exit(?:ed)?(?:with)?(?:code|status):?(-?\d{1,10}|0x[0-9a-f]{8})")
_DIED_IN_LOG = {
    "memory": ("segmentationfault", "caughtsegfault", "accessviolation", "speicherzugriffsfehler", "段错误"),
    "arithmetic": ("floatingpointexception", "floating-pointexception"),
    "abort": ("aborted", "aborttrap", "coredumped"),
}  # fmt: skip
_SUSPECTS = {
    "memory": ["library-conflict", "graph-compiler-failure", "host-out-of-memory"],
    "arithmetic": ["graph-compiler-failure", "model-or-data-error"],
    "killed": ["host-out-of-memory", "killed"],
    "stack": ["library-conflict", "model-or-data-error"],
}
_USUAL_SUSPECTS = ["library-conflict", "host-out-of-memory", "graph-compiler-failure"]
_GPU_SUSPECTS = ["cuda-library-missing", "gpu-out-of-memory", "cuda-version-mismatch"]
_MAX_EVIDENCE = 4
_NATIVE_ENDINGS = ("abort", "memory", "instruction", "arithmetic", "stack")
_RAISED_CAUSES = ("model-or-data-error", "python-environment", "non-finite-loss")


def diagnose(blocks: Iterable[str], evidence: Evidence, dialect: Dialect) -> Diagnosis:
    findings = scan(blocks)
    ending = _ending(findings.tail, evidence)
    has_gpu = bool(evidence.gpu_present or "gpu-found" in findings.lines)
    matched = [r for r in all_rules() if r.id in findings.lines and (has_gpu or r.needs != "gpu")]
    failed = _has_failed(findings, evidence, ending, matched)
    candidates = [r for r in matched if r.cause != "none" and (failed or r.survivable)]
    if ending in _NATIVE_ENDINGS:
        candidates = [r for r in candidates if not _was_survived(r, findings)]
    candidates += _from_circumstances(evidence, ending) if failed else []
    if "gpu-demanded" in findings.lines:  # Why the GPU was skipped is then why the job failed.
        candidates = [r._replace(rank=r.rank + 4) if r.survivable else r for r in candidates]
    if evidence.gpu_used is False:
        candidates.append(_circumstance("gpu-not-used", rank=0))
    candidates.sort(key=lambda rule: -rule.rank)
    verdict = candidates[0] if candidates else _circumstance("unknown" if failed else "none", 0)
    shown = [
        line for r in candidates if r.cause == verdict.cause for line in findings.lines.get(r.id, [])[:2]
    ]
    if failed and (not shown or verdict.cause == "illegal-instruction"):
        shown += text.last_words(findings.tail)
    elif failed:
        shown += [line for line in text.last_words(findings.tail) if "Check failed" in line]
    shown = list(dict.fromkeys(shown))[:_MAX_EVIDENCE]
    harmless = [line for r in matched if r.cause == "none" and r.summary for line in findings.lines[r.id]]
    blamed = {line for r in candidates if r.cause == verdict.cause for line in findings.lines.get(r.id, [])}
    suspects = [r.cause for r in candidates] + list(verdict.suspects)
    if verdict.cause == "unknown":
        suspects += _guesses(matched, evidence, ending, has_gpu)
    about = knowledge("causes")[verdict.cause]
    remedies = about.get("remedies", []) if verdict.remedies is None else verdict.remedies
    steps = _steps(about, verdict, findings)
    if evidence.in_session:
        steps, remedies = [step for step in steps if isinstance(step, str) and "{bisect}" not in step], []
    return Diagnosis(
        cause=verdict.cause,
        confidence=_confidence(verdict, failed=failed, is_empty=not findings.tail.strip()),
        summary=verdict.summary or about["summary"],
        evidence=shown,
        harmless=[line for line in dict.fromkeys(harmless) if line not in blamed],
        suspects=[cause for cause in dict.fromkeys(suspects) if cause != verdict.cause],
        advice=[_step(step, dialect) for step in steps],
        remedies=list(remedies),
        caution=verdict.caution or about.get("caution"),
    )


def _was_survived(rule: Rule, findings: Findings) -> bool:
    """An exception does not end a process by a signal, so it went on from that line."""
    return rule.cause in _RAISED_CAUSES and not any(map(text.has_fatal_line, findings.lines[rule.id]))


def _confidence(verdict: Rule, *, failed: bool, is_empty: bool) -> str:
    if verdict.cause == "unknown" or (verdict.cause == "none" and is_empty):
        return "low"
    # Such a fault is real, but runs usually go on from it, so it may not be what ended this one.
    return "medium" if failed and verdict.survivable and verdict.rank < 3 else verdict.confidence


def _ending(tail: str, evidence: Evidence) -> str | None:
    status, squeezed = evidence.exit_status, text.squeeze(tail[-4000:])
    if status is None:
        reported = _STATUS_IN_LOG.findall(squeezed)
        status = int(reported[-1], 16 if "x" in reported[-1] else 10) if reported else None
    if status:
        return exit_status.describe(status, windows=evidence.windows).kind
    return next((k for k, words in _DIED_IN_LOG.items() if any(w in squeezed[-600:] for w in words)), None)


def _has_failed(findings: Findings, evidence: Evidence, ending: str | None, matched: list[Rule]) -> bool:
    if evidence.failed is not None:
        return evidence.failed
    if evidence.exit_status is not None:
        return evidence.exit_status != 0
    is_fatal = any(rule.cause != "none" and not rule.survivable for rule in matched)
    return (
        is_fatal
        or ending is not None
        or text.has_fatal_line(findings.tail)
        or text.has_exception(findings.tail)
    )


def _circumstance(cause: str, rank: int, **fields: Any) -> Rule:
    return Rule(id="", says=(), source="", example="", cause=cause, rank=rank, **fields)


def _from_circumstances(evidence: Evidence, ending: str | None) -> list[Rule]:
    if evidence.limit == "memory_limit":
        summary = "The job needed more memory than `memory_limit` allows."
        return [_circumstance("host-out-of-memory", 20, summary=summary)]
    if evidence.limit:
        return [_circumstance("time-limit" if evidence.limit == "timeout" else "hang", 20)]
    if ending == "killed" and evidence.killed_for_memory is not None:
        summary = "The system ran out of memory, and killed the worker to get some back."
        oom = _circumstance("host-out-of-memory", 20, summary=summary)
        return [
            oom
            if evidence.killed_for_memory
            else _circumstance("killed", 20, suspects=["host-out-of-memory"])
        ]
    if ending == "instruction":
        return [_circumstance("illegal-instruction", 8)]
    if ending == "library":
        return [_circumstance("python-environment", 4, confidence="medium")]
    return [_circumstance("model-or-data-error", 3, confidence="medium")] if evidence.raised else []


def _guesses(matched: list[Rule], evidence: Evidence, ending: str | None, has_gpu: bool) -> list[str]:
    hinted = [cause for rule in matched if rule.cause == "none" for cause in rule.suspects]
    usual = _SUSPECTS.get(ending or "", _USUAL_SUSPECTS)
    on_gpu = _GPU_SUSPECTS if has_gpu and ending != "killed" else []
    return [*evidence.known_faults, *(usual if ending == "killed" else []), *hinted, *on_gpu, *usual]


def _steps(about: dict[str, Any], verdict: Rule, findings: Findings) -> list[Any]:
    steps = list(about["advice"])
    advised = [step.get("settings") for step in steps if isinstance(step, dict)]
    if verdict.remedies and verdict.remedies[0] not in advised:
        steps.insert(0, {"text": "Try", "settings": verdict.remedies[0]})
    quieting = (
        rule for rule in all_rules() if rule.cause == "none" and rule.remedies and rule.id in findings.lines
    )
    return steps + [{"text": f"{r.summary} To remove it", "settings": r.remedies[0]} for r in quieting]


def _step(step: Any, dialect: Dialect) -> str:
    if isinstance(step, str):
        return step.format(doctor=dialect.doctor, bisect=dialect.bisect)
    code = dialect.settings(step["settings"]) if "settings" in step else dialect.control(step["control"])
    return f"{step['text']}: `{code}`."
