"""The only place where Keras is patched in the user's session, and only while there is a reason:
safe mode is on, or the R package has hidden the GPU."""

from __future__ import annotations

import functools
import inspect
from typing import Any, Callable

from .. import _frontend
from .._adapters.keras3 import CHOSE_XLA_BLIND
from .._config.project_file import resolve
from .._standalone.switches import after_import

_MODEL_MODULES = (
    "keras.src.models.model", "keras.src.engine.training", "keras.engine.training",
    "tf_keras.src.engine.training",
)  # fmt: skip
_INHERITED = object()


class _State:
    options: tuple[Any, Any] | None = None
    gpu_is_hidden = False
    has_mentioned_cpu = False
    is_watching = False


_state = _State()
_classes: list[type] = []
_originals: dict[tuple[type, str], Any] = {}


def route(options: tuple[Any, Any] | None) -> tuple[Any, Any] | None:
    """Turn safe mode on with these settings and control, or off. Returns the earlier state."""
    before, _state.options = _state.options, options
    _refresh()
    return before


def note_hidden_gpu(is_hidden: bool) -> None:
    _state.gpu_is_hidden = is_hidden
    _refresh()


def _refresh() -> None:
    if not _state.is_watching:
        _state.is_watching = True
        for name in _MODEL_MODULES:
            after_import(name, _adopt)
    for (cls, name), original in _originals.items():
        if original is _INHERITED:
            delattr(cls, name)
        else:
            setattr(cls, name, original)
    _originals.clear()
    for cls in _classes:
        for name, wrap in _wrappers().items():
            _originals[cls, name] = vars(cls).get(name, _INHERITED)
            method = getattr(cls, name)
            setattr(cls, name, functools.wraps(method)(wrap(method, name)))


def _adopt(module: Any) -> None:
    if hasattr(module, "Model") and module.Model not in _classes:
        _classes.append(module.Model)
        _refresh()


def _wrappers() -> dict[str, Callable[[Any, str], Any]]:
    wrappers: dict[str, Callable[[Any, str], Any]] = {}
    if _state.gpu_is_hidden:
        wrappers.update(compile=_noting_auto_xla, predict=_mentioning_cpu, evaluate=_mentioning_cpu)
    if _state.options is not None:
        wrappers.update(fit=_in_worker, predict=_in_worker, evaluate=_in_worker)
    return wrappers


def _in_worker(method: Any, kind: str) -> Any:
    def call(model: Any, *args: Any, **kwargs: Any) -> Any:
        if _state.options is None:  # Someone kept the bound method.
            return method(model, *args, **kwargs)
        from . import model_job

        with _frontend.current().foreign_call():
            # A subclass's own method has run already, and is what called this one.
            return model_job.run(kind, model, args, kwargs, resolve(*_state.options), skip_override=True)

    return call


def _mentioning_cpu(method: Any, kind: str) -> Any:
    def call(model: Any, *args: Any, **kwargs: Any) -> Any:
        is_validation = "_use_cached_eval_dataset" in kwargs
        if not (_state.has_mentioned_cpu or is_validation):
            _state.has_mentioned_cpu = True
            _frontend.current().say(
                f"safefit: plain `{kind}()` runs on the CPU, since the GPU is kept for the worker. "
                f"For the GPU, use `safe_{kind}()` or call `safe_mode()` first."
            )
        return method(model, *args, **kwargs)

    return call


def _noting_auto_xla(method: Any, kind: str) -> Any:
    def call(model: Any, *args: Any, **kwargs: Any) -> Any:
        bound = inspect.signature(method).bind(model, *args, **kwargs)
        bound.apply_defaults()
        vars(model)[CHOSE_XLA_BLIND] = bound.arguments.get("jit_compile") == "auto"
        return method(model, *args, **kwargs)

    return call
