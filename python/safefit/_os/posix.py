"""Linux and macOS."""

from __future__ import annotations

import sys

assert sys.platform != "win32"

import contextlib
import ctypes
import faulthandler
import os
import re
import resource
import shlex
import shutil
import signal
import time
from pathlib import Path
from typing import IO, Any, Iterator

import psutil

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


def spawn_options(*, keep_console: bool = False, as_child: bool = False) -> dict[str, Any]:
    """A session of its own, so that Ctrl-C in the terminal reaches the user's process alone.

    But not `as_child`, which is to end with this process's group.
    """
    return {"start_new_session": not as_child}


def channel_address(folder: Path) -> str:
    """A socket's path has room for about 100 bytes."""
    path = str(folder / "channel")
    return path if len(os.fsencode(path)) < 100 else f"/tmp/safefit-{os.urandom(16).hex()}"


def quote(argument: str) -> str:
    return shlex.quote(argument)


def become_supervisor() -> None:
    # A core dump of a worker is gigabytes, and delays the news of its death.
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def descendants() -> Iterator[psutil.Process]:
    """Of the supervisor. Linux gives it those whose parents have gone, and macOS does not."""
    return iter(psutil.Process().children(recursive=True))


def is_running(process: psutil.Process) -> bool:
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.Error as error:
        return isinstance(error, psutil.AccessDenied)


def end_with_supervisor() -> None:
    """Safe only because the supervisor spawns from its main thread, which lives as long as it."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)


def kill_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def signal_name(number: int) -> str | None:
    return next((known.name for known in signal.Signals if known == number), None)


def find_rscript() -> str | None:
    return shutil.which("Rscript")


def out_of_memory_kills() -> int:
    """How many processes the kernel has killed for memory so far."""
    files = [Path("/proc/vmstat")]
    with contextlib.suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controller, group = line.split(":", 2)
            if controller == "":
                files.insert(0, Path(f"/sys/fs/cgroup{group}/memory.events"))
            elif controller == "memory":
                files.insert(0, Path(f"/sys/fs/cgroup/memory{group}/memory.oom_control"))
    for file in files:
        with contextlib.suppress(OSError):
            count = re.search(r"^oom_kill (\d+)", file.read_text(), re.MULTILINE)
            if count:
                return int(count[1])
    return 0


def wait_for_end(process: psutil.Process) -> int | None:
    """Only its parent can learn the exit status."""
    while is_running(process):
        time.sleep(0.1)
    return None


def loaded_libraries() -> list[str]:
    """But for Python's own, which come and go with what safefit itself has done."""
    if sys.platform == "darwin":
        loader = ctypes.CDLL(None)
        loader._dyld_get_image_name.restype = ctypes.c_char_p
        found = {loader._dyld_get_image_name(index) or b"" for index in range(loader._dyld_image_count())}
    else:
        found = set(re.findall(rb" (/.*\.so[.\d]*)$", Path("/proc/self/maps").read_bytes(), re.MULTILINE))
    return sorted(os.fsdecode(path) for path in found if b"/lib-dynload/" not in path)


def have_one_destination(first: int, second: int) -> bool:
    return os.path.sameopenfile(first, second)


def record_fatal_signals(file: IO[bytes], *, except_memory_faults: bool) -> None:
    """Python's handler passes a fault on without its address, which some other handlers need."""
    libc = ctypes.CDLL(None)
    stack = ctypes.create_string_buffer(256)
    handlers = {number: ctypes.create_string_buffer(256) for number in (signal.SIGSEGV, signal.SIGBUS)}
    libc.sigaltstack(None, stack)
    for number, handler in handlers.items():
        libc.sigaction(number, None, handler)
    faulthandler.enable(file, all_threads=True)
    if except_memory_faults:
        libc.sigaltstack(stack, None)
        for number, handler in handlers.items():
            libc.sigaction(number, handler, None)


def yield_processor() -> None:
    os.sched_yield()
