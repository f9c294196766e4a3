"""Starts a supervisor or a worker from this copy of safefit, whether or not it is on the path."""

import importlib
import importlib.util
import os
import sys


def main(role: str) -> None:
    package = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != package]
    spec = importlib.util.spec_from_file_location("safefit", os.path.join(package, "__init__.py"))
    assert spec
    assert spec.loader
    sys.modules["safefit"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["safefit"])
    importlib.import_module(f"safefit._{role}.main").main()


if __name__ == "__main__":
    main(sys.argv[1])
