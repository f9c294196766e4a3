"""Data that is not a plain array: how it is described to the worker, and served to it."""

from __future__ import annotations

import collections.abc
import sys
from typing import Any, Iterator

from .._adapters import tf_private
from .._adapters.objects import keras_bases
from .._runs.model_files import SessionData

_MAX_OPEN_CURSORS = 2


def describe(value: Any) -> SessionData | None:
    tf = sys.modules.get("tensorflow")
    if tf and isinstance(value, tf.data.Dataset):
        return _describe_dataset(tf, value)
    bases = keras_bases(type(value))
    if "PyDataset" in bases:
        options = {"workers": value.workers, "max_queue_size": value.max_queue_size}
        return SessionData("sequence", options=options)
    if "Sequence" in bases:
        return SessionData("sequence", options={})
    return SessionData("generator") if isinstance(value, collections.abc.Iterator) else None


def _describe_dataset(tf: Any, dataset: Any) -> SessionData:
    """A graph restarts its random numbers each time it is sent. That is harmless only where they
    are unseeded and drawn afresh on every pass; any other random pipeline is streamed."""
    streamed = SessionData(
        "dataset", element_spec=dataset.element_spec, cardinality=int(dataset.cardinality())
    )
    try:
        graph = tf_private.dataset_graph(dataset)
        definition = tf.compat.v1.GraphDef.FromString(graph)
    except Exception:  # Too large, or it holds a resource with no graph form.
        return streamed
    scopes = tf_private.scopes_of(definition)
    operations = {node.op for scope in scopes for node in scope}
    if any(map(tf_private.OP_BOUND_TO_PROCESS.search, operations)):
        return streamed
    random = [
        (node, scope) for scope in scopes for node in scope if tf_private.STATEFUL_RANDOM_OP.match(node.op)
    ]
    remembers = any(op.startswith("CacheDataset") for op in operations)
    repeatable = any(remembers or _is_repeatable(tf, node, scope) for node, scope in random)
    return streamed._replace(graph=graph, streamed=repeatable, is_random=bool(random))


def _is_repeatable(tf: Any, node: Any, scope: Any) -> bool:
    if "Dataset" not in node.op:
        return bool(node.attr["seed"].i or node.attr["seed2"].i)
    again = "rerandomize_each_iteration" if "Random" in node.op else "reshuffle_each_iteration"
    if not node.attr[again].b:
        return True
    constants = {other.name: other for other in scope if other.op == "Const"}
    seeds = [
        constants.get(name.partition(":")[0]) for name in node.input[0 if "Random" in node.op else 2 :][:2]
    ]
    return any(seed is None or tf.make_ndarray(seed.attr["value"].tensor).any() for seed in seeds)


class Source:
    """Serves one argument, reading only what the worker asks for."""

    def __init__(self, value: Any) -> None:
        self._value = value
        self._cursors: dict[int | None, Iterator[Any]] = {}

    def serve(self, action: str, argument: Any) -> Any:
        if action == "open":
            self._cursors.pop(argument, None)
            self._cursors = dict(list(self._cursors.items())[1 - _MAX_OPEN_CURSORS :])
            self._cursors[argument] = iter(self._value)
            return None
        if action == "next":
            iterator = self._value if argument is None else self._cursors.get(argument, iter(()))
            try:
                return (next(iterator),)
            except StopIteration:
                return ()
        if action == "item":
            return self._value[argument]
        if action == "length":
            has_count = hasattr(type(self._value), "num_batches")
            return self._value.num_batches if has_count else len(self._value)
        getattr(self._value, action, lambda: None)()
        return None
