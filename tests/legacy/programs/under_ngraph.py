"""Usage: under_ngraph.py BACKEND [standalone]. Classifiers under the nGraph plug-in, or under NONE."""

import importlib
import sys

import numpy as np
import tensorflow as tf

keras = importlib.import_module("keras") if "standalone" in sys.argv else tf.keras
if sys.argv[1] != "NONE":
    importlib.import_module("ngraph_bridge").set_backend(sys.argv[1])
x = np.random.RandomState(0).rand(640, 784)
layers = keras.layers
# Several, since under nGraph the first ones learn nothing, and only later ones reach NaN.
for optimizer in ("adam", "rmsprop", "sgd") * 2:
    keras.backend.clear_session()
    hidden = [layers.Dense(64, activation="relu", input_shape=(784,)), layers.Dropout(0.2)]
    model = keras.models.Sequential([*hidden, layers.Dense(10, activation="softmax")])
    model.compile(optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(x, x[:, :10].argmax(1), epochs=2, verbose=2)
