"""What Keras decides from the devices that it sees, as it builds or compiles.

A session whose GPU is hidden decides blind. So it notes what was asked for, and the worker decides again.
Choices that Keras makes as it traces need nothing, since the worker does the tracing.
"""

from __future__ import annotations

import inspect
import sys
from typing import Any, Iterator

from .objects import is_keras_module

LEFT_TO_KERAS = "_safefit_auto_jit_compile"


def of_keras2() -> Iterator[tuple[Any, str]]:
    """The functions that decide, by their owners and names."""
    for name, module in list(sys.modules.items()):
        if is_keras_module(name) and name.endswith(".optimizer") and "_BaseOptimizer" in vars(module):
            yield module._BaseOptimizer, "__init__"
        elif is_keras_module(name) and name.endswith(".device_compatibility_check"):
            yield module, "log_device_compatibility_check"


def _asked_xla(function: Any, args: Any, kwargs: Any) -> Any:
    bound = inspect.signature(function).bind(*args, **kwargs)
    bound.apply_defaults()
    return bound.arguments.get("jit_compile")


def _compiling(function: Any, name: str) -> Any:
    def call(model: Any, *args: Any, **kwargs: Any) -> None:
        function(model, *args, **kwargs)
        vars(model)[LEFT_TO_KERAS] = _asked_xla(function, (model, *args), kwargs) == "auto"
        if vars(model)[LEFT_TO_KERAS]:
            model._compile_config.config["jit_compile"] = "auto"  # What a saved file has.

    return call


def _making_optimizer(function: Any, name: str) -> Any:
    def call(optimizer: Any, *args: Any, **kwargs: Any) -> None:
        function(optimizer, *args, **kwargs)
        utilities = function.__globals__.get("tf_utils")
        can_compile = getattr(utilities, "can_jit_compile", lambda: True)  # Since 2.12.
        if _asked_xla(function, (optimizer, *args), kwargs) and can_compile():
            vars(optimizer).update({"jit_compile": True, LEFT_TO_KERAS: True})

    return call


def _silencing(function: Any, name: str) -> Any:
    """It would say that mixed precision is slow, since this machine has no GPU."""
    return lambda *args, **kwargs: None


WRAPPERS = {
    "compile": _compiling,
    "__init__": _making_optimizer,
    "log_device_compatibility_check": _silencing,
}
