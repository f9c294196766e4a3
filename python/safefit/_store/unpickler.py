"""Reads the pickles of every format."""

from __future__ import annotations

import pickle
import sys
from typing import Any

from .. import _stored


class Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        """Before format 3, a pickle named the module in which the code then was."""
        if module.startswith("safefit._") and name in sys.modules["safefit"].__all__:
            module = "safefit"
        elif module.startswith("safefit._") and hasattr(_stored, name.partition(".")[0]):
            module = _stored.__name__
        return super().find_class(module, name)
