"""Small models, and the comparison of a supervised fit with a plain one."""

import random

import numpy as np
import safefit

_rng = np.random.default_rng(0)
X = _rng.normal(size=(96, 4)).astype("float32")
Y = _rng.normal(size=(96, 2)).astype("float32")
STOP = safefit.Control(on_crash="stop")


def is_keras3(keras):
    return hasattr(keras, "ops")


def seed(keras, number=1):
    import tensorflow as tf

    random.seed(number)
    np.random.seed(number)
    tf.random.set_seed(number)
    if hasattr(keras.utils, "set_random_seed"):
        keras.utils.set_random_seed(number)


def small(keras, *middle, **compile_with):
    layers = keras.layers
    model = keras.Sequential([keras.Input((4,)), layers.Dense(8, "relu"), *middle, layers.Dense(2)])
    model.compile(**{"optimizer": "adam", "loss": "mse", **compile_with})
    return model


def noisy(keras, **compile_with):
    seed(keras)
    return small(keras, keras.layers.BatchNormalization(), keras.layers.Dropout(0.3), **compile_with)


def state(model):
    of_optimizer = model.optimizer.variables
    variables = [*model.variables, *(of_optimizer() if callable(of_optimizer) else of_optimizer)]
    return [np.asarray(variable.numpy()).tobytes() for variable in variables if hasattr(variable, "assign")]


def plain_fit(model, *args, **kwargs):
    return model.fit(*args, **kwargs)


def assert_same_as_fit(keras, program):
    """`program(fit)` returns a model, and then anything else that must be equal."""
    results = []
    for fit in (plain_fit, safefit.safe_fit):
        seed(keras)
        model, *others = program(fit)
        results.append((state(model), others))
    assert results[1][1] == results[0][1]
    assert results[1][0] == results[0][0]
    return results[1][1]


def assert_same_in_safe_mode(keras, program, control=None):
    """`program()` returns all that must be equal. So does this."""
    seed(keras)
    expected = program()
    seed(keras)
    with safefit.with_safe_mode(control=control):
        actual = program()
    assert actual == expected
    return actual
