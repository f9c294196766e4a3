"""Switches that the user threw in their own session. `fit()` would obey them, so the worker does."""

from __future__ import annotations

import sys
from typing import Any, Mapping

from . import tf_private


def read() -> dict[str, Any]:
    config = sys.modules["tensorflow"].config
    state = {
        "intra": config.threading.get_intra_op_parallelism_threads(),
        "inter": config.threading.get_inter_op_parallelism_threads(),
        "grappler": {
            name: on
            for name, on in config.optimizer.get_experimental_options().items()
            if on or not name.startswith("disable_")
        },
        "jit": config.optimizer.get_jit(),
        "no_tf32": not config.experimental.tensor_float_32_execution_enabled(),
        "deterministic": tf_private.is_deterministic(),
        "numpy": tf_private.uses_numpy_behaviour(),
    }
    return {name: value for name, value in state.items() if value}


def apply(tf: Any, state: Mapping[str, Any]) -> None:
    tf.config.threading.set_intra_op_parallelism_threads(state.get("intra", 0))
    tf.config.threading.set_inter_op_parallelism_threads(state.get("inter", 0))
    tf.config.optimizer.set_experimental_options(state.get("grappler", {}))
    if "jit" in state:
        tf.config.optimizer.set_jit(True)
    if "no_tf32" in state:
        tf.config.experimental.enable_tensor_float_32_execution(False)
    if "deterministic" in state:
        tf.config.experimental.enable_op_determinism()
    if "numpy" in state:
        tf.experimental.numpy.experimental_enable_numpy_behavior()


def chosen_device() -> str | None:
    """By `set_visible_devices()`. Keras trains on the first."""
    chosen = tf_private.chosen_gpus()
    if chosen is None or 0 in chosen:
        return None
    return f"gpu:{chosen[0]}" if chosen else "cpu"
