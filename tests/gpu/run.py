"""Checks safefit on a real NVIDIA GPU, with each of TensorFlow, JAX and PyTorch that this Python has.

Usage: python tests/gpu/run.py [BACKEND...]. It prints a table, and leaves its logs in .build/gpu/.
Nothing else may use the GPU meanwhile, since the checks read how much of its memory is free.
"""

import importlib.metadata
import importlib.util
import json
import os
import platform
import shutil
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PATH = [str(ROOT / "python"), str(ROOT / "tests" / "python"), str(HERE)]
SECONDS = 470


def environment(backend, folder):
    env = dict(os.environ, KERAS_BACKEND=backend, KERAS_HOME=str(folder), SAFEFIT_CACHE=str(folder))
    env["PYTHONPATH"] = os.pathsep.join(filter(None, [*PATH, env.get("PYTHONPATH")]))
    env["PYTHONUNBUFFERED"] = "1"
    # These make JAX and cuBLAS repeat their own results.
    env["XLA_FLAGS"] = f"{env.get('XLA_FLAGS', '')} --xla_gpu_deterministic_ops=true"
    env["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
    return env


def run_session(name, backend, folder, deadline):
    """Gives what went wrong with the session as a whole, or None."""
    log = folder / f"{name}.log"
    with open(log, "w") as file:
        try:
            status = subprocess.run(
                [sys.executable, str(HERE / "sessions.py"), name, str(folder)],
                env=environment(backend, folder),
                stdout=file,
                stderr=subprocess.STDOUT,
                timeout=max(1, deadline - time.monotonic()),
            ).returncode
        except subprocess.TimeoutExpired:
            return "It ran out of time"
    return f"It ended with status {status}. See {log.relative_to(ROOT)}" if status else None


def rows_of(backend, deadline):
    folder = ROOT / ".build" / "gpu" / backend
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "rows").touch()
    problem = run_session("plain", backend, folder, deadline)
    if problem:
        return [["Plain Keras trains", False, problem]]
    problem = run_session("safe", backend, folder, deadline)
    rows = [json.loads(line) for line in (folder / "rows").read_text().splitlines()]
    return [*rows, ["The session survives", not problem, problem or "It ended by itself"]]


def main():
    started = time.monotonic()
    sys.path[:0] = PATH
    needed = [*importlib.import_module("safefit._standalone.dependencies").NEEDED, "numpy", "keras"]
    missing = [name for name in needed if not importlib.util.find_spec(name)]
    if missing:
        sys.exit(f"{sys.executable} lacks {', '.join(missing)}. Run `pip install keras ./python` first.")
    found = importlib.import_module("safefit._standalone.nvml").read()
    if not found["gpus"]:
        print(f"Skipped: no NVIDIA GPU was found. {found['error'] or ''}".strip())
        return
    backends = sys.argv[1:] or list(filter(importlib.util.find_spec, ["tensorflow", "jax", "torch"]))
    if not backends:
        sys.exit(f"{sys.executable} has none of TensorFlow, JAX and PyTorch.")
    print(f"{found['gpus'][0]['name']}, driver {found['driver']}, {platform.system()}, ", end="")
    print(f"Python {platform.python_version()}, Keras {importlib.metadata.version('keras')}\n")
    print("| Backend | Check | Result | Seen |\n|---|---|---|---|")
    failures = 0
    for backend in backends:
        version = next((one.version for one in importlib.metadata.distributions(name=backend)), "")
        for name, is_passed, seen in rows_of(backend, started + SECONDS):
            seen = " ".join(seen.replace("|", "/").split())[:300]
            print(
                f"| {backend} {version} | {name} | {'ok' if is_passed else 'FAILED'} | {seen} |", flush=True
            )
            failures += not is_passed
    print(f"\nFailures: {failures}. It took {time.monotonic() - started:.0f} s.")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
