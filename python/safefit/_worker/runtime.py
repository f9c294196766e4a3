"""The worker's TensorFlow (or JAX): set up once, with the settings that it keeps for life."""

from __future__ import annotations

import importlib
import os
import sys
from typing import Any, Mapping

from .. import _frontend
from .._adapters import Adapter, adapter_for, session_state
from .._process import gpu
from .._standalone import nvml, programs, switches

_APPLY_TO_JAX = {"device", "env", "steps_per_execution", "launch_blocking", "cuda_dir", "xla"}


class Runtime:
    def __init__(self, start: Mapping[str, Any]) -> None:
        self.settings: dict[str, Any] = start["settings"]
        self.switches = switches.Switches(self.settings)
        self.adapter: Adapter | None = None
        self.uses_xla = False
        self._failure: Exception | None = None
        self._gpu_checked = False
        sys.path[:] = start["path"]
        try:
            if start["keras"] is None:
                programs.install(switches, self.switches, lambda report: None)
            else:
                self._load(start)
            # After the settings, since loading keras3 runs TensorFlow.
            if "r_packages" in start:
                _frontend.current().r.load_packages(start["r_packages"])
        except Exception as error:  # Reported as the first job's error.
            self._failure = error

    def _load(self, start: Mapping[str, Any]) -> None:
        on_jax = os.environ.get("KERAS_BACKEND") == "jax"
        if not on_jax:
            tf = importlib.import_module("tensorflow")
            session_state.apply(tf, start["inherited"])
            self.switches.apply(tf)
            self.switches.find_device()
        self.adapter = adapter_for(start["keras"])
        self.adapter.reuse_pipelines()
        self.adapter.pace_r_generators()
        if on_jax:
            self._read_jax()

    def _read_jax(self) -> None:
        on_gpu = importlib.import_module("jax").default_backend() != "cpu"
        self.switches.device = "GPU" if on_gpu else "CPU"
        self.switches.read_environment(_APPLY_TO_JAX)
        self.switches.in_effect["device"] = self.switches.device.lower()
        for name in sorted(self.settings.keys() - _APPLY_TO_JAX):
            self.switches.cannot(name, "it is TensorFlow's, and this model runs on JAX")

    @property
    def is_broken(self) -> bool:
        return self._failure is not None

    def check(self) -> None:
        if self._failure:
            raise self._failure
        if self.settings.get("device", "").startswith("gpu") and self.switches.device == "CPU":
            hidden = " CUDA_VISIBLE_DEVICES hides it." if gpu.is_hidden(os.environ) else ""
            raise RuntimeError(programs.NO_GPU + hidden)

    def report(self) -> dict[str, Any]:
        return {**self.switches.report(), "xla": self.uses_xla}

    def gpu_facts(self) -> dict[str, Any]:
        """Once, whether there is a GPU that this worker could have used and did not."""
        skipped = self.switches.device == "CPU" and not gpu.is_hidden(os.environ)
        if self._gpu_checked or not skipped:
            return {}
        self._gpu_checked = True
        return {"check_gpu": True, "gpus": [found["name"] for found in nvml.read()["gpus"]]}
