"""Keeps the `tf.data` pipelines that Keras 3 makes of small arrays.

Keras traces one anew in every call, which can take longer than the steps of a prediction or an epoch.
"""

from __future__ import annotations

import copy
import pickle
from typing import Any

from .._backends import tf_private

_MAX_BYTES = 8 * 1024**2
_MAX_KEPT = 4  # Training, validation and two more.


def reuse(keras: Any, array_adapter: Any) -> None:
    build = array_adapter.get_tf_dataset
    kept: dict[bytes, Any] = {}

    def get_tf_dataset(adapter: Any) -> Any:
        if not _is_small_and_plain(keras.tree.flatten(vars(adapter))):
            return build(adapter)
        key = pickle.dumps((vars(adapter), keras.config.floatx()), 5)
        pipeline = kept.pop(key, None)
        if pipeline is None:
            adapter._inputs = copy.deepcopy(adapter._inputs)  # A tensor can share its array's memory.
            pipeline = build(adapter)
            if tf_private.has_state(pipeline):
                return pipeline
        kept[key] = pipeline
        if len(kept) > _MAX_KEPT:
            del kept[next(iter(kept))]
        return pipeline

    array_adapter.get_tf_dataset = get_tf_dataset


def _is_small_and_plain(leaves: list[Any]) -> bool:
    import numpy as np  # The doctor loads this package in a Python that may lack it.

    arrays = [leaf for leaf in leaves if not isinstance(leaf, (int, float, str, type(None)))]
    is_plain = all(type(array) is np.ndarray and array.dtype != object for array in arrays)
    return is_plain and sum(array.nbytes for array in arrays) <= _MAX_BYTES
