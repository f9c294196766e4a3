"""Windows."""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import ctypes
import msvcrt
import os
import subprocess
from pathlib import Path
from typing import IO, Any

_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000
_NO_ERROR_DIALOGS = 0x0001 | 0x0002 | 0x8000


class _JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with the members that stay zero grouped."""

    _fields_ = (
        ("time_limits", ctypes.c_int64 * 2),
        ("flags", ctypes.c_uint32),
        ("working_set", ctypes.c_size_t * 2),
        ("active_processes", ctypes.c_uint32),
        ("affinity", ctypes.c_size_t),
        ("priority_and_scheduling", ctypes.c_uint32 * 2),
        ("io_counters", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


def spawn_options() -> dict[str, Any]:
    """A hidden console of its own: no window opens under RStudio, and Ctrl-C does not reach it."""
    return {"creationflags": subprocess.CREATE_NO_WINDOW}


def worker_spawn_options() -> dict[str, Any]:
    """A worker shares the supervisor's hidden console."""
    return {}


def become_supervisor() -> None:
    """Join a job whose handle closes with this process, which then ends every descendant."""
    kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    # Inherited by workers: a crash dialog would keep a dead worker alive until someone clicked it.
    kernel.SetErrorMode(_NO_ERROR_DIALOGS)
    kernel.CreateJobObjectW.restype = kernel.GetCurrentProcess.restype = ctypes.c_void_p
    job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
    limits = _JobLimits(flags=_KILL_ON_JOB_CLOSE)
    joined = kernel.SetInformationJobObject(
        job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
    ) and kernel.AssignProcessToJobObject(job, ctypes.c_void_p(kernel.GetCurrentProcess()))
    if not joined:
        raise ctypes.WinError(ctypes.get_last_error())


def end_with_supervisor() -> None:
    """The supervisor's job sees to this."""


def kill_group(leader: int) -> None:
    """There are no groups to signal: the caller ends the descendants that it has seen."""


def signal_name(number: int) -> str | None:
    return None


def try_lock(file: IO[bytes]) -> bool:
    try:
        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    except PermissionError:
        return False
    return True


def cache_folder() -> Path:
    return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local")


def out_of_memory_kills() -> int:
    """Windows fails the allocation instead."""
    return 0
