"""Processes and the channels between them. `system` is all that differs by operating system."""

import sys

if sys.platform == "win32":
    from . import windows as system
else:
    from . import posix as system

__all__ = ["system"]
