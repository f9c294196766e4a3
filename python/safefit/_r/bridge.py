"""Everything that the R package calls. Not for Python programs."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any, Callable, Mapping

from .. import _api, _frontend, _investigate
from .._config import options, parsers
from .._config.options import Control, Settings
from .._config.project_file import resolve
from .._diagnosis.diagnosis import Diagnosis, Evidence
from .._process import environment
from .._session import interception, pool
from ..errors import SafefitError
from .frontend import RFrontend, plain
from .objects import refuse_factor
from .stand_in import StandIn, as_keras_expects

ENTRIES: dict[str, Callable[..., Any]] = {}


def _entry(function: Callable[..., Any]) -> Callable[..., Any]:
    ENTRIES[function.__name__] = function
    return function


def _front() -> RFrontend:
    frontend = _frontend.current()
    assert isinstance(frontend, RFrontend)
    return frontend


def connect(helpers: Mapping[str, Any]) -> None:
    _frontend.install(RFrontend(helpers))


def call(name: str, /, *args: Any, **kwargs: Any) -> Any:
    with _front().keeping_errors():
        try:
            return ENTRIES[name](*_for_system(args), **kwargs)
        except ModuleNotFoundError as error:
            if error.name != "numpy":  # It comes with TensorFlow, and so is not among safefit's own.
                raise
            advice = [(">", "See what is missing with `tf_doctor()`.")]
            raise SafefitError(f"This needs NumPy, which {sys.executable} lacks.", advice) from None


def _for_system(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_for_system, value))
    return parsers.for_system(value) if isinstance(value, str) else value


def take_pending() -> list[dict[str, Any]]:
    return _front().take_pending()


def abandon() -> None:
    """Wind up the jobs whose callers R has jumped out of."""
    for job in pool.current().open_jobs():
        if job.is_awaited:
            job.abandon()
    _front().take_pending()


def has_failed() -> bool:
    return _front().has_failed()


def _options(given: Mapping[str, Any]) -> tuple[Settings, Control]:
    # An empty R list arrives as a list.
    return Settings(**(given["settings"] or {})), Control(**(given["control"] or {}))


@_entry
def validate(kind: str, values: Any) -> Any:
    return plain(options.given((Settings if kind == "settings" else Control)(**(values or {}))))


@_entry
def stand_in(model: Any, given: Mapping[str, Any], is_bare: bool, action: str, extra: Any) -> StandIn:
    from .._session import model_job

    adapter, resolved = model_job.adapter_of(model), resolve(*_options(given))

    def run(kind: str, args: Any, kwargs: Any) -> Any:
        with _front().keeping_errors():
            arguments = model_job.name_arguments(adapter, kind, args, kwargs)
            arguments = as_keras_expects(arguments) if is_bare else arguments
            if action == "run":
                return model_job.run(kind, model, (), arguments, resolved)
            if action == "resume":
                return extra.carry_on(arguments, *_options(given))
        _captured[:] = [arguments]
        raise Captured

    return StandIn(model, run)


class Captured(Exception):
    """Leaves R's `fit()` method once it has given its arguments, where no history will follow."""


_captured: list[Any] = []


@_entry
def has_captured() -> bool:
    return bool(_captured)


def _trial_arguments(what: Any, args: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    settings, control = _options(given)
    arguments = {"args": args} if isinstance(what, str) else _captured.pop()
    return {"settings": settings, "control": control, **arguments}


def _with_text(result: Any) -> Any:
    return {**plain(result), "text": str(result)}


@_entry
def bisect(what: Any, args: Any, given: Mapping[str, Any]) -> Any:
    return _with_text(_investigate.bisect(what, **_trial_arguments(what, args, given)))


@_entry
def compare(what: Any, args: Any, given: Mapping[str, Any], candidates: Any, names: Any) -> Any:
    from .._trials.comparison import name_of

    arguments = _trial_arguments(what, args, given)
    if candidates is not None:
        pairs = zip(names, candidates)
        candidates = {name or name_of(values or {}): Settings(**(values or {})) for name, values in pairs}
    return _with_text(_investigate.compare(what, candidates=candidates, **arguments))


@_entry
def doctor(python: Any) -> Any:
    return _with_text(_investigate.doctor(python))


@_entry
def open_run(folder: Any, names: Any) -> Any:
    from .._session import resume

    resume.check_names(names)
    return resume.StoredRun(Path(_api.find_run(folder).dir))


@_entry
def start_background(model: Any, given: Mapping[str, Any]) -> Any:
    from .._session.background import BackgroundFit

    return BackgroundFit(model, _captured.pop(), resolve(*_options(given)))


@_entry
def ask_background(handle: Any, method: str, /, **kwargs: Any) -> Any:
    answer = getattr(handle, method)(**kwargs)
    return answer and history_of(answer) if method == "result" else plain(answer)


@_entry
def pack(box: Any) -> bytearray:
    from .._mirror.r_code import RValue
    from .._session import batch

    return bytearray(batch.pack(RValue(box, ".f")))


@_entry
def unpack(data: bytearray) -> Any:
    from .._session import batch

    return batch.unpack(bytes(data)).capsule()


@_entry
def digest(value: Any) -> str:
    from .._session import batch

    return batch.digest(value)


@_entry
def is_seeded(state: bytearray) -> bool:
    from .._session import batch

    return batch.is_seeded(bytes(state))


@_entry
def diagnose_lost_daemon() -> Any:
    from .._diagnosis import engine

    evidence = Evidence(failed=True, exit_status=-9, killed_for_memory=False)
    return plain(engine.diagnose([], evidence, _front().dialect))


@_entry
def resolved_options(given: Mapping[str, Any]) -> Any:
    return plain(dict(zip(("settings", "control"), resolve(*_options(given)))))


@_entry
def run_item(task: Any, given: Mapping[str, Any], neighbours: int | None) -> Any:
    from .._session import batch

    settings, control = _options(given)
    return plain(batch.run_item(task, (options.given(settings), options.given(control)), neighbours))


@_entry
def history_of(history: Any) -> Any:
    from .._worker.progress import plain as numbers

    metrics = {name: [numbers(v) for v in values] for name, values in history.history.items()}
    return {"params": dict(history.params), "metrics": metrics}


@_entry
def run_function(box: Any, given: Mapping[str, Any]) -> Any:
    from .._mirror.r_code import RValue
    from .._session import code_job

    return code_job.run_function(RValue(box, "args"), resolve(*_options(given))).capsule()


@_entry
def run(what: Any, args: Any, given: Mapping[str, Any]) -> Any:
    result = _api.safe_run(what, args, *_options(given))
    return result if callable(what) else plain(result)


@_entry
def route(given: Any) -> None:
    if given is not None:
        resolve(*_options(given))
    interception.route(given and _options(given))


@_entry
def protect(on: bool, off_gpu: bool, starts_worker: bool, has_heard_of_death: bool) -> None:
    from .._guard import imports

    pool.current().has_heard_of_death |= has_heard_of_death
    imports.protect(on, off_gpu=off_gpu, starts_worker=starts_worker)


def close() -> None:
    """R does not run Python's own exit handlers."""
    from .._guard import journal

    journal.close()


@_entry
def remember_findings(findings: Any) -> None:
    from .._doctor import examination
    from .._doctor.findings import Finding

    examination.remember([Finding(**fields) for fields in findings])


@_entry
def fields_of(error: Any) -> Any:
    return plain({"run": error.run, "diagnosis": error.diagnosis})


@_entry
def last_run() -> Any:
    return plain(_api.safe_last_run())


@_entry
def diagnose(log: Any, exit_status: Any, crashed: Any) -> Any:
    found = plain(_api.diagnose(log, exit_status, crashed))
    run = _api.run_to_explain() if log is None and exit_status is None else None
    return {**found, "dir": run and run.dir}


@_entry
def format_diagnosis(fields: Mapping[str, Any]) -> str:
    return str(Diagnosis(**fields))


@_entry
def format_options(kind: str, values: Any) -> str:
    return str(plain(getattr(_front().dialect, kind)(values or {})))


@_entry
def holds_gpu() -> bool:
    from .._guard import devices

    return devices.holds_gpu()


@_entry
def note_hidden_gpu(is_hidden: bool) -> None:
    # TensorFlow reads the C environment, but Python's children get this copy of it.
    current = _front().environment()
    for name in (environment.VISIBLE, environment.ORIGINAL, environment.HIDDEN_AS):
        os.environ.pop(name, None)
        os.environ.update({name: current[name]} if name in current else {})
    interception.note_hidden_gpu(is_hidden)


@_entry
def work() -> None:
    from .._worker.main import main

    main()


ENTRIES.update(
    stop_workers=_api.safe_stop_workers, report=_investigate.safe_report, refuse_factor=refuse_factor
)
