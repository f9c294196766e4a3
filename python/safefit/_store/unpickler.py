"""Reads the pickles of every format."""

from __future__ import annotations

import pickle
import sys
from typing import Any


class Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        """Before format 3, a pickle named the module in which the code then was."""
        if module.startswith("safefit._"):
            module = "safefit" if name in sys.modules["safefit"].__all__ else "safefit._stored"
        return super().find_class(module, name)
