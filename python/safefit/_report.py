"""A run as Markdown for a public bug report."""

from __future__ import annotations

import getpass
import re
from pathlib import Path
from typing import Any, Iterable, Mapping, Sequence

from ._diagnosis import text
from ._doctor.findings import Finding
from ._process import environment
from ._runs.record import Run

_MAX_LOG_LINES = 80
# Only what TensorFlow, Python and safefit print is quoted, since a program may print its data.
_SYSTEM_LINE = re.compile(
    r"(?:[IWEF]\d{4} [\d:.]+ +\d+ |\d{4}-\d\d-\d\d [\d:.]+: [IWEF] )\S+:\d+\]"
    r"|^\[safefit\] |^Fatal Python error|^Windows fatal|^Current thread|^Traceback|^  File \""
    r"|^terminate called|^  what\(\)|^Epoch \d+/\d+$|^[\w.]*(?:Error|Exception):"
)
_VALUES = re.compile(r"\[[\[\s]*(?:b?['\"]|-?\d+\.\d*|-?\d+ +-?\d).*|(?<=to float: ).*|(?<=KeyError: ).*")


def markdown(run: Run, findings: Sequence[Finding], home: str, user: str) -> str:
    parts = [f"# safefit report: {run.kind}, {run.status}"]
    diagnosis = run.diagnosis
    if diagnosis:
        parts += ["## Diagnosis", _fenced(_without_values(str(diagnosis).splitlines()))]
    columns = ("attempt", "outcome", "signal", "exit_status", "cause", "epoch", "seconds", "changes")
    parts += ["## Attempts", _table(columns, ([attempt.get(c) for c in columns] for attempt in run.attempts))]
    parts += ["## Versions", _table(("name", "version"), [*run.versions.items(), ("device", run.device)])]
    asked, in_effect = (_without_secrets(run.settings[key]) for key in ("asked", "in_effect"))
    rows = [(name, asked.get(name), in_effect.get(name)) for name in {**asked, **in_effect}]
    parts += ["## Settings", _table(("setting", "asked", "in effect"), rows)]
    parts += ["## Doctor", _fenced(map(str, findings))]
    parts += ["## Log excerpt", _fenced(_excerpt(run))]
    return _masked("\n\n".join(parts) + "\n", home, user)


def of(run: Run, findings: Sequence[Finding]) -> str:
    return markdown(run, findings, str(Path.home()), getpass.getuser())


def _excerpt(run: Run) -> list[str]:
    """The end of the first attempt that failed, or else of the last one."""
    if not Path(run.log).is_file():
        return ["The log is gone."]
    failed = next((a["attempt"] for a in run.attempts if a["outcome"] != "ok"), None)
    quoted = set(run.diagnosis.evidence) if run.diagnosis else set()
    lines: list[str] = []
    for line in "".join(text.blocks_of_file(Path(run.log), overlap=0)).splitlines():
        if _SYSTEM_LINE.search(line[:1000]) or line.strip() in quoted:
            lines.append(text.shorten(line))
        if line.startswith(f"[safefit] attempt {failed}:"):
            break
    if len(lines) > _MAX_LOG_LINES:
        lines = [*lines[:20], "[...]", *lines[20 - _MAX_LOG_LINES :]]
    return _without_values(lines)


def _without_values(lines: Iterable[str]) -> list[str]:
    return [_VALUES.sub("<values removed>", line) for line in lines]


def _without_secrets(settings: Mapping[str, Any]) -> dict[str, Any]:
    related = environment.read_at_start(settings.get("env", {}))
    shown = {name: value for name, value in settings.items() if name != "env"}
    return {**shown, "env": related} if related else shown


def _masked(report: str, home: str, user: str) -> str:
    spellings = {home, home.replace("\\", "/"), home.replace("\\", "\\\\")}
    for spelling in sorted(spellings, key=len, reverse=True) if len(home) > 1 else ():
        report = re.sub(re.escape(spelling) + r"(?![^\W_])", "~", report, flags=re.IGNORECASE)
    return re.sub(rf"(?<![^\W_]){re.escape(user)}(?![^\W_])", "USER", report, flags=re.IGNORECASE)


def _ticks(content: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", content))])


def _fenced(lines: Iterable[str]) -> str:
    content = "\n".join(lines)
    return f"{_ticks(content, 3)}text\n{content}\n{_ticks(content, 3)}"


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def cell(value: Any) -> str:
        content = " ".join(str(value).split()).replace("|", "\\|")
        return "" if value in (None, {}) else f"{_ticks(content, 1)} {content} {_ticks(content, 1)}"

    lines = [header, ["---"] * len(header), *([cell(value) for value in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
