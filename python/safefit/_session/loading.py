"""Lets a worker load a saved model before the session does."""

from __future__ import annotations

from typing import Any, Mapping, Sequence

from .._adapters import Adapter, adapter_for
from .._mirror import parcel
from . import launch
from .code_job import Options
from .job import Job


def try_in_worker(
    model_class: Any, function: Any, args: Sequence[Any], kwargs: Mapping[str, Any], options: Options
) -> None:
    """Raises only if the worker dies. The session meets an ordinary error itself, in Keras' own words."""
    adapter, (settings, control) = adapter_for(model_class.__module__), options
    call = (function.__module__, function.__name__), args, kwargs
    # A cure would not apply to the session, which loads it next. But the session has no GPU.
    job = _load(adapter, call, (settings, {**control, "on_crash": "stop"}))
    if job.record["status"] == "crashed" and job.may_hold_gpu and not job.failure:
        job.close()
        job = _load(adapter, call, ({**settings, "device": "cpu"}, job.control))
    if job.record["status"] in ("ok", "error") and not job.failure:
        job.close()
    else:
        job.conclude()


def _load(adapter: Adapter, call: Any, options: Options) -> Job:
    job = Job("load", *options)
    with job.packing() as folder:
        custom = {**adapter.custom_objects(), **adapter.scoped_custom_objects()}
        mirror = parcel.save(folder / parcel.CALL, (*call, custom), name="custom_objects", strict=False)
        job.host_r(mirror.holds_r_code)
        if mirror.holds_r_code:
            job.supervisor.models.note_other_code()
        how = launch.worker(adapter, needs_r=job.supervisor.hosts_r)
    job.start(how, echo=())
    job.wait()
    return job
