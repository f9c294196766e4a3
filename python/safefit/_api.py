"""The public functions. Each imports its own machinery, so that a supervisor starts quickly."""

from __future__ import annotations

import contextlib
import itertools
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, Iterator, Mapping, Sequence

from . import _frontend
from ._config.options import Control, Settings
from ._config.project_file import resolve
from ._diagnosis.diagnosis import Diagnosis, Evidence
from ._process import exit_status as statuses
from ._runs import directory
from ._runs.record import Run, to_run
from ._session import pool
from .errors import SafefitError

if TYPE_CHECKING:
    from ._session.background import BackgroundFit
    from ._session.resume import Resumed

MAX_LOG_BYTES = 2 * 1024**3


def safe_fit(
    model: Any, *args: Any, settings: Settings | None = None, control: Control | None = None, **kwargs: Any
) -> Any:
    """`model.fit(*args, **kwargs)` in a worker. The model is trained in place."""
    from ._session import model_job

    return model_job.run("fit", model, args, kwargs, resolve(settings, control))


def safe_predict(
    model: Any, *args: Any, settings: Settings | None = None, control: Control | None = None, **kwargs: Any
) -> Any:
    """`model.predict(*args, **kwargs)` in a worker."""
    from ._session import model_job

    return model_job.run("predict", model, args, kwargs, resolve(settings, control))


def safe_evaluate(
    model: Any, *args: Any, settings: Settings | None = None, control: Control | None = None, **kwargs: Any
) -> Any:
    """`model.evaluate(*args, **kwargs)` in a worker."""
    from ._session import model_job

    return model_job.run("evaluate", model, args, kwargs, resolve(settings, control))


def safe_fit_bg(
    model: Any, *args: Any, settings: Settings | None = None, control: Control | None = None, **kwargs: Any
) -> BackgroundFit:
    """Start `safe_fit()` and return at once. The handle's `result()` updates the model."""
    from ._session import background, model_job

    arguments = model_job.name_arguments(model_job.adapter_of(model), "fit", args, kwargs)
    return background.BackgroundFit(model, arguments, resolve(settings, control))


def safe_resume(
    run: Run | str | os.PathLike[str] | None = None,
    *,
    settings: Settings | None = None,
    control: Control | None = None,
    **given_again: Any,
) -> Resumed:
    """Carry on a fit from its last checkpoint, and return `(model, history)`.

    `callbacks`, `x` and `validation_data` must be given again where they lived in the old session.
    This runs the code stored in the directory, so resume only what you trust.
    """
    from ._session import resume

    resume.check_names(given_again)
    resolve(settings, control)
    stored = resume.StoredRun(Path(find_run(run).dir))
    return resume.Resumed(stored.model, stored.carry_on(given_again, settings, control))


def find_run(run: Run | str | os.PathLike[str] | None) -> Run:
    found = safe_last_run() if run is None else run
    if found is None:
        raise SafefitError(
            "Nothing has been run in this session.",
            [(">", f"Give the directory of a run. By default they are in {directory.default_parent()}.")],
        )
    if isinstance(found, Run):
        return found
    if not isinstance(found, (str, os.PathLike)):
        raise SafefitError(f"`run` must be a run or its directory, not {found!r:.80}.")
    folder = Path(found).expanduser().absolute()
    record = directory.read_record(folder)
    try:
        return to_run(folder, record)
    except TypeError as error:
        raise directory.damaged(folder, f"{directory.RECORD} cannot be read ({error})") from None


def safe_run(
    what: Callable[..., Any] | str | os.PathLike[str],
    args: Sequence[Any] | Mapping[str, Any] = (),
    settings: Settings | None = None,
    control: Control | None = None,
) -> Any:
    """Call a function, or run a `.py` or `.R` script, in a fresh worker.

    A function takes `args` by position or, from a mapping, by name, and its value is returned.
    A script takes `args` as its command line, and its `Run` is returned.
    """
    from ._session import code_job

    options = resolve(settings, control)
    if isinstance(args, (str, bytes)):
        raise SafefitError(f"`args` must be a list, such as [{args!r:.80}].")
    if callable(what):
        by_position, by_name = ((), dict(args)) if isinstance(args, Mapping) else (tuple(args), {})
        return code_job.run_function((what, by_position, by_name), options)
    if not isinstance(what, (str, os.PathLike)) or isinstance(args, Mapping):
        raise SafefitError("`what` must be a function, or the path of a script with a list of `args`.")
    return code_job.run_script(what, args, options)


def safe_mode(on: bool = True, settings: Settings | None = None, control: Control | None = None) -> bool:
    """Send Keras' work to a worker, and guard the session. Returns whether that was so before.

    Call it before importing TensorFlow, Keras or JAX, so that the import is guarded too.
    """
    resolve(settings, control)
    return _route((settings, control) if on else None) is not None


def _route(options: tuple[Any, Any] | None) -> tuple[Any, Any] | None:
    from ._guard import imports
    from ._session import interception

    if _frontend.current().r is None:  # R decides this for itself.
        imports.protect(options is not None)
    return interception.route(options)


@contextlib.contextmanager
def with_safe_mode(settings: Settings | None = None, control: Control | None = None) -> Iterator[None]:
    """`safe_mode()` for the length of a `with` block."""
    resolve(settings, control)
    before = _route((settings, control))
    try:
        yield
    finally:
        _route(before)


def safe_last_run() -> Run | None:
    """The record of this session's latest run, however it ended."""
    return pool.current().last_run


def safe_stop_workers() -> int:
    """End idle workers, which frees their GPU memory, and forget any cure. Returns how many."""
    return pool.current().stop_idle()


def diagnose(
    log: str | os.PathLike[str] | None = None,
    exit_status: int | str | None = None,
    crashed: bool | None = None,
) -> Diagnosis:
    """Name the cause in a log, given as a file or as its text. By default, the latest failure's."""
    from ._diagnosis import engine, text

    if log is None and exit_status is None:
        return _diagnosis_of_last_run()
    evidence = Evidence(
        failed=crashed, exit_status=_status(exit_status), known_faults=tuple(pool.current().known_faults)
    )
    path = _log_file(log or "")
    try:
        blocks = text.blocks_of_file(path) if path else text.blocks_of(str(log or ""))
        first = next(blocks, "")
        kind = text.binary_kind(first)
        if kind:
            step = (
                "Unpack it, and give the log inside."
                if "compressed" in kind
                else "Give the log as plain text."
            )
            raise SafefitError(f"{path or '`log`'} is {kind}, not the text of a log.", [(">", step)])
        return engine.diagnose_any(itertools.chain([first], blocks), evidence, _frontend.current().dialect)
    except OSError as error:
        raise SafefitError(f"Cannot read {path}: {error.strerror}.") from None


def run_to_explain() -> Run | None:
    """The last run. An earlier session's death goes before one that went well, if it is news."""
    from ._guard import deaths

    run = safe_last_run()
    if run and (run.diagnosis or not pool.current().has_heard_of_death):
        return run
    return deaths.latest() or run


def _diagnosis_of_last_run() -> Diagnosis:
    run = run_to_explain()
    if run is None:
        raise SafefitError(
            "Nothing has been run yet, and no session is known to have died.",
            [(">", "Give `log`, as a file or as text.")],
        )
    return run.diagnosis or diagnose(Path(run.log), crashed=False)


def _status(status: int | float | str | None) -> int | None:
    try:
        return statuses.parse(status) if isinstance(status, str) else status and int(status)  # type: ignore[return-value]
    except (ValueError, TypeError, OverflowError):
        raise SafefitError(
            f"`exit_status` must be a status such as 134, -6, 0xC0000005 or SIGABRT, not {status!r:.80}."
        ) from None


def _log_file(log: str | os.PathLike[str]) -> Path | None:
    """A mistyped file name must not be diagnosed as a healthy one-line log."""
    if isinstance(log, str):
        is_one_line = "\n" not in log.strip() and len(log) < 1000
        endings = (".log", ".txt", ".out", ".err", ".rout", ".gz", ".zip", ".png", ".jpg", ".pdf")
        looks_like_a_file = log.lower().endswith(endings) and ": " not in log
        if not (is_one_line and (looks_like_a_file or os.path.exists(os.path.expanduser(log)))):
            return None
    path = Path(log).expanduser()
    path = path / "log.txt" if path.is_dir() else path
    if path.is_file() and path.stat().st_size > MAX_LOG_BYTES:
        raise SafefitError(f"{path} is larger than the limit of 2 GB.", [(">", "Give its last part.")])
    return path
