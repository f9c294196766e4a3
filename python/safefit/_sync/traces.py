"""Notices where plain Keras would have gone on with an earlier trace, and the worker has not."""

from __future__ import annotations

import weakref
from typing import Any, Mapping, NamedTuple

from .._keras import Adapter
from .._protocol import exactness
from .._protocol.record import Record


class _Trace(NamedTuple):
    seed: Any
    layers: Any


# By the model's compilation, with which its traces end, and then by their names.
_traces: weakref.WeakKeyDictionary[Any, dict[str, _Trace]] = weakref.WeakKeyDictionary()


def note(adapter: Adapter, model: Any, description: Mapping[str, Any], record: Record) -> str | None:
    """After a job. Gives the reason why it differs from Keras' own, if there is one."""
    known = _traces.setdefault(adapter.compilation(model) or model, {})
    now = _Trace(adapter.backend.seed_identity(), adapter.fixed_by_tracing(description))
    reason = None
    for name in record.draws:
        was_lost = name in known and known[name].seed is now.seed and not record.reused
        if was_lost or adapter.backend.counts_draws(getattr(model, name)):
            reason = exactness.LOST_COUNTER
    is_traced = not (model.run_eagerly or adapter.backend.is_eager)
    earlier = known.get("train_function") if record.kind == "fit" and is_traced else None
    if earlier and len(earlier.layers) == len(now.layers) and earlier.layers != now.layers:
        reason = exactness.NOT_COMPILED
    known.update(dict.fromkeys(record.draws, now))
    if record.kind == "fit":
        known["train_function"] = now
    return reason
