"""Keeps the session off the GPU, and watches TensorFlow find its devices.

An NVIDIA GPU is hidden by a variable, so that its driver is never loaded. Any other (Metal, ROCm,
DirectML) is hidden through TensorFlow or JAX, at the last moment that they allow it.
"""

from __future__ import annotations

import contextlib
import os
import sys
from typing import Any, Iterator

from .. import _frontend
from .._adapters import tf_private
from .._process import environment, gpu
from .._session import interception
from .._standalone.switches import after_import
from . import fingerprint, journal

_KEPT = "safefit: the GPU is kept for the worker, so other code in this session cannot use it."


class _State:
    is_kept_off = has_set_variable = has_limited_jax = False
    after_import: tuple[dict[str, Any], dict[str, str]] | None = None


_state = _State()


def is_kept_off() -> bool:
    return _state.is_kept_off


def keep_off_gpu(on: bool) -> None:
    _state.is_kept_off = on
    if _frontend.current().r is None:  # R has set the variable before Python started.
        _hide_nvidia() if on else _show_nvidia()
    if "jax" in sys.modules:
        _limit_jax(sys.modules["jax"])


def watch() -> None:
    after_import("tensorflow.python.eager.context", lambda module: tf_private.around_start(module, _start))
    after_import("jax", _limit_jax)


def follow_import(circumstances: dict[str, Any]) -> None:
    """A death as the devices start counts as one of this import, unless a variable changes meanwhile."""
    _state.after_import = circumstances, fingerprint.variables(_frontend.current().environment())


@contextlib.contextmanager
def _start(context: Any, *, is_final: bool) -> Iterator[None]:
    circumstances, variables = _state.after_import or (None, None)
    is_same = variables == fingerprint.variables(_frontend.current().environment())
    is_hiding = False
    with journal.doing("starting TensorFlow's devices", circumstances if is_same else None, is_start_up=True):
        if is_final and _state.is_kept_off and context.get_visible_devices("GPU"):
            is_hiding = True
            context.set_visible_devices([], "GPU")
        yield
    if is_hiding:
        interception.note_hidden_gpu(True)
        _frontend.current().say(_KEPT)


def _limit_jax(jax: Any) -> None:
    limit = _state.is_kept_off and not os.environ.get("JAX_PLATFORMS")
    if limit != _state.has_limited_jax and hasattr(jax, "config"):
        _state.has_limited_jax = limit
        jax.config.update("jax_platforms", "cpu" if limit else None)


def _hide_nvidia() -> None:
    if gpu.may_be_used(os.environ) and not tf_private.holds_gpu():
        _state.has_set_variable = True
        original = os.environ.get(environment.VISIBLE, environment.WAS_UNSET)
        os.environ.update({environment.ORIGINAL: original, environment.VISIBLE: "-1"})
        interception.note_hidden_gpu(True)
        _frontend.current().say(_KEPT)


def _show_nvidia() -> None:
    if _state.has_set_variable:
        _state.has_set_variable = False
        environment.give_gpu_back(os.environ)
