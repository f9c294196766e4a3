"""How a worker is started: its command, environment and first message."""

from __future__ import annotations

import contextlib
import linecache
import os
import sys
from typing import Any, Sequence

from .. import _frontend
from .._adapters import Adapter, session_state
from .._config.project_file import resolve
from ..errors import SafefitError
from . import pool


def _launch(command: Sequence[str], **fields: Any) -> dict[str, Any]:
    env = _frontend.current().environment()
    # Set by a supervisor above this process, for its own worker alone.
    env.pop("SAFEFIT_SCRIPT", None)
    return {"command": list(command), "env": env, "cwd": os.getcwd(), "is_script": False, **fields}


def worker(adapter: Adapter | None, *, needs_r: bool) -> dict[str, Any]:
    start: dict[str, Any] = {"keras": adapter and adapter.module, "inherited": {}}
    launch = _launch(pool.launcher("worker"), start=start, path=list(sys.path))
    if adapter:
        launch["env"]["KERAS_BACKEND"] = adapter.backend
        start["inherited"] = session_state.read() if adapter.backend == "tensorflow" else {}
    if needs_r:
        host = _frontend.current().r.worker_host()
        launch["command"] = host["command"]
        launch["env"].update(host["env"], RETICULATE_PYTHON=sys.executable)
        start["r_packages"] = _frontend.current().r.session_packages()
    return launch


def start_early() -> None:
    """Let a worker import TensorFlow while the session does. It touches no GPU until it has a job."""
    with contextlib.suppress(SafefitError, OSError):  # The first call reports it.
        _start_early()


def _start_early() -> None:
    launch = _launch(pool.launcher("worker"), start=None, path=list(sys.path))
    on_tensorflow = launch["env"].setdefault("KERAS_BACKEND", "tensorflow") == "tensorflow"
    if on_tensorflow and not any(one.job or one.worker for one in pool.current().supervisors):
        message = {"launch": launch, "settings": resolve(None, None)[0], "idle_seconds": pool.idle_seconds()}
        pool.current().idle_supervisor().connection.send({"type": "warm", **message})


def script(command: Sequence[str]) -> dict[str, Any]:
    return _launch(command, is_script=True)


def job_context() -> dict[str, Any]:
    """What a warm worker takes anew with each job."""
    in_no_file = {n: e for n, e in linecache.cache.items() if len(e) == 4 and e[1] is None}
    is_terminal = bool(sys.stdout and sys.stdout.isatty()) or "ipykernel" in sys.modules
    level = _frontend.current().log_level()
    return {"path": list(sys.path), "sources": in_no_file, "is_terminal": is_terminal, "log_level": level}
