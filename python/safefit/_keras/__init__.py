"""All that differs between generations of Keras, and every use of its private API."""

from __future__ import annotations

import functools
import importlib
import sys
from typing import Any

from .base import Adapter
from .keras2 import Keras2
from .keras3 import Keras3
from .objects import is_keras_module

__all__ = [
    "MODEL_MODULES",
    "Adapter",
    "Keras3",
    "adapter_for",
    "loaded_adapters",
    "model_module",
    "model_module_beside",
]

MODEL_MODULES = (
    "keras.src.models.model", "keras.src.engine.training", "keras.engine.training",
    "tf_keras.src.engine.training",
)  # fmt: skip


def model_module(model: Any) -> str | None:
    """The module of the Keras `Model` class that `model` is an instance of, if there is one."""
    bases = (base for base in reversed(type(model).__mro__) if base.__name__ == "Model")
    return next((b.__module__ for b in bases if is_keras_module(b.__module__)), None)


def model_module_beside(layer: Any) -> str:
    """That of the Keras which `layer` comes from."""
    home = next(b.__module__ for b in reversed(type(layer).__mro__) if b.__name__ == "Layer")
    return home.replace("layers.layer", "models.model").replace("base_layer", "training")


@functools.lru_cache(maxsize=None)
def adapter_for(module: str) -> Adapter:
    kind = Keras3 if module.endswith(".models.model") else Keras2
    return kind(importlib.import_module(module).Model)


def loaded_adapters() -> list[Adapter]:
    return [adapter_for(name) for name in MODEL_MODULES if hasattr(sys.modules.get(name), "Model")]
