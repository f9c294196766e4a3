"""The session's guard, on a processor without AVX and beside the stand-in GPU."""

import shutil

import pytest
from stacks import LEGACY, REPOSITORY, WITH_GPU, python, run

PROGRAM = """
import os, safefit
{before}
safefit.safe_mode()
import numpy as np, tensorflow as tf
model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2,))])
model.compile("sgd", "mse")
os.environ["LD_LIBRARY_PATH"] = {folder!r}
model.train_on_batch(np.ones((2, 2)), np.ones((2, 1)))
print(model.weights[0].device[-5:], safefit.safe_last_run().device)
"""


@pytest.mark.parametrize("before", ["", "del os.environ['LD_LIBRARY_PATH']"], ids=["NVIDIA", "plug-in"])
def test_safe_mode_keeps_a_python_session_off_the_gpu_and_quiet(before):
    """With no driver to be found by its files, the stand-in is like Metal or DirectML."""
    program = PROGRAM.format(before=before, folder=WITH_GPU["LD_LIBRARY_PATH"])
    done = run([python("tf2.6"), "-c", program], PYTHONPATH=str(REPOSITORY / "python"), **WITH_GPU)
    assert done.stdout == "CPU:0 GPU (Stand-in GPU)\n", done.stderr
    assert [line for line in done.stderr.splitlines() if not line.startswith("safefit: ")] == []


def test_safe_mode_keeps_r_off_the_gpu_without_attaching(old_r):
    code = "safefit::safe_mode(); cat(reticulate::import('tensorflow')$Variable(1)$device)"
    assert "device:CPU:0" in old_r("-e", code, **WITH_GPU)[1]


@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="needs qemu-user")
def test_001_r_survives_a_processor_without_avx(old_r, monkeypatch):
    monkeypatch.delenv("OPENBLAS_CORETYPE", raising=False)
    code = "library(safefit); try(reticulate::import('tensorflow')); cat('alive')"
    program = LEGACY / "r4.0" / "lib" / "R" / "bin" / "exec" / "R"
    command = f"system2('qemu-x86_64', shQuote(c('-cpu', 'Nehalem', '{program}', '-s', '-f', 'code.R')))"
    with open("code.R", "w") as file:
        file.write(code)
    printed = old_r("-e", command)[1]
    assert ("AVX" in printed, "alive" in printed) == (True, True), printed
