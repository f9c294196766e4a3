"""Time and peak memory of `safefit diagnose` on 100 MB logs."""

import os
import random
import subprocess
import sys
import tempfile
import time

LINES = {
    "progress bars": lambda i: f"{i}/9000 [====>.....] - ETA: 3s - loss: {random.random():.4f}\r",
    "no line twice": lambda i: f"I0000 00:00:1.0 7 executor.cc:9] node {random.randbytes(24).hex()}\n",
}

for name, line in LINES.items():
    with tempfile.NamedTemporaryFile("w", newline="") as log:
        while log.tell() < 100 * 1024**2:
            log.write("".join(map(line, range(9000))))
        log.write("F tensor.cc:1] Check failed: IsAligned()\n")
        log.flush()
        started = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, "-m", "safefit", "diagnose", log.name], stdout=subprocess.PIPE
        )
        verdict, usage = child.stdout.readline().decode().strip(), os.wait4(child.pid, 0)[2]
        print(f"{name}: {time.perf_counter() - started:.1f} s, {usage.ru_maxrss / 1024:.0f} MB. {verdict}")
