"""Keeps the user's model and the worker's copy the same. These are the rules.

1. A model is two things. Its *objects* are mirrored (`_graph`), and changed in place. Its variables'
   *values* travel apart, by the numbers that the mirror gave them (`values.py`).
2. A job starts from the session's model, whole. A warm worker's copy stands in for it only if that is
   shown to be the same (`warm_cache.py`), and a stored value only if its bytes are (`stored_values.py`).
3. Then one side runs at a time. The worker's copy is the truth (`worker_copy.py`), except while it waits
   for the user's callback or generator, when the session's is (`session_copy.py`).
4. Each change of turn carries the changed objects and the random generators (`randomness.py`). The
   session fetches a value when its code first touches it, and returns those that it changed.
5. A checkpoint holds every change since the job began. A worker's first message says where it started,
   so the session can take back what it saw of a lost attempt.
6. The user's code sees each epoch's start and end, and each batch of its own, once. A later attempt is given
   the earlier answers (`replay.py`).
7. Settings change the worker's copy alone, and never flow back.
8. At the end the session's model has the result, or else the last checkpoint, or else is unchanged.
9. What cannot be kept the same is refused before any work is lost, or else makes the run inexact.
"""

from .._graph import rules
from .._keras import objects
from . import r_code


class _Rules(objects.KerasRules):
    reducers = (r_code.reduce, objects.reduce)
    always_imported = ("rpytools",)


rules.install(_Rules())
