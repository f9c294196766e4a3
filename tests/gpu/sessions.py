"""The sessions that `run.py` starts: python sessions.py NAME FOLDER. KERAS_BACKEND names the backend.

Each check appends its row to FOLDER/rows at once, so that a death or a time limit loses no earlier row.
"""

import importlib
import json
import os
import pickle
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

import numpy as np
import safefit
from faults import Fault
from safefit._standalone import nvml

BACKEND = os.environ["KERAS_BACKEND"]
FOLDER = Path(sys.argv[2])
MEGABYTE = 1024**2
# A process that merely starts CUDA takes more than this.
SLACK_MEGABYTES = 64
X = np.random.default_rng(0).normal(size=(96, 8, 8)).astype("float32")
Y = X[:, :2, 0]
MODELS = {
    "dense": lambda made: [made.Flatten(), made.Dense(16), made.BatchNormalization(), made.Dropout(0.3)],
    "convolutional": lambda made: [made.Reshape((8, 8, 1)), made.Conv2D(4, 3), made.Flatten()],
    "recurrent": lambda made: [made.LSTM(8)],
}


def check(name, function, *args):
    try:
        is_passed, seen = function(*args)
    except Exception as error:
        traceback.print_exc()
        is_passed, seen = False, f"{type(error).__name__}: {error}"
    with open(FOLDER / "rows", "a") as file:
        print(json.dumps([name, bool(is_passed), seen]), file=file)


def used_megabytes():
    return sum(gpu["total"] - gpu["free"] for gpu in nvml.read()["gpus"]) // MEGABYTE


def import_keras():
    """Without determinism, a GPU does not repeat its own results. `run.py` sets JAX's flag."""
    keras, framework = importlib.import_module("keras"), importlib.import_module(BACKEND)
    if BACKEND == "torch":
        framework.use_deterministic_algorithms(True)
    elif BACKEND == "tensorflow":
        framework.config.experimental.enable_op_determinism()
    return keras


def build(keras, kind):
    """A GPU draws other first weights than a CPU does, so these come from NumPy."""
    keras.utils.set_random_seed(1)
    model = keras.Sequential([keras.Input((8, 8)), *MODELS[kind](keras.layers), keras.layers.Dense(2)])
    model.compile("adam", "mse")
    generator = np.random.default_rng(1)
    for weight in model.trainable_weights:
        weight.assign(generator.normal(scale=0.2, size=tuple(weight.shape)).astype("float32"))
    return model


def train(model):
    losses = model.fit(X, Y, epochs=3, verbose=0).history["loss"]
    losses += model.fit(X, Y, epochs=1, verbose=0).history["loss"]
    arrays = [losses, *model.get_weights(), model.predict(X, verbose=0)]
    return np.concatenate([np.ravel(array) for array in arrays])


def compare(kind, actual):
    expected = pickle.loads((FOLDER / "plain").read_bytes())[kind]
    if np.array_equal(actual, expected):
        return True, "The same bits"
    return False, f"They differ by up to {np.abs(actual - expected).max():.3g}"


def matches(keras, kind):
    is_same, seen = compare(kind, train(build(keras, kind)))
    run = safefit.safe_last_run()
    return is_same and run.device.startswith("GPU"), f"{seen}, on the {run.device}"


def train_through(keras, death):
    """Gives the comparison with plain Keras, and the run that met the death."""
    safefit.safe_stop_workers()
    with tempfile.TemporaryDirectory() as once, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = build(keras, "dense")
        model.fault = Fault(death, [(3, 1)], once=once)
        actual = train(model)
    [warning] = [one.message for one in caught if one.category is safefit.SafefitRecovered]
    print(warning)
    return compare("dense", actual), warning.run


def resumes(keras):
    (is_same, seen), run = train_through(keras, "SIGKILL")
    return is_same and run.exact and run.device.startswith("GPU"), f"{seen}, on the {run.device}"


def survives_illegal_address(keras):
    _, run = train_through(keras, "import illegal_address; illegal_address.strike()")
    cause = run.attempts[0]["cause"]
    return cause == "gpu-runtime-fault", f"{cause}; attempt {len(run.attempts)} ended on the {run.device}"


def survives_running_out(keras):
    """The input is small, and what the middle layers make of it is twice the size of the GPU."""
    layers, units = keras.layers, 4096
    repeats = 2 * nvml.read()["gpus"][0]["total"] // (len(X) * units * X.itemsize)
    wide = [layers.RepeatVector(repeats), layers.Dense(units, "tanh"), layers.Dense(units, "tanh")]
    model = keras.Sequential([keras.Input((2,)), *wide, layers.GlobalAveragePooling1D(), layers.Dense(2)])
    model.compile("sgd", "mse")
    try:
        model.fit(Y, Y, batch_size=len(Y), verbose=0)
    except safefit.SafefitError as error:
        print(error)
        cause = error.diagnosis and error.diagnosis.cause
    else:
        return False, "It did not run out"
    is_same, seen = matches(keras, "dense")
    return cause == "gpu-out-of-memory" and is_same, f"{cause}. The next fit: {seen.lower()}"


def stays_off():
    held = importlib.import_module("safefit._guard.devices").holds_gpu()
    return not held, "It holds the GPU" if held else "It has started no GPU device"


def gives_memory_back(before):
    during = used_megabytes()
    safefit.safe_stop_workers()
    deadline = time.monotonic() + 10
    while used_megabytes() > before + SLACK_MEGABYTES and time.monotonic() < deadline:
        time.sleep(0.2)
    after = used_megabytes()
    is_back = after <= before + SLACK_MEGABYTES < during
    return is_back, f"{before} MB before, {during} MB with a worker, {after} MB after"


def doctor_is_right():
    checkup = safefit.doctor()
    passed = [finding for finding in checkup.findings if finding.status == "ok"]
    trained = [finding.check for finding in passed if finding.check.endswith("model on the GPU")]
    names_gpu = any(nvml.read()["gpus"][0]["name"] in finding.message for finding in passed)
    others = [f"{one.check}: {one.message}" for one in checkup.findings if one.status != "ok"]
    seen = "; ".join([f"{len(trained)} models train on the GPU", *others])
    return checkup.ok and names_gpu and len(trained) >= len(MODELS), seen


def plain():
    keras = import_keras()
    results = {kind: train(build(keras, kind)) for kind in MODELS}
    (FOLDER / "plain").write_bytes(pickle.dumps(results))


def safe():
    before = used_megabytes()
    safefit.safe_mode()
    keras = import_keras()
    for kind in MODELS:
        check(f"A {kind} model matches plain Keras", matches, keras, kind)
    check("The session stays off the GPU", stays_off)
    check("The memory comes back", gives_memory_back, before)
    check("A killed fit resumes", resumes, keras)
    check("An illegal address is named and survived", survives_illegal_address, keras)
    check("Running out of memory is named and survived", survives_running_out, keras)
    safefit.safe_stop_workers()
    check("The doctor is right", doctor_is_right)


if __name__ == "__main__":
    {"plain": plain, "safe": safe}[sys.argv[1]]()
