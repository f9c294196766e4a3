"""Trains a convolution and an LSTM in the background, and reads nothing from the run until it has ended."""

import json
import time
from pathlib import Path

import numpy as np
import safefit

safefit.safe_mode()

import tensorflow as tf  # noqa: E402

model = tf.keras.Sequential([tf.keras.layers.Conv1D(4, 2), tf.keras.layers.LSTM(1)])
model.compile("adam", "mse")
job = safefit.safe_fit_bg(model, np.ones((50, 5, 2)), np.ones((50, 1)), epochs=2, validation_split=0.2)
record, deadline = Path(job.run().dir, "run.json"), time.monotonic() + 120
while json.loads(record.read_text())["status"] == "running" and time.monotonic() < deadline:
    time.sleep(0.2)
ended = json.loads(record.read_text())
job.result()
print(ended["status"], ended["diagnosis"]["cause"], ended["device"])
