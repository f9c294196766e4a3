"""On SIGILL, names the instruction set and the library that used it. x86-64 Linux only.

Python's own report shows Python frames alone, which never tell a plug-in from TensorFlow.
"""

import ctypes
import os
import platform
import signal
import sys
from typing import Any, List

_SA_SIGINFO = 4
_ADDRESS_OFFSET = 16
_KEEP_ALIVE: List[Any] = []


class _Action(ctypes.Structure):
    _fields_ = (
        ("handler", ctypes.c_void_p),
        ("mask", ctypes.c_ulong * 16),
        ("flags", ctypes.c_int),
        ("restorer", ctypes.c_void_p),
    )


def instruction_set(code: bytes) -> str:
    if code[:2] == b"\x0f\x0b":
        return "a deliberate trap"
    return {0x62: "AVX-512", 0xC4: "AVX, AVX2, FMA or BMI", 0xC5: "AVX or AVX2"}.get(code[0], "unknown")


def _library_at(address: int) -> str:
    with open("/proc/self/maps", errors="replace") as maps:
        for fields in (line.rstrip("\n").split(None, 5) for line in maps):
            start, end = (int(part, 16) for part in fields[0].split("-"))
            if start <= address < end and len(fields) == 6:
                return fields[5]
    return "code that was compiled while running"


def install() -> None:
    if sys.platform != "linux" or platform.machine() != "x86_64":
        return
    libc, previous = ctypes.CDLL(None), _Action()

    def report(number: int, info: int, context: int) -> None:
        libc.sigaction(number, ctypes.byref(previous), None)
        if ctypes.c_int.from_address(info + 8).value <= 0:  # Sent by kill(), not by the processor.
            getattr(libc, "raise")(number)
            return
        # Returning runs the instruction again, this time under the earlier handler.
        address = ctypes.c_size_t.from_address(info + _ADDRESS_OFFSET).value
        code = ctypes.string_at(address, 6)
        found = instruction_set(code), " ".join(map("{:02x}".format, code)), _library_at(address)
        os.write(2, "\n[safefit] Illegal instruction ({}: {}) in {}\n".format(*found).encode())

    handler = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(report)
    action = _Action(handler=ctypes.cast(handler, ctypes.c_void_p), flags=_SA_SIGINFO)
    libc.sigaction(int(signal.SIGILL), ctypes.byref(action), ctypes.byref(previous))
    _KEEP_ALIVE.append(handler)
