"""One of `bridge`'s entries in a process of its own, for an R session that has not started Python.

The request and the answer are JSON, in the same file.
"""

from __future__ import annotations

import io
import json
import sys
from pathlib import Path

from .. import _dialect, _frontend
from ..errors import SafefitError
from . import bridge
from .frontend import as_condition


class _Outside(_frontend.Frontend):
    dialect = _dialect.R


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        assert isinstance(stream, io.TextIOWrapper)
        stream.reconfigure(encoding="utf-8", newline="\n")
    _frontend.install(_Outside())
    file = Path(sys.argv[-1])
    request = json.loads(file.read_bytes())
    if request["findings"]:
        bridge.remember_findings(request["findings"])
    try:
        answer = {"value": bridge.ENTRIES[request["name"]](*request["args"])}
    except SafefitError as error:
        answer = {"condition": as_condition(error)}
    file.write_text(json.dumps(answer))
