"""The whole promise: a random small program gives plain Keras' result, or says that it may not.

SAFEFIT_TEST_PROGRAMS sets how many programs are tried.
"""

import contextlib
import itertools
import os
import tempfile
import warnings

import numpy as np
import pytest
import safefit
import tensorflow as tf
from faults import Fault
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from models import X, Y, is_keras3, seed, small, state


def running_total(keras):
    class RunningTotal(keras.layers.Layer):
        def build(self, shape):
            self.total = self.add_weight(name="total", shape=(), initializer="zeros", trainable=False)

        def call(self, x):
            self.total.assign_add(0.01)
            return x + self.total

    return [RunningTotal()]


def frozen(keras):
    return [keras.layers.Dense(8, trainable=False)]


LAYERS = {
    "dropout": lambda keras: [keras.layers.Dropout(0.3)],
    "noise": lambda keras: [keras.layers.GaussianNoise(0.1)],
    "batch norm": lambda keras: [keras.layers.BatchNormalization()],
    "penalty": lambda keras: [keras.layers.Dense(8, kernel_regularizer="l2", activity_regularizer="l1")],
    "constraint": lambda keras: [keras.layers.Dense(8, kernel_constraint="max_norm")],
    "lambda": lambda keras: [keras.layers.Lambda(lambda x: x * 2)],
    "convolution": lambda keras: [
        keras.layers.Reshape((4, 2)), keras.layers.Conv1D(4, 3), keras.layers.Flatten(),
    ],
    "frozen": frozen,
    "state": running_total,
}  # fmt: skip


def sequence(keras):
    class Batches(keras.utils.Sequence):
        def __len__(self):
            return 3

        def __getitem__(self, index):
            return X[index::3], Y[index::3]

    return {"x": Batches()}


def pairs():
    return tf.data.Dataset.from_tensor_slices((X, Y))


DATA = {
    "arrays": lambda keras: {"x": X, "y": Y},
    "short last batch": lambda keras: {"x": X, "y": Y, "batch_size": 11, "shuffle": False},
    "many steps": lambda keras: {"x": X, "y": Y, "batch_size": 7, "validation_data": (X, -Y)},
    "split": lambda keras: {"x": X, "y": Y, "batch_size": 4, "validation_split": 0.25},
    "weights": lambda keras: {"x": X, "y": Y, "sample_weight": abs(X[:, 0]), "validation_data": (X, -Y)},
    "some steps": lambda keras: {"x": X, "y": Y, "batch_size": 8, "steps_per_epoch": 2},
    "dataset": lambda keras: {"x": pairs().batch(32), "validation_data": pairs().batch(50)},
    "shuffled": lambda keras: {"x": pairs().shuffle(50).batch(32)},
    "endless": lambda keras: {"x": pairs().shuffle(50).repeat().batch(20), "steps_per_epoch": 3},
    "sequence": sequence,
    "generator": lambda keras: {"x": ((X, Y) for _ in itertools.count()), "steps_per_epoch": 3},
}
CALLBACKS = {
    "stop early": lambda made, seen: made.EarlyStopping("loss", 0.5, 1, restore_best_weights=True),
    "plateau": lambda made, seen: made.ReduceLROnPlateau("loss", patience=1, min_delta=9),
    "not a number": lambda made, seen: made.TerminateOnNaN(),
    "schedule": lambda made, seen: made.LearningRateScheduler(lambda epoch, rate: float(rate) * 0.9),
    "epochs": lambda made, seen: made.LambdaCallback(on_epoch_end=lambda e, logs: seen.append(dict(logs))),
    "draws": lambda made, seen: made.LambdaCallback(on_epoch_end=lambda *_: seen.append(np.random.rand())),
}


def freeze(model):
    model.layers[0].trainable = not model.layers[0].trainable
    model.compile("sgd", "mae")


EDITS = {
    "halve": lambda model: model.set_weights([weights / 2 for weights in model.get_weights()]),
    "slow down": lambda model: model.optimizer.learning_rate.assign(0.0005),
    "compile": lambda model: model.compile("rmsprop", "huber", metrics=["mae"]),
    "freeze": freeze,
}
FITS = st.fixed_dictionaries(
    {
        "epochs": st.integers(1, 3),
        "callbacks": st.lists(st.sampled_from(sorted(CALLBACKS)), max_size=2, unique=True),
        "kill": st.sampled_from([*[None] * 9, (1, 1), (2, 0), (2, "end")]),
    }
)
PROGRAMS = st.fixed_dictionaries(
    {
        "layers": st.lists(st.sampled_from(sorted(LAYERS)), max_size=2),
        "optimizer": st.sampled_from(["adam", "sgd", "adagrad"]),
        "data": st.sampled_from(sorted(DATA)),
        "calls": st.lists(
            st.tuples(FITS, st.lists(st.sampled_from(["predict", "evaluate", *EDITS]), max_size=2)),
            min_size=1,
            max_size=2,
        ),
    }
)


def execute(keras, program, call):
    """Yields all that the program can see, after each of its calls."""
    seed(keras)
    layers = [layer for name in program["layers"] for layer in LAYERS[name](keras)]
    model, data = small(keras, *layers, optimizer=program["optimizer"]), DATA[program["data"]](keras)
    for fit, actions in program["calls"]:
        seen = []
        callbacks = [CALLBACKS[name](keras.callbacks, seen) for name in fit["callbacks"]]
        history = call("fit", model, fit["kill"], **data, epochs=fit["epochs"], callbacks=callbacks)
        yield history.history, history.epoch, seen, state(model), np.random.rand()
        for action in actions:
            if action in EDITS:
                EDITS[action](model)
            else:
                value = call(action, model, None, x=X, **({"y": Y} if action == "evaluate" else {}))
                yield np.asarray(value).tolist(), state(model)


def plainly(kind, model, kill, **arguments):
    return getattr(model, kind)(**arguments, verbose=0)


def safely(kind, model, kill, **arguments):
    with contextlib.ExitStack() as stack:
        if kill:
            model.fault = Fault("SIGKILL", [kill], once=stack.enter_context(tempfile.TemporaryDirectory()))
            stack.callback(safefit.safe_stop_workers)
            stack.callback(delattr, model, "fault")
        return getattr(safefit, f"safe_{kind}")(model, **arguments, verbose=0)


def may_be_inexact(keras, program):
    """Only for the reasons that the manual gives."""
    is_killed = any(fit["kill"] for fit, _ in program["calls"])
    has_place = program["data"] in ("sequence", "generator")
    return is_killed and (has_place or not is_keras3(keras))


@pytest.mark.usefixtures("own_worker")
@settings(
    max_examples=int(os.environ.get("SAFEFIT_TEST_PROGRAMS", 4)),
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(program=PROGRAMS)
def test_a_random_program_gives_keras_result_or_says_that_it_may_not(keras, program):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        expected = list(execute(keras, program, plainly))
        for actual, plain in zip(execute(keras, program, safely), expected):
            if not safefit.safe_last_run().exact:
                assert may_be_inexact(keras, program), safefit.safe_last_run().inexact_because
                return
            assert actual == plain
