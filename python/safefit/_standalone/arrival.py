"""The first of safefit's code to run on the far side, given to `python -c`.

With `describe` it prints what this Python has. With `serve` it reads the rest of the code from its standard
input, runs the supervisor, and then removes all that either has stored.
"""

import glob
import importlib.util
import io
import json
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import zipfile

MARK = "@safefit "


def say(value: object) -> None:
    print("\n" + MARK + json.dumps(value), flush=True)


def processor() -> str:
    """The instructions that it has, by which numerical libraries choose their code."""
    if not os.path.exists("/proc/cpuinfo"):
        return platform.processor()
    with open("/proc/cpuinfo") as file:
        return " ".join(sorted(set(re.findall(r"\b(?:avx|fma|amx|sse|asimd|sve)\w*", file.read()))))


def describe() -> None:
    packages = {}
    for folder in reversed([entry for entry in sys.path if os.path.isdir(entry)]):
        for entry in os.listdir(folder):
            match = re.match(r"([^-]+)-([^-]+?)(-py.*)?\.(dist|egg)-info$", entry)
            if match:
                packages[match.group(1).lower().replace("_", "-")] = match.group(2)
    drivers = ["/proc/driver/nvidia/version", "/usr/lib/wsl/lib/libcuda.so.1"]
    drivers += [
        folder + "/libcuda.so.1" for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":") if folder
    ]
    facts = {"python": sys.executable, "version": platform.python_version(), "packages": packages}
    modules = [name for name in ("psutil", "yaml", "filelock", "pynvml") if importlib.util.find_spec(name)]
    say(
        {
            **facts,
            "modules": modules,
            "platform": sysconfig.get_platform(),
            "processor": processor(),
            "has_gpu": any(map(os.path.exists, drivers)),
        }
    )


def serve() -> int:
    scratch = tempfile.mkdtemp(prefix="safefit-")
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        signal.signal(number, lambda *_: sys.exit(1))
    try:
        say("ready")
        with zipfile.ZipFile(io.BytesIO(sys.stdin.buffer.read(int(sys.stdin.buffer.readline())))) as code:
            code.extractall(scratch)
        (launch,) = glob.glob(os.path.join(glob.escape(scratch), "**", "_launch.py"), recursive=True)
        path = [
            os.path.join(scratch, "site-packages")
        ]  # Under another name, it would pass for the user's code.
        if not (importlib.util.find_spec("psutil") or os.path.isdir(os.path.join(path[0], "psutil"))):
            script = [sys.executable, os.path.join(os.path.dirname(launch), "_standalone", "dependencies.py")]
            if subprocess.call([*script, "fetch", shutil.which("uv") or ""], stdout=2):
                sys.exit(
                    "It lacks the Python package psutil, which could not be fetched. Install python3-psutil."
                )
            path.append(json.loads(subprocess.check_output(script))["folder"])
        path += filter(None, [os.environ.get("PYTHONPATH")])
        env = {**os.environ, "PYTHONPATH": os.pathsep.join(path), "TMPDIR": scratch}
        supervisor = subprocess.Popen([sys.executable, launch, "far", scratch], env=env)
        try:
            return supervisor.wait()
        finally:
            supervisor.terminate()
            supervisor.wait()
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    sys.path[:] = filter(None, sys.path)
    describe() if sys.argv[1] == "describe" else sys.exit(serve())
