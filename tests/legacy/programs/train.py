"""Usage: train.py dense|convolutional. Plain Keras, for any TensorFlow from 1.13."""

import sys

import numpy as np
import tensorflow as tf

layers = tf.keras.layers
if sys.argv[1] == "dense":
    x, first = np.random.rand(150, 4), []
else:
    x, first = np.random.rand(150, 5, 5, 1), [layers.Conv2D(8, 3, padding="same") for _ in range(4)]
model = tf.keras.Sequential([*first, layers.Flatten(), layers.Dense(16, "relu"), layers.Dense(4)])
model.compile("adam", "mse")
model.fit(x.astype("float32"), np.random.rand(150, 4).astype("float32"), batch_size=30, verbose=0)
