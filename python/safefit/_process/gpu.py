"""What can be known about NVIDIA GPUs without TensorFlow."""

from __future__ import annotations

import os
from typing import Mapping

from . import environment

# R/gpu.R asks the same question before Python has started.
_DRIVER_FILES = ("/proc/driver/nvidia/version", "/usr/lib/wsl/lib/libcuda.so.1")


def has_driver(env: Mapping[str, str]) -> bool:
    """Judged from files alone, since loading a broken driver can end the process."""
    folders = filter(None, env.get("LD_LIBRARY_PATH", "").split(os.pathsep))
    files = [*_DRIVER_FILES, *(os.path.join(folder, "libcuda.so.1") for folder in folders)]
    if "SYSTEMROOT" in os.environ:
        files.append(os.path.join(os.environ["SYSTEMROOT"], "System32", "nvcuda.dll"))
    return any(map(os.path.exists, files))


def is_hidden(env: Mapping[str, str]) -> bool:
    return env.get(environment.VISIBLE) in ("-1", "")


def may_be_used(env: Mapping[str, str]) -> bool:
    return has_driver(env) and not is_hidden(env)
