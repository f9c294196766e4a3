"""The worker's loop. It runs in plain Python, or inside Rscript when jobs hold R code."""

from __future__ import annotations

import contextlib
import faulthandler
import gc
import importlib
import io
import json
import linecache
import logging
import os
import sys
import traceback
import warnings
from typing import Any, Iterator

from .._process import channel, system
from .._standalone import illegal_instruction
from .link import Interrupted, Link, RError
from .runtime import Runtime


class _Stream(io.TextIOWrapper):
    """Claims to be a terminal if the session's output is one, so that progress looks the same."""

    is_terminal = False

    def isatty(self) -> bool:
        return self.is_terminal

    def write(self, text: str) -> int:
        with contextlib.suppress(OSError):  # A full disk must not end the training.
            super().write(text)
        return len(text)


def main() -> None:
    system.end_with_supervisor()
    raw = [open(number, "wb", buffering=0, closefd=False) for number in (1, 2)]  # noqa: SIM115
    sys.stdout = stdout = _Stream(raw[0], "utf-8", "replace", "\n", write_through=True)
    sys.stderr = _Stream(raw[1], "utf-8", "replace", "\n", write_through=True)
    faulthandler.enable(sys.stderr, all_threads=True)
    illegal_instruction.install()
    address, key = json.loads(os.environ.pop("SAFEFIT_CHANNEL"))
    connection = channel.connect(address, bytes.fromhex(key))
    # TensorFlow's millions of objects never die, and would slow its import and each later collection.
    gc.disable()
    start = connection.recv()
    while start["type"] == "import":
        sys.path[:] = start["path"]
        importlib.import_module("tensorflow")
        start = connection.recv()
    runtime = Runtime(start)
    gc.freeze()
    gc.enable()
    given = dict(os.environ)
    with contextlib.suppress(EOFError):
        while True:
            job = connection.recv()
            if job["type"] == "job":
                stdout.is_terminal = job["is_terminal"]
                given = _enter_session_context(job, given)
                _do(job, runtime, Link(connection))


def _enter_session_context(job: channel.Message, given: dict[str, str]) -> dict[str, str]:
    os.chdir(job["cwd"])
    sys.path[:] = job["path"]
    for name in given.keys() - job["env"].keys():
        os.environ.pop(name, None)
    os.environ.update({name: value for name, value in job["env"].items() if "=" not in name})
    # AutoGraph reads source, which for a notebook's cells is in no file.
    linecache.cache.update(job["sources"])
    return dict(job["env"])


def _do(job: channel.Message, runtime: Runtime, link: Link) -> None:
    outcome: dict[str, Any] = {"outcome": "ok"}
    try:
        link.emit("began", report=runtime.report())
        runtime.check()
        if job["kind"] == "function":
            from . import function_job

            function_job.run(job, link)
        elif job["kind"] == "load":
            from . import load_job

            load_job.run(job, runtime)
        else:
            from . import model_job

            with _forwarding_warnings(link):
                model_job.run(job, runtime, link)
    except Exception as error:
        outcome = {"outcome": "interrupted"}
        if not (link.interrupted or isinstance(error, Interrupted)):
            print(f"Error: {error}" if isinstance(error, RError) else traceback.format_exc(), file=sys.stderr)
            outcome = {"outcome": "error", "error": _describe(error), "error_classes": _classes_of(error)}
    link.finish(report=runtime.report(), is_broken=runtime.is_broken, **runtime.gpu_facts(), **outcome)


def _classes_of(error: Exception) -> list[list[str]]:
    return [[cls.__module__, cls.__name__] for cls in type(error).__mro__[:-3]]  # Those below Exception.


def _describe(error: Exception) -> str:
    from .._diagnosis import text

    kind = "" if isinstance(error, RError) else f"{type(error).__name__}: "
    return text.without_colours(f"{kind}{error}").strip()


@contextlib.contextmanager
def _forwarding_warnings(link: Link) -> Iterator[None]:
    """Keras' warnings are part of what `fit()` prints, while the rest of stderr is noise."""

    def show(message: Any, category: Any, filename: str, lineno: int, *_: Any, **__: Any) -> None:
        text = warnings.formatwarning(message, category, filename, lineno)
        sys.stderr.write(text)
        link.emit("note", text=text)

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if "retracing" not in record.getMessage():  # It counts earlier jobs' traces too.
                link.emit("note", text=f"{record.levelname}:{record.name}:{record.getMessage()}\n")

    handler, logger, original = Handler("WARNING"), logging.getLogger("tensorflow"), warnings.showwarning
    warnings.showwarning = show
    logger.addHandler(handler)
    try:
        yield
    finally:
        warnings.showwarning = original
        logger.removeHandler(handler)
