"""What the mirror must know about Keras and TensorFlow objects. Nothing here imports them first."""

from __future__ import annotations

import functools
import io
import sys
import types
from typing import Any, Callable, TypeVar

from . import tf_private

_T = TypeVar("_T")
_KERAS_MODULES = ("keras.", "tf_keras.", "tensorflow.python.keras.")
_GRAPH_CLASSES = {
    "Operation", "Layer", "Node", "KerasTensor", "KerasSaveable", "Metric", "Loss", "Callback",
    "BaseOptimizer", "_BaseOptimizer", "OptimizerV2", "Variable", "KerasVariable",
    "AutoCastVariable", "Tracker", "TrackedList", "TrackedDict", "TrackedOrderedDict", "TrackedSet",
}  # fmt: skip

# Attributes that each process keeps for itself. A new copy starts with these values.
_ABSENT = object()
_LOCAL: dict[str, dict[str, Any]] = {
    "Model": {
        "train_function": None, "test_function": None, "predict_function": None,
        "train_tf_function": None, "history": None, "stop_training": False,
        "stop_evaluating": False, "stop_predicting": False, "_jax_state": None,
        "_jax_state_synced": True, "_eval_epoch_iterator": _ABSENT, "_eval_data_handler": _ABSENT,
        "_training_state": None, "_trainable_variable_shardings": None,
        "_non_trainable_variable_shardings": None, "_optimizer_variable_shardings": None,
        "_metrics_variable_shardings": None, "signatures": _ABSENT,
    },
    "Layer": {"_serialized_attributes": _ABSENT, "_self_saveable_object_factories": _ABSENT},
    "PreprocessingLayer": {"_adapt_function": None},
    "Callback": {"params": None, "validation_data": None},
    "CSVLogger": {"csv_file": None, "writer": None},
    "TensorBoard": {"_writers": dict, "_prev_summary_state": list},
    "ProgbarLogger": {"progbar": None},
    "BackupAndRestore": {"_training_state": _ABSENT},
}  # fmt: skip


def cached_by_class(function: Callable[[type], _T]) -> Callable[[type], _T]:
    return functools.lru_cache(maxsize=1024)(function)


def is_keras_module(name: str) -> bool:
    return name.startswith(_KERAS_MODULES)


@cached_by_class
def keras_bases(cls: type) -> frozenset[str]:
    """Names of the classes of Keras' own that `cls` inherits from."""
    return frozenset(b.__name__ for b in cls.__mro__ if is_keras_module(str(b.__module__)))


def is_keras_object(cls: type) -> bool:
    is_tracked_list = cls.__name__ == "ListWrapper" and cls.__module__.startswith("tensorflow.")
    is_in_graph = not _GRAPH_CLASSES.isdisjoint(keras_bases(cls)) and not issubclass(cls, tuple)
    return is_tracked_list or is_in_graph


@cached_by_class
def local_attributes(cls: type) -> dict[str, Any]:
    local = {k: v for name in sorted(keras_bases(cls)) for k, v in _LOCAL.get(name, {}).items()}
    if _is_jax_variable(cls):
        local["_value"] = None
    return local


def blank_attributes(cls: type) -> dict[str, Any]:
    local = local_attributes(cls).items()
    return {name: v() if isinstance(v, type) else v for name, v in local if v is not _ABSENT}


def accept_updates(nodes: list[Any]) -> None:
    for wrapper in [node for node in nodes if type(node).__name__ == "_DictWrapper"]:
        tf_private.accept_dict_update(wrapper)


def worth_searching(obj: Any) -> bool:
    return not isinstance(obj, (type, types.ModuleType, str, bytes, int, float))


def _is_jax_variable(cls: type) -> bool:
    return bool(keras_bases(cls) & {"Variable", "KerasVariable"}) and not _is_trackable(cls)


def _is_trackable(cls: type) -> bool:
    return any(base.__name__ == "Trackable" for base in cls.__mro__)


@cached_by_class
def _is_tf_variable(cls: type) -> bool:
    return any(base.__name__ == "BaseResourceVariable" for base in cls.__mro__)


@cached_by_class
def holds_value(cls: type) -> bool:
    return _is_tf_variable(cls) or _is_jax_variable(cls)


def identity_keys(node: Any) -> tuple[Any, ...]:
    """The keys by which Keras' tables may refer to `node`."""
    if _is_tf_variable(type(node)):
        return id(node), tf_private.unique_id(node)
    return (id(node),) if is_keras_object(type(node)) else ()


def variable_name(variable: Any) -> str:
    return str(getattr(variable, "path", None) or variable.name)


def read_value(variable: Any) -> Any:
    """Never to be written to, since it may share the variable's memory."""
    import numpy as np

    if _is_tf_variable(type(variable)):
        value = tf_private.view_of(variable)
        return np.asarray(value, dtype=object if isinstance(value, bytes) else None)
    return None if variable._value is None else np.asarray(variable._value)


def write_value(variable: Any, value: Any) -> None:
    if _is_tf_variable(type(variable)):
        tf_private.assign(variable, _typed(value, variable.dtype.as_numpy_dtype))
    else:
        variable._value = sys.modules["jax"].numpy.asarray(_typed(value, variable.dtype))


def _typed(value: Any, dtype: Any) -> Any:
    # An npz file knows no bfloat16 or float8, and gives them back as raw bytes.
    return value.view(dtype) if value.dtype.kind == "V" else value


def is_stale(obj: Any) -> bool:
    """A leftover of an earlier trace or fit, which no later one reads."""
    if issubclass(type(obj), io.IOBase):
        return bool(obj.closed)
    if type(obj).__name__ == "_SignatureMap":  # How a loaded SavedModel is served, not trained.
        return True
    if any(base.__name__ == "Tracer" for base in type(obj).__mro__):
        return True
    return _from_tensorflow(type(obj)) and tf_private.is_symbolic(obj)


def is_bound_to_process(obj: Any) -> bool:
    if issubclass(type(obj), io.IOBase):
        return not isinstance(obj, (io.StringIO, io.BytesIO)) and not _is_standard_stream(obj)
    return _from_tensorflow(type(obj)) and tf_private.is_bound_to_process(obj)


def _is_standard_stream(obj: Any) -> bool:
    return obj is sys.stdout or obj is sys.stderr


def _from_tensorflow(cls: type) -> bool:
    return str(cls.__module__).startswith("tensorflow.") or cls.__name__.endswith("Wrapper")


def reduce_tensorflow(obj: Any) -> Any:
    cls = type(obj)
    if _is_tf_variable(cls):
        return tf_private.reduce_variable(obj)
    if cls is types.FunctionType:
        return tf_private.reduce_api_function(obj)
    if "tensorflow" in sys.modules and _from_tensorflow(cls):
        return tf_private.reduce(obj)
    return None
