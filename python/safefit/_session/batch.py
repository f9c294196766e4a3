"""One item of `safe_map()`. The session packs it, any machine runs it, and the session unpacks it."""

from __future__ import annotations

import contextlib
import hashlib
import os
import platform
import struct
import tempfile
import time
from pathlib import Path
from typing import Any, Iterator, Mapping

import psutil

from .. import _frontend
from .._config import options
from .._mirror import parcel, values
from .._mirror.mirror import Mirror
from .._process import environment, gpu
from .._runs import directory
from .._standalone import nvml
from ..errors import SafefitError
from . import code_job, launch
from .job import Job


def pack(value: Any) -> bytes:
    with tempfile.TemporaryDirectory(prefix="safefit-") as folder:
        parcel.save(Path(folder, parcel.CALL), value, name=".f")
        return Path(folder, parcel.CALL).read_bytes()


def unpack(data: bytes) -> Any:
    with tempfile.TemporaryDirectory(prefix="safefit-") as folder:
        Path(folder, parcel.CALL).write_bytes(data)
        return parcel.load(Path(folder, parcel.CALL))


def digest(value: Any) -> str:
    """Equal across sessions for a module, a class or an array. For other objects it may differ,
    which only means that a run is not skipped."""
    mirror = Mirror(strict=False, is_one_way=True)
    hashed = hashlib.sha1(mirror.send(value))
    for array in values.read(mirror).values():
        hashed.update(array.tobytes())
    return hashed.hexdigest()


def is_seeded(state: bytes) -> bool:
    """Whether R's `.Random.seed` is as `set.seed()` left it, with nothing drawn since.

    R fills the state by `x = 69069 * x + 1`, from the 51st step after the seed. With no `set.seed()`
    it does the same with a seed whose lower half is the clock's seconds.
    """
    words = struct.unpack(f"{len(state) // 4}I", state)[1:]
    inverse = pow(69069, -1, 2**32)
    if len(words) < 2 or (69069 * words[-2] + 1) % 2**32 != words[-1]:
        return False
    seed = words[-1]
    for _ in range(50 + len(words)):
        seed = (seed - 1) * inverse % 2**32
    started = int(psutil.Process().create_time()) - 2
    return bool(seed < 2**16 or (seed - started) % 2**16 > time.time() - started)


def run_item(task: Mapping[str, Any], given: code_job.Options, neighbours: int | None) -> dict[str, Any]:
    """`neighbours` is how many daemons this machine is known to have, or None in the session itself."""
    settings, control = given
    with _share_of_machine(settings, neighbours) as share:
        job = Job("function", share, control, quiet=True)
        with job.packing() as folder:
            (folder / parcel.CALL).write_bytes(task["call"])
            (folder / parcel.ITEM).write_bytes(task["item"])
        how = launch.worker(None, needs_r=True)
        how["start"]["r_packages"] = task["packages"]
        how["env"].update(task["env"] or {})
        job.start(how, echo=(), seed=int(task["seed"]))
        job.wait()
    if job.failure:
        job.close()
        raise job.failure
    succeeded = job.record["status"] in directory.SUCCEEDED
    value = (
        bytearray(job.unsaved_result or (job.folder / directory.RESULT).read_bytes()) if succeeded else None
    )
    return {"value": value, "error": job.record["error"], "run": job.close()}


@contextlib.contextmanager
def _share_of_machine(settings: Mapping[str, Any], neighbours: int | None) -> Iterator[dict[str, Any]]:
    """Adds an equal share of the cores, and a GPU that no other item has locked, or else none."""
    settings = {name: value for name, value in settings.items() if value != "auto"}
    if neighbours and neighbours > 1:
        allowed = getattr(psutil.Process(), "cpu_affinity", None)  # macOS has none.
        cores = len(allowed()) if allowed else os.cpu_count()
        settings.setdefault("threads", max(1, (cores or 1) // neighbours))
    env = environment.for_worker(_frontend.current().environment(), settings)
    if neighbours is None or not gpu.may_be_used(env):
        yield settings
        return
    if "device" in settings and neighbours > 1:
        raise SafefitError(
            "With several daemons on a machine, leave `device` out, so that each gets its own GPU."
        )
    visible = env.get(environment.VISIBLE)
    names = visible.split(",") if visible else [str(i) for i in range(len(nvml.read()["gpus"]) or 1)]
    with contextlib.ExitStack() as locks:
        if "device" in settings:  # It was asked for, so the CPU will not do.
            for name in sorted(set(names)):
                while not _lock_gpu(name, locks):
                    time.sleep(0.2)
            yield settings
            return
        free = next((name for name in names if _lock_gpu(name, locks)), None)
        # Not as `device`, which would make an error of a driver that TensorFlow cannot use.
        yield options.merged(settings, {"env": {environment.VISIBLE: free}} if free else {"device": "cpu"})


def _lock_gpu(name: str, locks: contextlib.ExitStack) -> bool:
    folder = directory.cache_folder() / "gpus" / f"{platform.node()}-{name.strip().replace('/', '-')}"
    folder.mkdir(parents=True, exist_ok=True)
    lock = directory.Lock(folder)
    if lock.held:
        locks.callback(lock.close)
    else:
        lock.close()
    return lock.held
