"""Rewrites the table in vignettes/symptoms.Rmd from real runs on TensorFlow 2.6 and the stand-in GPU."""

import itertools
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "legacy"))

from stacks import PROGRAMS, REPOSITORY, WITH_GPU, python, safefit

MLIR = {"TensorFlow's default": [], "on": ["--set=mlir=true"], "off": ["--set=mlir=false"]}
rows = ["| Model | Device | MLIR | The line prints | Result |", "|---|---|---|---|---|"]
for model, device, mlir in itertools.product(("dense", "convolutional"), ("gpu", "cpu"), MLIR):
    arguments = [f"--set=device={device}", *MLIR[mlir], PROGRAMS / "train.py", model]
    run = safefit("run", python("tf2.6"), *arguments, **WITH_GPU)
    prints = "yes" if "None of the MLIR Optimization Passes" in run["printed"] else "no"
    attempt = run["attempts"][0]
    result = "finishes" if run["status"] == "ok" else f"**{attempt['signal']}**, {attempt['cause']}"
    name = "Dense, as for Iris" if model == "dense" else "Convolutional"
    rows.append(f"| {name} | {device.upper()} | {mlir} | {prints} | {result} |")
    print(rows[-1])

page = REPOSITORY / "vignettes" / "symptoms.Rmd"
page.write_text(re.sub(r"(?m)^\| Model .*\n(\|.*\n)*", "\n".join(rows) + "\n", page.read_text()))
