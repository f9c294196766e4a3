"""What each command does, prints and exits with."""

from __future__ import annotations

import argparse
import dataclasses
import io
import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any, Sequence

from .. import _api, _dialect, _frontend, _investigate
from .._config.project_file import resolve
from .._session import code_job
from ..errors import SafefitCrash, SafefitError, SafefitJobError, SafefitTimeout
from .arguments import parse_assignments, parser

_EXIT_CODES = {SafefitJobError: 1, SafefitCrash: 3, SafefitTimeout: 4}
_BAD_INPUT, _INTERRUPTED = 2, 130
Outcome = Any  # The exit code, the object for --json, and the text for a person.


class _Terminal(_frontend.Frontend):
    dialect = _dialect.CLI

    def __init__(self, *, stdout_is_reserved: bool) -> None:
        self._stdout_is_reserved = stdout_is_reserved

    def write(self, stream: str, text: str) -> None:
        super().write("stderr" if self._stdout_is_reserved else stream, text)

    def warn(self, warning: Warning) -> None:
        self.say(f"safefit: warning: {warning}")


def main(argv: Sequence[str] | None = None) -> int:
    given = parser().parse_args(argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # A Windows pipe cannot take every line of a log.
    _frontend.install(_Terminal(stdout_is_reserved=given.json or given.command == "report"))
    try:
        code, result, text = _COMMANDS[given.command](given)
    except SafefitError as error:
        print(f"safefit: {error}", file=sys.stderr)
        code, result, text = _EXIT_CODES.get(type(error), _BAD_INPUT), error.run or {"error": str(error)}, ""
    except KeyboardInterrupt:
        code, result, text = _INTERRUPTED, _api.safe_last_run() or {"error": "Interrupted."}, ""
    if given.json:
        print(_as_json(result))
    elif text:
        print(text)
    return int(code)


def _as_json(result: Any) -> str:
    with_nan = json.dumps(result, default=dataclasses.asdict)
    return json.dumps(json.loads(with_nan, parse_constant=str), indent=1)


def _run(given: argparse.Namespace) -> Outcome:
    options = resolve(*parse_assignments(given.set + ["on_crash=recover"] * given.recover))
    return 0, code_job.run_script(given.script, given.args, options, given.python), ""


def _diagnose(given: argparse.Namespace) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="safefit-") as folder:
        path = Path(folder, "log") if given.log == "-" else Path(given.log)
        if given.log == "-":
            with open(path, "wb") as file:
                shutil.copyfileobj(sys.stdin.buffer, file)
        diagnosis = _api.diagnose(path, given.exit_status, given.crashed)
    return 0, diagnosis, str(diagnosis)


def _doctor(given: argparse.Namespace) -> Outcome:
    checkup = _investigate.doctor(given.python)
    return not checkup.ok, checkup, str(checkup)


def _bisect(given: argparse.Namespace) -> Outcome:
    settings, control = parse_assignments(given.set)
    found = _investigate.bisect(
        given.script, *given.args, python=given.python, settings=settings, control=control
    )
    return found.crashes and not found.cures, found, str(found)


def _compare(given: argparse.Namespace) -> Outcome:
    settings, control = parse_assignments(given.set)
    candidates = given.candidate and [parse_assignments(c.split(","))[0] for c in given.candidate]
    found = _investigate.compare(
        given.script,
        *given.args,
        candidates=candidates,
        python=given.python,
        settings=settings,
        control=control,
    )
    return found.fastest is None, found, str(found)


def _resume(given: argparse.Namespace) -> Outcome:
    settings, control = parse_assignments(given.set)
    model, _ = _api.safe_resume(given.dir, settings=settings, control=control)
    path = Path(given.dir).absolute() / "model.keras"
    try:
        model.save(str(path))
    except Exception as error:
        note = ("i", f"The trained weights are in {path.with_name('result.npz')}.")
        raise SafefitJobError(
            "The fit finished, but Keras cannot save this model.", [("x", str(error)), note]
        ) from None
    return (
        0,
        {**dataclasses.asdict(_api.find_run(None)), "model": str(path)},
        f"The trained model is in {path}",
    )


def _report(given: argparse.Namespace) -> Outcome:
    report = _investigate.report_of(_api.find_run(given.dir), given.python)
    return 0, {"report": report}, report.rstrip()


_COMMANDS = {
    "run": _run, "diagnose": _diagnose, "doctor": _doctor, "bisect": _bisect, "compare": _compare,
    "resume": _resume, "report": _report,
}  # fmt: skip
