"""Carries on a fit from its run directory, in a session that may never have seen the model."""

from __future__ import annotations

import importlib
import math
import os
import platform
import sys
from pathlib import Path
from typing import Any, Mapping, NamedTuple

from .. import _frontend
from .._adapters import Adapter, adapter_for
from .._config import options
from .._config.project_file import resolve
from .._mirror import values
from .._mirror.mirror import Mirror
from .._runs import data_store, directory, exactness, model_files, snapshot
from ..errors import SafefitError
from . import callbacks, data, launch
from .job import Job
from .model_job import ModelJob


class Resumed(NamedTuple):
    model: Any
    history: Any


class StoredRun:
    """Holds the run's lock from opening until `carry_on` ends or `close` is called."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._record = folder, directory.read_record(folder)
        self._lock = directory.Lock(folder)
        try:
            self._check()
            self._load()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._lock.close()

    def _check(self) -> None:
        folder, record = self._folder, self._record
        if not self._lock.held:
            raise SafefitError(
                f"The run in {folder} is in use.", [(">", "Wait for it, or end the session that runs it.")]
            )
        if record["kind"] != "fit":
            raise SafefitError(f"Only a fit can be resumed, and {folder} holds a {record['kind']}.")
        if record["status"] in directory.SUCCEEDED:
            raise SafefitError(f"The run in {folder} has finished, so there is nothing to resume.")
        if not (folder / directory.JOB).is_dir():
            raise directory.damaged(folder, "Its `job` folder, with the model and the data, is gone.")
        _require_version("Python", _minor(record["versions"]["python"]), _minor(platform.python_version()))
        problem = data_store.first_damaged(folder / directory.JOB, record.get("digests", {}))
        if problem:
            raise directory.damaged(folder, problem)
        with directory.explain_damage(folder / directory.JOB / model_files.STATE):
            self._state = snapshot.load(folder / directory.JOB / model_files.STATE)
        if (folder / directory.CHECKPOINT).exists():
            with directory.explain_damage(folder / directory.CHECKPOINT):
                snapshot.load(folder / directory.CHECKPOINT)

    def _load(self) -> None:
        job, details = self._folder / directory.JOB, self._state.details
        self.adapter = self._import_keras(details)
        if _frontend.current().r and details["r_packages"]:
            _frontend.current().r.restore_packages(details["r_packages"], details["holds_r_code"])
        self._mirror = Mirror()
        self.model, _ = self._mirror.receive((job / model_files.STRUCTURE).read_bytes())
        self._travelling, *_ = self._mirror.receive((job / model_files.CALL).read_bytes())
        self._mirror.holds_r_code = details["holds_r_code"]
        values.write(self._mirror, self._state.values)
        self._arguments = data_store.load(job, model_files.DATA)

    def _import_keras(self, details: Mapping[str, Any]) -> Adapter:
        versions, package = self._record["versions"], details["keras"].partition(".")[0]
        backend = "jax" if "jax" in versions else "tensorflow"
        if "keras" not in sys.modules:
            os.environ["KERAS_BACKEND"] = backend
        if package == "tf_keras" and "tensorflow" not in sys.modules:
            os.environ["TF_USE_LEGACY_KERAS"] = "1"
        try:
            importlib.import_module(backend)
            _require_version("Keras", versions["keras"], importlib.import_module(package).__version__)
        except ImportError as error:
            raise SafefitError(
                f"This run needs {package} {versions['keras']} on {backend}.", [("x", f"{error}.")]
            ) from None
        adapter = adapter_for(details["keras"])
        _require_version("the Keras backend", backend, adapter.backend)
        return adapter

    def carry_on(self, given: Mapping[str, Any], new_settings: Any, new_control: Any) -> Any:
        """What is given now wins over what the run had, and that over the project's file."""
        record, details = self._record, self._state.details
        try:
            staying, sources = self._callbacks(given.get("callbacks")), self._sources(given)
            of_file = resolve(None, None)
            before = record["settings"]["asked"]
            settings = options.merged(of_file[0], before, options.given(new_settings))
            stored = {k: math.inf if v == "Infinity" else v for k, v in record["control"].items()}
            control = {**of_file[1], **stored, **options.given(new_control), "run_dir": stored.get("run_dir")}
            control = {name: value for name, value in control.items() if value is not None}
            job = Job("fit", settings, control, existing=(self._folder, self._lock, record))
        except BaseException:
            self.close()
            raise
        job.doubt(exactness.of_settings(before, settings))
        for name in ("supervisor_lost", "used_up", "warnings", "error_classes"):
            record.pop(name, None)
        record.update(status="running", control=job.control, settings={"asked": settings, "in_effect": {}})
        how = launch.worker(self.adapter, needs_r=details["holds_r_code"])
        how["start"].update(inherited=details["inherited"])
        # Keras' callbacks hold relative paths.
        how["cwd"] = details["cwd"] if os.path.isdir(details["cwd"]) else how["cwd"]
        call = ModelJob(job, self.adapter, self.model)
        call.start(how, self._mirror, self._travelling, staying, sources)
        job.wait()
        return call.collect()

    def _callbacks(self, given: Any) -> list[Any]:
        stored = [item for item in self._travelling if isinstance(item, model_files.SessionCallback)]
        travelling, staying = callbacks.arrange(self.adapter, given)
        own = [
            staying[c.position]
            for c in travelling
            if isinstance(c, model_files.SessionCallback) and not c.is_viewer
        ]
        needed = [item.name for item in stored if not item.is_viewer]
        if len(own) != len(needed):
            raise SafefitError(
                f"This run had {len(needed)} callbacks that lived in its session, and {len(own)} were given.",
                [(">", f"Give them again as `callbacks`, in the same order: {', '.join(needed) or 'none'}.")],
            )
        return [self.adapter.callbacks.Callback() if item.is_viewer else own.pop(0) for item in stored]

    def _sources(self, given: Mapping[str, Any]) -> dict[str, data.Source]:
        sources = {}
        for name in ("x", "validation_data"):
            stored, again = self._arguments.get(name), data.describe(given.get(name))
            kind = stored.kind if isinstance(stored, model_files.SessionData) else None
            if again and again.kind == kind:
                sources[name] = data.Source(given[name], again._replace(shuffles=None))
            elif given.get(name) is not None:
                expected = f"a {kind}, as it was" if kind else "left out, since the run has its own copy"
                raise SafefitError(f"`{name}` must be {expected}.")
            elif kind and stored.graph is None:
                raise SafefitError(
                    f"This run read from a {kind} that lived in its session.",
                    [(">", f"Give it again as `{name}`.")],
                )
        return sources


def check_names(names: Any) -> None:
    extra = sorted(set(names) - {"callbacks", "x", "validation_data"})
    if extra:
        raise SafefitError(
            f"`{extra[0]}` cannot be changed when resuming.",
            [("i", "Only `callbacks`, `x` and `validation_data` can be given again.")],
        )


def _minor(version: str) -> str:
    return ".".join(version.split(".")[:2])


def _require_version(name: str, stored: str, current: str) -> None:
    if stored != current:
        raise SafefitError(
            f"This run was made with {name} {stored}, and cannot be resumed with {current}.",
            [("i", f"Its weights are plain arrays in {directory.CHECKPOINT}, which NumPy can read.")],
        )
