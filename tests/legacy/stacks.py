"""The old stacks that tools/legacy-stack builds, and the command line run against them."""

import json
import os
import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
LEGACY = REPOSITORY / ".legacy"
PROGRAMS = Path(__file__).with_name("programs")
WITH_GPU = {"LD_LIBRARY_PATH": str(LEGACY / "gpu")}


def python(stack):
    return str(LEGACY / stack / "bin" / "python")


def run(command, **env):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("R_", "PYTHONPATH", "TF_"))}
    return subprocess.run(
        list(map(str, command)), env={**inherited, **env}, capture_output=True, text=True, errors="replace"
    )


def safefit(command, interpreter, *arguments, **env):
    """The JSON object, with all that was printed besides under "printed"."""
    line = [sys.executable, "-m", "safefit", command, "--json", "--python", interpreter, *arguments]
    done = run(line, PYTHONPATH=str(REPOSITORY / "python"), **env)
    return {**json.loads(done.stdout), "printed": done.stderr}
