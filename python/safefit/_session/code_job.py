"""Runs a function or a script under supervision."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
from pathlib import Path
from typing import Any, Mapping, Sequence, Tuple

from .. import _frontend
from .._process import system
from .._runs import directory
from .._runs.record import Run
from ..errors import SafefitError
from . import launch
from .job import Job

Options = Tuple[Mapping[str, Any], Mapping[str, Any]]
_BOTH_STREAMS = ("stdout", "stderr")


def run_function(call: Any, options: Options, *, quiet: bool = False) -> Any:
    """`call` is (function, args, kwargs), or an R value that holds the same."""
    job = start_function(call, options, quiet=quiet)
    job.wait()
    return collect_function(job)


def start_function(call: Any, options: Options, *, quiet: bool = False) -> Job:
    from .._mirror import parcel

    job = Job("function", *options, quiet=quiet)
    with job.packing() as folder:
        mirror = parcel.save(folder / parcel.CALL, call, name="the function")
        how = launch.worker(None, needs_r=mirror.holds_r_code)
    job.start(how, echo=_BOTH_STREAMS)
    return job


def collect_function(job: Job) -> Any:
    from .._mirror import parcel

    path, status = job.result_file(), job.record["status"]
    if status in directory.SUCCEEDED:
        try:
            value = parcel.load(path)
        finally:
            job.close()
        job.conclude()
        return value
    raised = None
    with contextlib.suppress(Exception):
        raised = parcel.load(path) if status == "error" else None
    try:
        job.conclude(raised if isinstance(raised, BaseException) else None)
    except SafefitError as error:
        error._remote = raised
        raise


def interpreter(python: str | os.PathLike[str] | None) -> str:
    """Made absolute but never resolved: a link is what makes a virtual environment."""
    found = shutil.which(os.path.expanduser(python)) if python else sys.executable
    if not found:
        raise SafefitError(f"Cannot run `{python}`: there is no such program, or it is not executable.")
    return os.path.abspath(found)


def script_command(script: str | os.PathLike[str], args: Sequence[Any], python: Any = None) -> list[str]:
    path = Path(script).expanduser().absolute()
    if not path.is_file():
        raise SafefitError(f"Cannot run {path}: there is no such file.")
    if path.suffix.lower() == ".py":
        return [interpreter(python), str(path), *map(str, args)]
    if path.suffix.lower() != ".r":
        raise SafefitError(f"Cannot run {path}: a script's name must end in .R or .py.")
    r = _frontend.current().r
    rscript = r.worker_host()["command"][0] if r else system.find_rscript()
    if not rscript:
        raise SafefitError(f"Cannot run {path}: R was not found. Put Rscript on the PATH.")
    return [rscript, str(path), *map(str, args)]


def finish_script(
    command: Sequence[str], options: Options, python: Any = None, *, quiet: bool = False
) -> Job:
    """Runs it to the end, and leaves the verdict to the caller."""
    job = Job("script", *options, quiet=quiet)
    with job.packing():
        how = launch.script(command)
        r = _frontend.current().r
        if r:
            how["env"].update(r.worker_host()["env"])
        if r or python:
            how["env"]["RETICULATE_PYTHON"] = interpreter(python)
        job.record["command"] = list(command)
        if command[0] != sys.executable:
            del job.record["versions"]["python"]
    job.start(how, echo=_BOTH_STREAMS)
    job.wait()
    if job.record["status"] == "ok" and job.settings.keys() - {"env"} and "problems" not in job.record:
        job.amend(problems=["The settings were not applied, since the script did not import TensorFlow."])
    return job


def run_script(script: Any, args: Sequence[Any], options: Options, python: Any = None) -> Run:
    job = finish_script(script_command(script, args, python), options, python)
    job.conclude()
    return job.run()
