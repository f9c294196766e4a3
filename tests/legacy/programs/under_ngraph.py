"""Usage: under_ngraph.py BACKEND [METRIC]. A classifier under the nGraph plug-in, or under NONE."""

import importlib
import sys

import numpy as np
import tensorflow as tf

keras = tf.keras
if sys.argv[1] != "NONE":
    importlib.import_module("ngraph_bridge").set_backend(sys.argv[1])
x = np.random.RandomState(0).rand(640, 28, 28)
layers = keras.layers
hidden = [layers.Flatten(input_shape=(28, 28)), layers.Dense(512, activation="relu"), layers.Dropout(0.2)]
model = keras.models.Sequential([*hidden, layers.Dense(10, activation="softmax")])
model.compile("adam", "sparse_categorical_crossentropy", metrics=sys.argv[2:])
model.fit(x, x[:, 0, :10].argmax(1), epochs=2, verbose=2)
