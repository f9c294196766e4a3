"""The parts of a model job, each a file in the run's `job` folder."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from .._adapters.objects import keras_bases

STRUCTURE = "structure.pkl"  # The model's objects, without the values of its variables.
CALL = "call.pkl"  # Keras' own callbacks, and its global state.
STATE = "state.npz"  # The variables, and a description of the job.
DATA = "data.pkl"  # The other arguments.
BEST = "best.pkl"  # What each ModelCheckpoint last saved.


class SessionCallback(NamedTuple):
    """Stands for a callback that stays in the session."""

    position: int
    name: str
    hooks: tuple[str, ...]
    is_viewer: bool


class SessionData(NamedTuple):
    """Stands for a generator, Sequence or tf.data pipeline."""

    kind: str  # "generator", "sequence" or "dataset"
    streamed: bool = True
    graph: bytes | None = None
    element_spec: Any = None
    cardinality: int = -2
    is_random: bool = False
    options: Any = None
    shuffles: Any = None  # The passes that each seeded shuffle has made, by its generator's name.
    is_from_r: bool = False


def csv_sizes(callbacks: list[Any]) -> list[int]:
    """How much each CSVLogger has written, which is where a later attempt must cut its file."""
    files = [c.filename for c in callbacks if "CSVLogger" in keras_bases(type(c))]
    return [os.path.getsize(file) if os.path.isfile(file) else 0 for file in files]
