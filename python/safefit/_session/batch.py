"""One item of `safe_map()`. The session packs it, any machine runs it, and the session unpacks it."""

from __future__ import annotations

import contextlib
import hashlib
import os
import platform
import tempfile
from pathlib import Path
from typing import Any, Iterator, Mapping

import psutil

from .. import _frontend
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


def run_item(task: Mapping[str, Any], options: code_job.Options, neighbours: int) -> dict[str, Any]:
    """`neighbours` is how many items can run on this machine at once."""
    settings, control = options
    with _share_of_machine(settings, neighbours) as share:
        job = Job(
            "function", {**share, **{k: v for k, v in settings.items() if v != "auto"}}, control, quiet=True
        )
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
def _share_of_machine(settings: Mapping[str, Any], neighbours: int) -> Iterator[dict[str, Any]]:
    """An equal share of the cores, and a GPU that no other item has locked, or else none."""
    allowed = getattr(psutil.Process(), "cpu_affinity", None)  # macOS has none.
    cores = len(allowed()) if allowed else os.cpu_count()
    share: dict[str, Any] = {"threads": max(1, (cores or 1) // neighbours)} if neighbours > 1 else {}
    env = environment.for_worker(_frontend.current().environment(), settings)
    if neighbours == 1 or not gpu.may_be_used(env):
        yield share
        return
    if settings.get("device", "auto") != "auto":
        raise SafefitError(
            "With several daemons on a machine, leave `device` out, so that each gets its own GPU."
        )
    names = env[environment.VISIBLE].split(",") if environment.VISIBLE in env else None
    for index, name in enumerate(names or map(str, range(len(nvml.read()["gpus"]) or 1))):
        folder = directory.cache_folder() / "gpus" / f"{platform.node()}-{name.replace('/', '-')}"
        folder.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(directory.Lock(folder)) as lock:
            if lock.held:
                yield {**share, "device": f"gpu:{index}"}
                return
    yield {**share, "device": "cpu"}
