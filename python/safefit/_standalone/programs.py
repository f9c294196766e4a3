"""Carries settings into a program that knows nothing of safefit."""

import atexit
import functools
import inspect
import json
import os
from typing import Any, Callable, Dict

NO_GPU = 'safefit: device = "gpu" was asked for, but no GPU is usable.'


def install(module: Any, switches: Any, publish: Callable[[Dict[str, Any]], None]) -> None:
    """`module` is switches.py, which is passed in since this file may be loaded by its path."""

    def on_tensorflow(tf: Any) -> None:
        switches.apply(tf)
        # Listing devices starts the driver, so a program that was not asked to is left alone.
        device = switches.asked.get("device", "auto")
        found = switches.find_device() if device != "auto" else ""
        publish(switches.report())
        if device.startswith("gpu") and found == "CPU":
            raise RuntimeError(NO_GPU)

    def on_keras(keras: Any) -> None:
        _override_compile(keras.Model, switches, publish)

    module.after_import("tensorflow", on_tensorflow)
    if {"xla", "steps_per_execution"} & set(switches.asked):
        for name in ("keras", "tf_keras"):
            module.after_import(name, on_keras)


def _override_compile(model_class: Any, switches: Any, publish: Callable[[Any], None]) -> None:
    original = model_class.compile
    accepted = inspect.signature(original).parameters
    arguments = {"xla": "jit_compile", "steps_per_execution": "steps_per_execution"}
    overridden = {s: a for s, a in arguments.items() if s in switches.asked and a in accepted}

    @functools.wraps(original)
    def compile_with_settings(model: Any, *args: Any, **kwargs: Any) -> None:
        kwargs.update({argument: switches.asked[name] for name, argument in overridden.items()})
        original(model, *args, **kwargs)
        if "steps_per_execution" in overridden:
            steps = getattr(model, "steps_per_execution", None) or model._steps_per_execution
            switches.in_effect["steps_per_execution"] = int(steps)
        publish(switches.report())

    model_class.compile = compile_with_settings


def install_from_environment(module: Any) -> None:
    request = json.loads(os.environ["SAFEFIT_SCRIPT"])
    switches = module.Switches(request["settings"])

    def publish(report: Dict[str, Any]) -> None:
        with open(request["report"], "a") as file:
            file.write(json.dumps(report) + "\n")

    def publish_at_exit() -> None:
        devices = switches.tf and getattr(switches._context(), "_physical_devices", None)
        if devices and switches.device is None:
            switches.find_device()
            publish(switches.report())

    install(module, switches, publish)
    atexit.register(publish_at_exit)
